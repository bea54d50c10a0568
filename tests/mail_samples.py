"""Small invented files in the formats that mail comes in."""

import io
import os
import struct
import tarfile
import zipfile
from email.message import EmailMessage
from xml.sax.saxutils import escape

SEPARATOR = b"From trader@example.com Tue May 15 09:30:00 2001\n"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(200)


def message(body="See attached.", subject="Schedule", attached=(), **headers):
    mail = EmailMessage()
    usual = {"From": "trader@example.com", "To": "desk@example.com", "Subject": subject}
    for name, value in {**usual, "Date": "Tue, 15 May 2001 09:30:00 -0700", **headers}.items():
        mail[name] = value
    mail.set_content(body)
    for name, data in dict(attached).items():
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    return mail.as_bytes()


def mbox(*messages):
    return b"".join(SEPARATOR + each + b"\n" for each in messages)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(files, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, data in files:
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def docx(body, prolog=""):
    document = f'{prolog}<w:document xmlns:w="urn:w"><w:body>{body}</w:body></w:document>'
    return zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": document})


def xlsx(**sheets):
    """Each sheet is a list of rows, or the XML of its rows."""

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    package = 'xmlns="http://schemas.openxmlformats.org/package/2006/relationships"'
    files, listed, links = {"[Content_Types].xml": "<Types/>"}, "", ""
    for n, (name, rows) in enumerate(sheets.items(), 1):
        if not isinstance(rows, str):
            rows = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
        sheet = f"worksheets/sheet{n}.xml"
        files[f"xl/{sheet}"] = f"<worksheet {main}><sheetData>{rows}</sheetData></worksheet>"
        listed += f'<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>'
        links += f'<Relationship Id="r{n}" Type="{office}/worksheet" Target="{sheet}"/>'
    book = f'<Relationship Id="r" Type="{office}/officeDocument" Target="xl/workbook.xml"/>'
    files["_rels/.rels"] = f"<Relationships {package}>{book}</Relationships>"
    files["xl/_rels/workbook.xml.rels"] = f"<Relationships {package}>{links}</Relationships>"
    files["xl/workbook.xml"] = (
        f'<workbook {main} xmlns:r="{office}"><sheets>{listed}</sheets></workbook>'
    )
    return zipped(files)


def pdf(text, picture=0):
    """`picture` is the side of one at the foot of the page, in points."""
    page = f"BT /F 1 Tf 20 700 Td ({text}) Tj ET" if text else ""
    if picture:
        image = f"BI /W 400 /H 400 /BPC 1 /CS /G /F /AHx ID {'00' * 20_000}> EI"
        page += f" {picture} 0 0 {picture} 0 0 cm {image}"
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        f"4 0 obj<</Length {len(page)}>>stream\n{page}\nendstream endobj\n"
        "trailer<</Root 1 0 R>>\n%%EOF"
    ).encode()


def tnef(body, files):
    def attribute(level, name, value):
        return struct.pack("<BHHI", level, name, 6, len(value)) + value + b"\0\0"

    data = b"\x78\x9f\x3e\x22\0\0" + attribute(1, 0x800C, body)
    for name, content in files.items():
        data += attribute(2, 0x9002, bytes(14)) + attribute(2, 0x8010, name.encode() + b"\0")
        data += attribute(2, 0x800F, content)
    return data


def dat(*rows):
    lines = ("\x14".join(f"þ{cell}þ" for cell in row) + "\r\n" for row in rows)
    return "".join(lines).encode("utf-8-sig")


def untar(path, folder, wanted=lambda name: True):
    """Not `extractall`, whose safe form Python has only from 3.11.4."""
    with tarfile.open(path, "r|xz") as archive:
        for member in archive:
            if member.isfile() and wanted(member.name):
                write(folder, {member.name: archive.extractfile(member).read()})


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return [folder / name for name in files]


def crashing_item(path, route, index):
    """Stands in for libpff.item in the isolated process."""
    from sources.outlook import libpff

    return os.abort() if index == 0 else libpff.item(path, route, index)
