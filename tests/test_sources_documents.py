"""Attached documents: text in their corners, their pictures, their layout and their passwords."""

import base64
import io
import re
import struct
import zlib
from random import Random

import pytest
import pyzipper
from hypothesis import given, settings
from hypothesis import strategies as st
from msoffcrypto.format.ooxml import OOXMLFile
from pypdf import PdfWriter

from sources.options import ReadOptions
from sources.reader import read_upload
from tests.document_samples import (
    attached,
    compound,
    drawing_record,
    emf,
    office,
    pdf_with,
    picture,
    wmf,
    word,
    workbook,
)
from tests.mail_samples import message, tarred, xlsx, zipped

NAME = "Odile Quill"
BYTES, WIDE = NAME.encode(), NAME.encode("utf-16-le")
SCAN, STRIP = picture("JPEG", 1700, 2200), picture("PNG", 1600, 220)
ANNOTATED = "/Annots[5 0 R]"
PACKAGED = b"\x02\0memo.txt\0C:\\memo.txt\0\0\0\3\0\2\0\0\0t\0" + struct.pack("<I", 11) + BYTES


def rtf(inside):
    return (
        b"{\\rtf1\\ansi Dear all "
        + (inside if isinstance(inside, bytes) else inside.encode())
        + b"}"
    )


def embedded(kind, data):
    head = struct.pack("<III", 0x501, 2, len(kind)) + kind + struct.pack("<8xI", len(data))
    return rtf(r"{\object\objemb{\*\objdata " + (head + data).hex() + "}}")


def mark(entries):
    return f"<</Type/Annot/Rect[20 600 220 620]{entries}>>"


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


