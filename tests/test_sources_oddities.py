"""Close relatives of the ways in which mail has lost text without a word."""

import base64
import binascii
import gzip
import io
import random

import compressed_rtf
import pytest
from msoffcrypto.format.ooxml import OOXMLFile
from xlsxwriter import Workbook

from sources.errors import InputError, UnreadableError
from sources.options import ReadOptions
from sources.outlook.compression import decompressed_rtf
from sources.reader import read_upload
from tests.document_samples import attached, office, pdf_with, picture
from tests.mail_samples import message
from tests.outlook_samples import msg

HEAD = b"From: a@example.com\nSubject: Terms\nMIME-Version: 1.0\n"
WORDS = b"The zebrafish deal is off. " * 12
BASE64 = base64.encodebytes(WORDS)
UU = b"".join(binascii.b2a_uu(WORDS[i : i + 45]) for i in range(0, len(WORDS), 45))
HTML = b"Content-Type: text/html; charset=utf-8\n"


def read(data, name="a.eml"):
    return list(read_upload(name, data, options=ReadOptions(ocr=False)))


def mail(body, headers=b""):
    [email] = read(HEAD + headers + b"\n" + (body if isinstance(body, bytes) else body.encode()))
    return email


def quoted(mark, lines):
    return b"".join(mark + line for line in lines.splitlines(keepends=True))


def with_pictures(page, pictures):
    parts = [HTML + b"\n" + page]
    for headers, data in pictures:
        head = b"Content-Type: image/png\nContent-Transfer-Encoding: base64\n" + headers
        parts.append(head + b"\n\n" + base64.encodebytes(data))
    body = b"".join(b"--B\n" + part + b"\n" for part in parts) + b"--B--\n"
    return mail(body, b"Content-Type: multipart/related; boundary=B\n")


@pytest.mark.parametrize(
    "note",
    [
        "Your attachments have been stubbed by the archive",
        "The attachment terms.pdf could not be found.",
        "ERROR: The attachment could not be exported",
        "[Attachment not available]",
        "[-- This application/pdf attachment (size 4K) has been deleted --]",
        "Warning: This message has had one or more attachments removed",
        "Attachments available until May 5, 2019",
        "FILE QUARANTINED",
        "... message truncated",
        "Only the headers for this message were downloaded from the mail server.",
        "[message body not available]",
        "Ann Lee has sent you a protected message.",
        "(This file must be converted; you knew that already.)",
        "xbtoa Begin",
        "?????? ??????????? ??????? ??????",
        "Die K+APw-ndigung",
    ],
)
def test_a_note_or_a_cipher_in_place_of_content_is_marked(note):
    assert mail(f"Please see the terms.\n\n{note}\n").status == "partial"


@pytest.mark.parametrize(
    "line",
    [
        "Attachment A was removed from the contract at their request.",
        "The attachment is missing a signature page.",
        "> The attachment terms.pdf could not be found.",
        "Really??? Why??? Our rating is A+, or B+A-list",
        "Þórður segir: óþarfi, alþingi. Così è, lunedì. Rød grød med fløde. Šárka Žáková",
    ],
)
def test_prose_that_resembles_them_is_not(line):
    assert mail(f"Hello,\n\n{line}\n").status == "ok"


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"begin 644 a.txt\n\n" + UU.replace(b"\n", b"\n\n") + b"`\nend\n", b""),
        (b"begin 0 a.txt\n" + UU.replace(b"\n", b"   \n") + b"`\nend\n", b""),
        (quoted(b"\t", b"begin 644 a.txt\n" + UU + b"`\nend\n"), b""),
        (quoted(b"| ", BASE64), b""),
        (BASE64.replace(b"\n", b"\n\n"), b""),
        (base64.encodebytes(b"<p>" + WORDS), HTML),
        (b'<p class=3D"a">the zebra=\nfish deal', HTML),
        (
            b"zebra=\nfish",
            b"Content-Transfer-Encoding: 7bit\nContent-Transfer-Encoding: quoted-printable\n",
        ),
        (b"From: =?utf-8?B?" + base64.b64encode(b"Odile zebrafish") + b"?= <o@example.com>", b""),
        (rb"{\rtf1\ansi the zebra\'66ish deal}", b""),
        (b"<style>a{}<p>zebrafish</p><style>b{}</style>", HTML),
        (b'Hi<!--[if gte vml 1]><v:textpath string="zebrafish"/><![endif]-->', HTML),
        (b'Hi<meta http-equiv=refresh content="0;url=http://zebrafish.example">', HTML),
        (b'Hi<iframe src="http://zebrafish.example/"></iframe>', HTML),
        (b"zebra&#8288;fish", HTML),
    ],
)
def test_words_that_were_left_encoded_or_in_markup_are_read(body, headers):
    assert "zebrafish" in mail(body, headers).content


