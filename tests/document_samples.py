"""Small invented documents, written byte by byte from their specifications."""

import io
import struct

from PIL import Image

from sources.options import ReadOptions
from sources.reader import read_upload
from tests.mail_samples import message, zipped


def attached(name, data, **options):
    """What the reader makes of this file when it comes with an email."""
    mail = message(attached={name: data})
    [email] = read_upload("a.eml", mail, options=ReadOptions(ocr=False, **options))
    [file] = email.attachments
    assert (email.status == "ok") == (file.status == "ok")
    return file


def picture(kind, width, height):
    saved = io.BytesIO()
    Image.new("1", (width, height), 1).save(saved, kind)
    return saved.getvalue()


def office(body="<w:p><w:r><w:t>Draft</w:t></w:r></w:p>", **parts):
    """A Word file. In the name of a part, `__` stands for a slash and `_` for a dot."""
    named = {name.replace("__", "/").replace("_", "."): data for name, data in parts.items()}
    document = f"<w:document><w:body>{body}</w:body></w:document>"
    types = '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>'
    return zipped({"[Content_Types].xml": types, "word/document.xml": document, **named})


def pdf_with(catalog="", page="", *objects, drawn=""):
    """The further objects are numbered from 5. One that is a pair is a stream."""
    text = f"BT /F 12 Tf 20 700 Td (Cover page) Tj ET {drawn}"
    font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    every = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
        f"/Resources<<{font}>>{page}>>",
        ("", text),
        *objects,
    ]
    written = "%PDF-1.7\n"
    for number, each in enumerate(every, 1):
        if isinstance(each, tuple):
            head = each[0].replace("FONT", font)
            each = f"<<{head}/Length {len(each[1])}>>stream\n{each[1]}\nendstream"
        written += f"{number} 0 obj\n{each}\nendobj\n"
    return f"{written}trailer<</Root 1 0 R>>\n%%EOF".encode()


def compound(streams):
    """[MS-CFB]. A dictionary among the streams is a storage. Short streams are padded."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF
    chain, sectors, entries = [], [], []

    def store(data):
        count, start = -(-len(data) // 512), len(chain)
        chain.extend([*range(start + 1, start + count), end])
        sectors.append(data.ljust(count * 512, b"\0"))
        return start

    def add(name, value, kind):
        entry = {"name": name, "kind": kind, "next": free, "child": free, "start": end, "size": 0}
        entries.append(entry)
        if kind == 2:
            entry |= {"start": store(value.ljust(4096, b"\0")), "size": max(4096, len(value))}
            return entry
        for inner, content in value.items():
            number = len(entries)
            add(inner, content, 1 if isinstance(content, dict) else 2)["next"] = entry["child"]
            entry["child"] = number
        return entry

    add("Root Entry", streams, 5)
    directory = store(
        b"".join(
            struct.pack(
                "<64sHBBIII36xIQ",
                *(each["name"].encode("utf-16-le"), 2 * len(each["name"]) + 2, each["kind"], 1),
                *(free, each["next"], each["child"], each["start"], each["size"]),
            )
            for each in entries
        )
    )
    tables = range(len(chain), len(chain) + len(chain) // 127 + 1)
    chain += [0xFFFFFFFD] * len(tables)
    fields = (0x3E, 3, 0xFFFE, 9, 6, len(tables), directory, 4096, end, 0, end, 0, *tables)
    header = struct.pack(f"<16x5H10xII4x5I{len(tables)}I", *fields)
    table = struct.pack(f"<{len(chain)}I", *chain).ljust(512 * len(tables), b"\xff")
    return b"".join(
        [(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + header).ljust(512, b"\xff"), *sectors, table]
    )


def word(text, after=b""):
    """The streams of a Word 97 file."""
    main = bytearray(1024)
    struct.pack_into("<HH6xH", main, 0, 0xA5EC, 0xC1, 0x200)
    struct.pack_into("<II", main, 0x1A2, 0, 21)
    pieces = struct.pack("<BIII2xI2x", 2, 16, 0, len(text), 0x40000000 | 2048)
    return {"WordDocument": bytes(main) + text.encode("cp1252") + after, "1Table": pieces}


def workbook(*records):
    """The stream of an Excel 97 file with one sheet. Each record is its kind and its bytes."""
    every = [(0x809, b"\0\x06\x05\0"), (0x0A, b""), (0x809, b"\0\x06\x10\0"), *records, (0x0A, b"")]
    return {"Workbook": b"".join(struct.pack("<HH", k, len(data)) + data for k, data in every)}


def drawing_record(options, kind, data):
    return struct.pack("<HHI", options, kind, len(data)) + data


def emf(text):
    header = struct.pack("<II32x4s44x", 1, 88, b" EMF")
    letters = text.encode("utf-16-le").ljust(4 * len(text), b"\0")
    drawn = struct.pack("<II28xiiIII20x", 84, 76 + len(letters), 0, 0, len(text), 76, 0) + letters
    return header + drawn + struct.pack("<II12x", 14, 20)


def wmf(kind, record):
    record += b"\0" * (len(record) % 2)
    records = struct.pack("<IH", 3 + len(record) // 2, kind) + record + b"\x03\0\0\0\0\0"
    return struct.pack("<HHHI8x", 1, 9, 0x300, 9 + len(records) // 2) + records