MACRO = b"Attribute VB_Name\r\n' " + BYTES
MACRO = b"".join(b"\0" + MACRO[n : n + 8] for n in range(0, len(MACRO), 8))
CORNERS = {
    "link.html": b'<a href="mailto:Odile%20Quill@example.com">counsel</a>',
    "open comment.html": f"<b><!--#merge>{NAME}</b>",
    "comment.html": f"Hi<!--[if mso]><p>{NAME}</p><![endif]-->",
    "open quote.html": f'Hi <a href="x>ask</a> {NAME}',
    "late quote.html": f'Hi <font face="Arial>{NAME}</font> <b class="x">more</b>',
    "alt.html": f'Hi <img alt="{NAME}">',
    "field.html": f'<input value="{NAME}">',
    "template.html": f"Hi<template>{NAME}</template>",
    "frame.html": f'Hi<iframe srcdoc="{NAME}"></iframe>',
    "download.html": b'<a href="data:text/plain;base64,%b">x</a>' % base64.b64encode(BYTES),
    "drawing.svg": "<svg><text>Odile <tspan>Quill</tspan></text></svg>",
    "after binary.rtf": rtf(rb"{\pict\pngblip\bin4 }}{\}" + BYTES),
    "paper tray.rtf": rtf(r"\binfsxn261 {\pict\pngblip 89504e47}" + NAME),
    "unicode.rtf": rtf(r"{\upr{????}{\*\ud{\u79?dile Quill}}}"),
    "unknown group.rtf": rtf(r"{\*\newthing " + NAME + "}"),
    "old text box.rtf": rtf(r"{\*\do\dptxbx{\dptxbxtext " + NAME + "}}"),
    "link.rtf": rtf(r'{\field{\*\fldinst HYPERLINK "mailto:Odile%20Quill"}{\fldrslt ask}}'),
    "object.rtf": embedded(b"Word.Document.8\0", compound(word(NAME))),
    "package.rtf": embedded(b"Package\0", PACKAGED),
    "metafile.rtf": rtf(r"{\pict\emfblip " + emf(NAME).hex() + "}"),
    "paperclip.pdf": pdf_with(
        "", ANNOTATED, mark("/Subtype/FileAttachment/FS<</F(a.txt)/EF<</F 6 0 R>>>>"), ("", NAME)
    ),
    "commenter.pdf": pdf_with("", ANNOTATED, mark(f"/Subtype/Text/T({NAME})/Contents(No)")),
    "rich comment.pdf": pdf_with(
        "", ANNOTATED, mark("/Subtype/Text/RC(<p>Od<b>ile</b> Quill</p>)")
    ),
    "stamp.pdf": pdf_with(
        "",
        ANNOTATED,
        mark("/Subtype/Stamp/F 4/AP<</N 6 0 R>>"),
        ("/Subtype/Form/BBox[0 0 200 20]/Resources<<FONT>>", f"BT /F 9 Tf 2 2 Td ({NAME}) Tj ET"),
    ),
    "link.pdf": pdf_with(
        "", ANNOTATED, mark("/Subtype/Link/A<</S/URI/URI(mailto:Odile%20Quill)>>")
    ),
    "field with no box.pdf": pdf_with("/AcroForm<</Fields[5 0 R]>>", "", f"<</T(a)/V({NAME})>>"),
    "long answer.pdf": pdf_with("/AcroForm<</Fields[<</T(a)/V 5 0 R>>]>>", "", ("", NAME)),
    "choice.pdf": pdf_with("", ANNOTATED, mark(f"/Subtype/Widget/FT/Ch/Opt[(a)({NAME})]")),
    "bookmark.pdf": pdf_with("/Outlines<</First 5 0 R>>", "", "<</Title 6 0 R>>", f"({NAME})"),
    "xfa.pdf": pdf_with(
        "/AcroForm<</XFA[(a)5 0 R(b)6 0 R]>>", "", ("", "<xdp>"), ("", f"<f>{NAME}</f></xdp>")
    ),
    "properties.pdf": pdf_with("/Metadata 5 0 R", "", ("", f"<dc:creator>{NAME}</dc:creator>")),
    "commenter.docx": office(word__comments_xml=f'<w:comment w:author="{NAME}"/>'),
    "watermark.docx": office(word__header1_xml=f'<w:hdr><v:textpath string="{NAME}"/></w:hdr>'),
    "imported.docx": office(word__chunk_dat=f"<html>{NAME}"),
    "unknown part.docx": office(word__new_xml=f"<a><b>{NAME}</b></a>"),
    "building block.docx": office(word__glossary__document_xml=run(NAME)),
    "custom.docx": office(customXml__item1_xml=f"<client>{NAME}</client>"),
    "custom attribute.docx": office(customXml__item1_xml=f'<client counsel="{NAME}"/>'),
    "unknown attribute.docx": office(f'<w:new w:signer="{NAME}"/>'),
    "pasted.docx": office(word__media__image1_emf=emf(NAME)),
    "object.docx": office(
        word__embeddings__a_bin=compound({"\x01Ole10Native": b"size" + PACKAGED})
    ),
    "split field.docx": office(
        '<w:instrText>HYPERLINK "mailto:Odile%</w:instrText><w:instrText>20Quill"</w:instrText>'
    ),
    "word 2003.xml": f"<w:wordDocument a=''>{run('Odile Qu')}{run('ill')}</w:wordDocument>",
    "formula.xlsx": xlsx(S=f'<row><c><f>IF(A2,"{NAME}",1)</f><v>1</v></c></row>'),
    "link.doc": compound(word('\x13 HYPERLINK "mailto:Odile%20Quill" \x14ask\x15')),
    "open field.doc": compound(word(f"Dear \x13 PAGE {NAME}")),
    "object.doc": compound(word("See") | {"ObjectPool": {"_1": word(NAME)}}),
    "macro.doc": compound(
        word("See")
        | {"Macros": {"VBA": {"M": b"\1" + struct.pack("<H", 0xB000 + len(MACRO) - 1) + MACRO}}}
    ),
    "unknown record.xls": compound(workbook((0x7777, b"\x0b\0\1" + WIDE))),
    "object.ppt": compound(
        {
            "PowerPoint Document": drawing_record(
                0x10, 0x1011, b"size" + zlib.compress(compound(word(NAME)))
            )
        }
    ),
    "a.wmf": wmf(0x0521, struct.pack("<H", 11) + BYTES + bytes(5)),
    "a.tar": tarred([("a.txt", BYTES)]),
    "a.vcf": "BEGIN:VCARD\nFN;ENCODING=QUOTED-PRINTABLE:Odile=20Qu=\nill\nEND:VCARD",
}
STRIPS = "".join(
    f"q 612 0 0 80 0 {80 * n} cm BI /W 1600 /H 220 /BPC 1 /CS /G /F /AHx ID {'ff' * 44_000}> EI Q "
    for n in range(2)
)
UNREAD = {
    "strips.pdf": (
        pdf_with(drawn=f"BT /F 5 Tf 9 770 Td ({'legend ' * 30}) Tj ET {STRIPS}"),
        "scan",
    ),
    "outlines.pdf": (pdf_with(drawn="9 9 m 9 20 l 15 20 l f " * 300), "scan"),
    "film.pdf": (pdf_with("", ANNOTATED, mark("/Subtype/Movie")), "recording"),
    "floating.doc": (
        compound(word("See", drawing_record(0x46A0, 0xF01D, bytes(17) + SCAN))),
        "scan",
    ),
    "bare picture.doc": (compound(word("See") | {"Data": bytes(68) + STRIP}), "scan"),
    "strips.docx": (office(word__media__1_png=STRIP), "scan"),
    "thin strips.docx": (
        office(**{f"word__media__{n}_gif": picture("GIF", 1600, 40) for n in range(9)}),
        "scan",
    ),
    "bitmap in a metafile.docx": (
        office(word__media__1_wmf=wmf(0x0F43, bytes(22) + picture("BMP", 1700, 400)[14:])),
        "scan",
    ),
    "scan.rtf": (rtf(r"{\pict\jpegblip " + SCAN.hex() + "}"), "scan"),
    "background.html": (
        b"<p style='background:url(data:image/png;base64,%b)'>Hi" % base64.b64encode(STRIP),
        "scan",
    ),
    "handwriting.docx": (office(word__ink__ink1_xml="<ink><trace>1 2</trace></ink>"), "scan"),
    "unknown part.docx": (office(word__new_bin=bytes(range(256))), "unsupported"),
    "broken part.docx": (office(word__footer1_xml="<w:ftr><w:t>"), "damaged"),
    "unknown stream.doc": (compound(word("See") | {"Other": b"\1\2\3"}), "not read"),
    "unknown object.doc": (
        compound(word("See") | {"ObjectPool": {"_1": {"A": b"\1"}}}),
        "not read",
    ),
    "cut.rtf": (rtf("See")[:-1], "cut short"),
    "locked.odt": (
        zipped({"mimetype": "", "content.xml": "", "META-INF/manifest.xml": "<encryption-data/>"}),
        "encrypted",
    ),
}