def test_a_body_that_is_not_text_is_marked():
    assert mail(gzip.compress(WORDS), b"Content-Transfer-Encoding: gzip\n").status != "ok"


@pytest.mark.parametrize(
    ("text", "charset"),
    [
        ("Просим расторгнуть договор", "cp1251"),
        ("Prosíme o ukončení, děkuji předem", "cp1250"),
        ("Sözleşmeyi feshedin", "cp1254"),
        ("Die Kündigung", "mac_roman"),
    ],
)
def test_wrong_letters_are_marked_in_a_body_and_in_attachments(text, charset):
    data = text.encode(charset)
    escaped = b"".join(b"\\'%02x" % byte for byte in data)
    assert mail(data).status == "partial"
    assert attached("a.html", b"<p>" + data).status == "partial"
    assert attached("a.rtf", rb"{\rtf1\ansi " + escaped + b"}").status == "partial"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("terms.xls.txt", b"Error exporting the file"),
        ("terms.doc", rb"C:\archive\0001\terms.doc"),
        ("terms.doc.htm", b"<meta http-equiv=refresh content='0;url=http://vault.example/1'>"),
        ("terms.doc", bytes(3000)),
    ],
)
def test_a_file_that_only_stands_for_another_is_marked(name, data):
    assert "taken out" in attached(name, data).reason


def test_a_no_break_space_in_a_tag_leaves_its_cells_apart():
    assert mail("<table><tr><td\xa0id=a>one<td\xa0id=b>two</table>", HTML).text == "one\ttwo"


@pytest.mark.parametrize(
    "separator",
    [
        "From a@example.com Tue May 15 09:30:00 2001".replace(" ", "\xa0").encode(),
        b"From a@example.com\xa0Tue\xa0May\xa015 09:30:00 2001",
        b"From\ta@example.com\tTue May 15 09:30:00 2001",
        b"From a@example.com Di Mai 15 09:30:00 2001",
        b"From 1234567890",
        b"From",
    ],
)
def test_odd_separators_still_divide_a_mailbox(separator):
    box = b"".join(separator + b"\n" + message(f"Body {n}") + b"\n" for n in range(3))
    assert [email.text for email in read(box, "a.mbox")] == ["Body 0", "Body 1", "Body 2"]


@pytest.mark.parametrize(("width", "height", "count"), [(1700, 60, 5), (425, 360, 8)])
def test_a_scan_in_strips_or_tiles_is_not_so_many_logos(width, height, count):
    page = b"Hi" + b"".join(b"<img src='cid:s%d'>" % n for n in range(count))
    pieces = [(b"Content-ID: <s%d>" % n, picture("PNG", width, height + n)) for n in range(count)]
    assert with_pictures(page, pieces).status == "partial"
    assert with_pictures(page, pieces[:1]).status == "ok"


def test_an_attached_picture_is_not_inline_for_having_the_start_of_anothers_id():
    scan = b"Content-ID: <a>\nContent-Disposition: attachment", picture("PNG", 400, 300)
    logo = b"Content-ID: <a1>", picture("PNG", 9, 9)
    assert with_pictures(b"Hi<img src='cid:a1'>", [logo, scan]).status == "partial"


