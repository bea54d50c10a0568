"""Outlook's items: their people, letters and fields, and the .eml files that they become."""

import struct
from datetime import timedelta
from email import message_from_bytes, policy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sources.options import ReadOptions
from sources.outlook.conversion import as_eml
from sources.reader import read_emails, read_upload
from tests.mail_samples import PNG, message, tnef
from tests.outlook_samples import SENT, Ansi, compressed, item, msg, tnef_attribute

ORIGINALS = ReadOptions(originals=True, ocr=False)
EXCHANGE = "/O=FIRM/OU=SITE/CN=RECIPIENTS/CN=IQUILL"
ONE_OFF = bytes.fromhex("00000000812b1fa4bea310199d6e00dd010f540200000080")
QUILL = ONE_OFF + "Ines Quill\0SMTP\0iq@law.example\0".encode("utf-16-le")


def read(data, name="a.msg"):
    [email] = read_upload(name, data, options=ORIGINALS)
    return email


def parsed(data):
    found = message_from_bytes(data, policy=policy.default)
    assert not [defect for part in found.walk() for defect in part.defects]
    return found


@pytest.mark.parametrize(
    ("properties", "rows"),
    [
        ({0x5D01: "iq@law.example"}, []),
        ({0x0042: "Ines Quill", 0x0065: EXCHANGE, 0x5D01: "iq@law.example"}, []),
        ({0x3FFA: "Quill, Ines", 0x5D0B: "iq@law.example"}, []),
        ({0x0C19: QUILL}, []),
        ({0x0C1D: b"SMTP:IQ@LAW.EXAMPLE\0"}, []),
        ({}, [{0x3001: "Me", 0x3003: EXCHANGE.lower(), 0x39FE: "iq@law.example"}]),
        ({0x007D: "From: Ines Quill <iq@law.example>\r\n"}, []),
    ],
)
def test_an_exchange_sender_gets_the_address_that_the_file_has(properties, rows):
    own = {0x0C1A: "Ines Quill", 0x0C1F: EXCHANGE} | properties
    assert read(msg(properties=own, rows=rows)).sender == "Ines Quill <iq@law.example>"


def test_another_persons_address_is_not_given_to_the_sender():
    own = {0x0C1A: "Ines Quill", 0x0C1F: EXCHANGE, 0x3FF8: "Al Bo", 0x5D0A: "al@example.com"}
    assert read(msg(properties=own)).sender == f"Ines Quill <{EXCHANGE}>"


@pytest.mark.parametrize(
    ("header", "people"),
    [
        ("Quill, Ines, Bo, Al", [f'"Quill, Ines" <{EXCHANGE}>', "Bo, Al"]),
        ("Ines Quill <iq@law.example>", ['"Quill, Ines" <iq@law.example>', "Bo, Al"]),
        ("x@example.com", [f'"Quill, Ines" <{EXCHANGE}>', "Bo, Al", "x@example.com"]),
    ],
)
def test_each_recipient_is_listed_once_and_whole(header, people):
    rows = [{0x3001: "Quill, Ines", 0x3003: EXCHANGE}, {0x3001: "Bo, Al"}, {0x3001: "Bo, Al"}]
    assert read(msg(properties={0x007D: f"To: {header}\r\n"}, rows=rows)).to == tuple(people)


@pytest.mark.parametrize(
    ("text", "codec", "labels"),
    [
        ("Договор аренды", "cp1251", {0x3FF1: 1049, 0x3FDE: 20866}),
        ("Договор аренды", "cp1251", {0x3FF1: 1033, 0x3FDE: 20866}),
        ("契約解除", "cp932", {0x3FDE: 50220}),
        ("租賃合約", "cp950", {0x3FF1: 1028, 0x3FDE: 65001}),
        ("Příliš žluťoučký", "cp1250", {0x3FF1: 1029, 0x3FDE: 28592}),
        ("Σύμβαση", "cp1253", {0x3FFD: 1253, 0x3FF1: 1033}),
    ],
)
def test_8_bit_strings_are_in_the_code_page_of_windows(text, codec, labels):
    string = Ansi(text.encode(codec))
    email = read(msg(string, string, {"Fwd": item(string)}, labels))
    assert (email.status, email.subject, email.text) == ("ok", text, text)
    assert email.attachments[0].text.endswith(text)


def test_what_an_item_says_outside_its_body_is_read():
    meeting = {0x001A: "IPM.Appointment", 0x8000: "Back room", 0x8001: SENT}
    meeting |= {0x0061: SENT + timedelta(hours=1), 0x8002: "16.0"}
    assert read(msg("", properties=meeting, named=[0x8208, 0x820D, 0x8554])).text == (
        "Start: 2001-05-15 16:30 UTC\nEnd: 2001-05-15 17:30 UTC\nLocation: Back room"
    )
    mail = {0x0042: "Al Bo", 0x0065: "al@example.com", 0x004F: QUILL, 0x8000: "Ask Hendry"}
    mail |= {0x0070: "Advice", 0x1009: compressed(b"{\\rtf1 only in the rich text}")}
    data = msg("word " * 200, properties=mail, named=[0x8530])
    for text in read(data).text, read(as_eml(data), "a.eml").text:
        assert text.splitlines()[1:] == [
            "only in the rich text",
            "Sent by: trader@example.com",
            "Flag: Ask Hendry",
            "Reply to: Ines Quill <iq@law.example>",
            "Earlier subject: Advice",
        ]