def as_bytes(data):
    return data if isinstance(data, bytes) else data.encode()


@pytest.mark.parametrize("name", CORNERS)
def test_a_name_in_a_corner_is_read(name):
    file = attached(name, as_bytes(CORNERS[name]))
    assert (file.status, file.reason) == ("ok", None)
    assert NAME in file.text


@pytest.mark.parametrize("name", UNREAD)
def test_what_is_not_read_is_marked(name):
    data, reason = UNREAD[name]
    assert reason in attached(name, data).reason


def test_a_logo_in_a_letter_is_harmless_but_a_picture_with_only_an_author_is_not():
    logo, author = picture("PNG", 200, 60), "<dc:creator>Ann</dc:creator>"
    assert attached("a.docx", office(word__media__1_png=logo)).status == "ok"
    alone = office("", word__media__1_png=logo, docProps__core_xml=author)
    assert attached("a.docx", alone).status == "partial"


SHOWN = {
    "quotes.html": (
        "<blockquote>Hold it?<blockquote><p>Why</p></blockquote></blockquote>Yes, do it.",
        "> Hold it?\n> > Why\nYes, do it.",
    ),
    "table.html": (
        "<table><tr><td></td><td>To us<td>By us<tr><td rowspan=2><p>A</p><p>B</p><td>&nbsp;<td>5"
        "<tr><td>7<td>8<tr><td colspan=2>All<td>13</table>",
        "\tTo us\tBy us\nA B\t\t5\n\t7\t8\nAll\t\t13",
    ),
    "page in a table.html": ("<table><tr><td><p>One</p><p>Two</p></table>", "One\nTwo"),
    "struck.html": (
        "<style>.x{text-decoration:line-through}</style>"
        "We <s>will <b>not</b></s> <i class=x>pay</i>",
        "We [deleted: will not pay]",
    ),
    "shown link.html": (
        '<a href="http://example.com/">example.com</a><pre>a\nb',
        "example.com\na\nb",
    ),
    "redline.docx": (
        office(
            f"<w:p>{run('It is un')}<w:del><w:r><w:delText>fair</w:delText></w:r></w:del>"
            f"<w:ins>{run('just')}</w:ins>{run(' now', '<w:strike/>')}</w:p>"
        ),
        "It is un[deleted: fair]just [deleted: now]\nWords changed in part: unfair unjust",
    ),
    "wrapped page.rtf": (
        rb"{\rtf1\fromhtml1{\*\htmltag <p>}\htmlrtf x\htmlrtf0 Gravel{\*\htmltag </p>}pit}",
        "Gravel\npit",
    ),
    "fonts.rtf": (
        rb"{\rtf1{\fonttbl{\f1\fcharset204 A;}{\f2\fcharset128 B;}}{\f1\'e4\'e0} \f2\'8c\'5f}",
        "да 契",
    ),
    "filled in.rtf": (rtf("Søren, 契約"), "Dear all Søren, 契約"),
    "gaps.xlsx": (
        xlsx(S='<row><c r="B1"><v>114305.76000000001</v></c><c r="D1" t="b"><v>1</v></c></row>'),
        "S\n\t114305.76\t\tTRUE",
    ),
}