def test_hidden_stamps_handwriting_and_answers_in_attributes_of_a_pdf():
    stamp = "<</Subtype/Stamp/F 2/Rect[0 0 99 99]/AP<</N 6 0 R>>>>"
    drawn = "/Subtype/Form/BBox[0 0 99 99]/Resources<<FONT>>", "BT /F 9 Tf 2 9 Td (zebrafish) Tj ET"
    ink = "<</Subtype/Ink/Rect[0 0 99 99]/InkList[[1 1 5 5 9 1]]>>"
    form = "", "<xdp><datasets><data><config by='zebrafish'>gravel</config></data></datasets></xdp>"
    assert "zebrafish" in attached("a.pdf", pdf_with("", "/Annots[5 0 R]", stamp, drawn)).text
    assert attached("a.pdf", pdf_with("", "/Annots[5 0 R]", ink)).status == "partial"
    answers = attached("a.pdf", pdf_with("/AcroForm<</XFA 5 0 R>>", "", form)).text
    assert {"zebrafish", "gravel"} <= set(answers.split())


@pytest.mark.parametrize(
    "written",
    [
        b"Tue, 15 May 2001 09:30:60 -0700",
        b"Tue, 15 May 2001 09:30:00.123 -0700",
        b"=?utf-8?Q?Tue,_15_May_2001_09:30:00_-0700?=",
    ],
)
def test_dates_with_odd_seconds_or_encoded_words(written):
    assert (
        f"{mail('Hi', b'Date: ' + written + bytes([10])).date:%F %R%z}" == "2001-05-15 09:30-0700"
    )


def test_an_outlook_item_without_its_body_or_its_files_is_marked():
    [preview] = read(msg(None, properties={0x3FD9: "The zebrafish"}), "a.msg")
    [stripped] = read(msg(properties={0x0E07: 0x10}), "a.msg")
    assert (preview.text, preview.status, stripped.status) == ("The zebrafish", *["partial"] * 2)


def test_a_document_that_has_lost_a_page_or_a_part_is_marked():
    corrupt = pdf_with("", "", ("/Filter/FlateDecode", "garbage"))
    for second in (b"5", b"9"):
        file = attached("a.pdf", corrupt.replace(b"ents 4 0 R", b"ents[4 0 R %b 0 R]" % second))
        assert (file.text, file.reason) == ("Cover page", "a page is damaged")
    link = '<Relationships><Relationship Type="x/comments" Target="comments.xml"/></Relationships>'
    parts = {"word__document_xml_rels": link}
    assert attached("a.docx", office(**parts)).reason == "a part of it is missing"
    assert attached("a.docx", office(**parts, word__comments_xml="<a/>")).status == "ok"


def test_a_locked_workbook_of_mail_opens_with_its_password():
    plain, locked = io.BytesIO(), io.BytesIO()
    with Workbook(plain) as book:
        book.add_worksheet().write_column(0, 0, ["email", "Gravel"])
    OOXMLFile(plain).encrypt("sesame", locked)
    with pytest.raises(InputError, match="encrypted"):
        read(locked.getvalue(), "a.xlsx")
    options = ReadOptions(passwords=("sesame",))
    assert next(read_upload("a.xlsx", locked.getvalue(), options=options)).text == "Gravel"


def test_rtf_bodies_unpack_as_they_were_packed():
    chance = random.Random(12)
    pieces = [rb"{\rtf1\ansi", rb"\par ", b"a" * 40, b"ab" * 9, b" ", b"gravel", b"\xe9"]
    for count in (0, 1, 2, 7, 30, 600):
        rtf = b"".join(chance.choices(pieces, k=count))
        packed = compressed_rtf.compress(rtf)
        assert decompressed_rtf(packed) == compressed_rtf.decompress(packed)
    with pytest.raises(UnreadableError):
        decompressed_rtf(packed[:-3])