@pytest.mark.parametrize(
    ("data", "reason", "converts"),
    [
        (msg(properties={0x001A: "IPM.Note.EnterpriseVault.Shortcut"}), "archive", True),
        (msg(properties={0x001A: "IPM.Note.EAS"}), "archive", True),
        (msg(properties={0x8000: 1}, named=[0x8578]), "downloaded", True),
        (msg(attached={"a.png": {0x3701: PNG, 0x3712: "id"}}), "picture", True),
        (msg(properties={0x007D: "X-MS-Has-Attach: yes\r\n"}), "taken out", True),
        (msg(attached={"a.doc": {0x3705: 2}}), "a link", False),
        (msg(streams={"Extra": b"the bid"}), "does not describe", False),
        (tnef(b"Hi", {}) + tnef_attribute(1, 0x8FFF, b"the bid"), "does not describe", False),
    ],
    ids=range(8),
)
def test_an_item_that_is_not_whole_is_partial(data, reason, converts):
    email = read(data)
    assert (email.status, reason in email.reason, email.original) == ("partial", True, data)
    assert (as_eml(data) is not None) == converts


def test_winmail_gives_its_sender_and_date():
    name, address = b"Ines Quill\0\0", b"SMTP:iq@law.example\0"
    sender = struct.pack("<4H", 4, 0, len(name), len(address)) + name + address
    data = tnef(b"Hi", {}) + tnef_attribute(1, 0x8000, sender)
    data += tnef_attribute(1, 0x8005, struct.pack("<7H", 2001, 5, 15, 16, 30, 0, 2), kind=3)
    alone, wrapped = read(data), read(message(attached={"winmail.dat": data}), "a.eml")
    assert (alone.sender, alone.date) == ("Ines Quill <iq@law.example>", SENT)
    assert "From: Ines Quill <iq@law.example>" in wrapped.text


def test_a_converted_item_has_its_headers_bodies_pictures_and_files():
    page = b"{\\rtf1\\fromhtml1{\\*\\htmltag <p>}Bid{\\*\\htmltag <img src=cid:logo>}}"
    headers = "Received: by a.example;\r\n\tTue, 15 May 2001 09:30:00 -0700\r\n"
    headers += "Content-Type: text/plain\r\nTo: desk@example.com\r\n"
    inner = item("Advice", "Old", {"b.bin": bytes(range(256))}, From="Zoë <z@law.example>")
    files = {"logo.png": {0x3701: PNG, 0x3712: "logo"}, "Prüfung.eml": message(), "Old": inner}
    own = {0x007D: headers, 0x1009: compressed(page)}
    data = msg("Bid", "Gebot ü", files, own, Bcc="Al <al@example.com>")
    email, eml = read(data), parsed(as_eml(data))
    assert (email.form, email.original_name, email.original) == ("file", "a.msg", data)
    assert (eml["subject"], eml["bcc"]) == ("Gebot ü", "Al <al@example.com>")
    assert eml["received"].startswith("by a.example")
    assert eml["x-mailsift-converted"]
    assert eml.get_body(["html"]).get_content() == "<p>Bid<img src=cid:logo>"
    [logo] = (part for part in eml.walk() if part["content-id"] == "<logo>")
    file, attached = eml.iter_attachments()
    assert (logo.get_content(), file.get_content()) == (PNG, message())
    assert (file.get_filename(), attached.get_content_type()) == ("Prüfung.eml", "message/rfc822")
    kept = email.attachments[-1]
    assert (kept.name, kept.original in as_eml(data)) == ("Old.eml", True)
    assert parsed(kept.original)["from"] == "Zoë <z@law.example>"
    assert next(parsed(kept.original).iter_attachments()).get_content() == bytes(range(256))


@given(st.text(st.characters(exclude_categories=["Cs"]), max_size=30))
def test_no_text_in_an_item_can_add_a_header_or_a_part(text):
    text += "\r\nX-Added: 1\r\n\r\n"
    own = dict.fromkeys([0x0C1A, 0x1035, 0x1042, 0x3004], text) | {0x001A: f"IPM.Note.{text}"}
    file = dict.fromkeys([0x370E, 0x3712, 0x3713], text) | {0x3701: b"x"}
    eml = message_from_bytes(as_eml(msg(text, text, {text: file}, own, [{0x3001: text}])))
    assert [part["x-added"] for part in eml.walk()] == [None] * 3


def test_the_items_of_a_pst_become_messages_that_read_the_same(data):
    pytest.importorskip("pypff")
    paths = [data / "formats/pst"]
    emails = list(read_emails(paths, ORIGINALS))
    assert [e.original for e in emails] == [e.original for e in read_emails(paths, ORIGINALS)]
    for email in emails:
        back = read(email.original, "a.eml")
        assert (email.form, parsed(email.original)["x-mailsift-converted"][:4]) == (
            "converted",
            "from",
        )
        assert (back.subject, back.date, back.status) == (email.subject, email.date, email.status)
        assert back.text.split() == email.text.split()
        assert [file.original for file in back.attachments] == [
            file.original for file in email.attachments
        ]


def test_html_in_rtf_that_is_cut_short_is_read_and_marked():
    page = b"{\\rtf1\\fromhtml1{\\*\\htmltag <p>}The bid is"
    [email] = read_upload("a.msg", msg("", properties={0x1009: compressed(page)}))
    assert (email.text, email.status) == ("The bid is", "partial")