@pytest.mark.parametrize("name", SHOWN)
def test_the_text_shows_what_the_sender_saw(name):
    data, text = SHOWN[name]
    assert attached(name, as_bytes(data)).text == text


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ('"$"#,##0.00_);("$"#,##0.00)', -114305.76000000001, "-$114305.76"),
        ("#,##0", 1200000.456, "1200000.46"),
        ("0.00", 2.675, "2.68"),
        ("0.0%", 0.125, "12.5%"),
        ("00000", 2134, "02134"),
        ("000\\-00\\-0000", 78051120, "078-05-1120"),
        ('#,##0.0,, "M"', 1500000, "1500000"),
        ("[$€-407]0", 5, "€5"),
        ("d-mmm-yy h:mm AM/PM", 37026.39583333, "2001-05-15 09:30"),
        ("[h]:mm", 1.5, "36:00:00"),
        ("General", 0.1 + 0.2, "0.3"),
    ],
)
def test_a_number_is_shown_by_its_format(code, value, shown):
    written = struct.pack("<HHB", 164, len(code), 1) + code.encode("utf-16-le")
    style, cell = struct.pack("<3H", 0, 164, 0), struct.pack("<3Hd", 0, 0, 0, value)
    book = workbook((0x41E, written), (0xE0, style), (0x203, cell))
    assert attached("a.xls", compound(book)).text.split("\n")[0] == shown


def locked_files(password):
    files = {name: io.BytesIO() for name in ("a.pdf", "a.docx", "a.zip")}
    writer = PdfWriter()
    writer.add_blank_page(612, 792)
    writer.add_attachment("a.txt", BYTES)
    writer.encrypt(password, algorithm="AES-256")
    writer.write(files["a.pdf"])
    # The library cannot lock a file of under 4 kB.
    plain = office(run(NAME), word__font_ttf=Random(0).randbytes(5000))
    OOXMLFile(io.BytesIO(plain)).encrypt(password, files["a.docx"])
    with pyzipper.AESZipFile(files["a.zip"], "w", encryption=pyzipper.WZ_AES) as archive:
        archive.setpassword(password.encode())
        archive.writestr("a.eml", message(NAME))
    return {name: file.getvalue() for name, file in files.items()}


def test_passwords_open_locked_files():
    files, passwords = locked_files("sésame"), ("wrong", "sésame")
    for name, data in files.items():
        assert attached(name, data, passwords=("wrong",)).reason.endswith("encrypted"), name
        opened = attached(name, data, passwords=passwords)
        assert (opened.status, NAME in opened.text) == ("ok", True), name
    [email] = read_upload("a.zip", files["a.zip"], options=ReadOptions(passwords=passwords))
    assert email.text == NAME
    assert "sésame" not in repr(ReadOptions(passwords=passwords))


def test_only_a_name_that_repeats_in_an_archive_is_a_copy():
    members = [(name, message()) for name in ("a.eml", "b.eml", "./a.eml", "A.eml")]
    ids = [email.id for email in read_upload("m.tar", tarred(members))]
    assert ids == ["m.tar/a.eml", "m.tar/b.eml", "m.tar/a.eml#copy3", "m.tar/A.eml"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from([name for name in CORNERS if not re.search(r"\.(pdf|docx|xlsx)", name)]),
    st.integers(0, 6000),
    st.binary(min_size=1, max_size=4),
)
def test_any_damage_gives_valid_text_or_a_reason(name, place, junk):
    data = as_bytes(CORNERS[name])
    place %= len(data)
    file = attached(name, data[:place] + junk + data[place + len(junk) :])
    assert (file.status == "ok") == (file.reason is None)
    assert file.text.encode().decode() == file.text


@pytest.mark.parametrize("kids", ["[3 0 R 5 0 R]", "[3 0 R 7 0 R]", "8 0 R"])
def test_pages_past_the_count_that_a_pdf_declares_are_read_and_marked(kids):
    font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    page = f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 6 0 R/Resources<<{font}>>>>"
    drawn = ("", "BT /F 12 Tf 20 700 Td (zebrafish) Tj ET")
    whole = pdf_with("", "", page, drawn, "<</Type/Pages/Kids[5 0 R]/Count 1>>", "[3 0 R 5 0 R]")
    whole = whole.replace(b"/Kids[3 0 R]/Count 1", f"/Kids {kids}/Count 2".encode())
    sound, short = (attached("a.pdf", each) for each in (whole, whole.replace(b"t 2", b"t 1")))
    assert (sound.reason, sound.text) == (None, "Cover page\nzebrafish")
    assert short.text == sound.text
    assert "more pages than it declares" in short.reason
