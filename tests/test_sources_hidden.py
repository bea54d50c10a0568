"""Mail whose text is missing, encoded or in wrong letters, and containers that hide mail."""

import base64
import binascii
import gzip
import struct

import pytest

from sources import limits
from sources.options import ReadOptions
from sources.reader import read_emails, read_upload
from tests.mail_samples import PNG, mbox, message, write, zipped
from tests.outlook_samples import item, msg
from tests.test_sources_mail import HEAD, LOCKED, encoded, multipart, signed

ORIGINALS = ReadOptions(originals=True, ocr=False)
WORDS = b"Advice on the zebrafish deal, from counsel to the desk. " * 3
UU = b"".join(binascii.b2a_uu(WORDS[at : at + 45]) for at in range(0, len(WORDS), 45))
RUSSIAN = "Просим расторгнуть договор аренды"


def read(data):
    [email] = read_upload("a.eml", data, options=ORIGINALS)
    return email


def labelled(data, charset):
    return HEAD + b"Content-Type: text/plain; charset=%b\n\n%b" % (charset.encode(), data)


def with_part(part, body=b"\nHi"):
    return HEAD + multipart(b"mixed", body, part)


FOUND = {
    "padded soft break": HEAD + b"Content-Transfer-Encoding: quoted-printable\n\nzebra= \t\nfish",
    "lost label": HEAD + b"\n" + b"word " * 14 + b"zebra=\nfish",
    "bare base64": HEAD + b"\n" + base64.encodebytes(WORDS),
    "unwrapped base64": HEAD + b"\nSee:\n" + base64.b64encode(zipped({"a.txt": WORDS})),
    "one line of base64": HEAD + b"\n" + base64.encodebytes(b"the zebrafish deal"),
    "quoted base64": HEAD + b"\nSee:\n> " + base64.encodebytes(WORDS).replace(b"\n", b"\n> "),
    "begin-base64": HEAD + b"\nbegin-base64 644 a.txt\n" + base64.encodebytes(WORDS) + b"====\n",
    "quoted uuencode": HEAD + (b"\nbegin 644 a.txt\n" + UU + b"`\nend").replace(b"\n", b"\n> "),
    "junk first": b"+OK 812 octets\n" + HEAD + b"MIME-Version: 1.0\n" + encoded(WORDS),
    "preamble": with_part(b"\nHo").replace(b"\n\n--b", b"\n\nIn MIME format: zebrafish\n--b", 1),
    "called a signature": with_part(b"Content-Type: application/pgp-signature\n\nzebrafish"),
    "inside a signature": with_part(
        encoded(
            signed(b"Content-Type: text/plain\n\nzebrafish"), b"Content-Type: a/b; name=s.p7s\n"
        )
    ),
    "AppleSingle": with_part(
        encoded(
            b"\0\5\x16\0" + bytes(20) + struct.pack(">H3I", 1, 1, 38, 9) + b"zebrafish",
            b"Content-Type: application/applefile\n",
        )
    ),
    "sent for another": HEAD + b"Sender: zebrafish@example.com\nReply-To: a@example.com\n\nHi",
    "Eudora's HTML": HEAD + b"\n<x-html><p>zebra<b>fish</b></p></x-html>",
}
STUBS = [
    b'Attachment Converted: "c:\\eudora\\attach\\terms.doc"',
    b"An HTML attachment was scrubbed...\nURL: <http://lists.example/1.html>",
    b"[Non-text portions of this message have been removed]",
    b"[The attachment terms.doc has been manually removed]",
    b'[attachment "terms.doc" deleted by Al Bo/Firm]',
    b"This message has been archived. View the original item",
    b"=== message truncated ===",
    b"Diese Nachricht wurde archiviert. Originalelement anzeigen",
    "Ce message a été archivé.".encode(),
    "Это сообщение помещено в архив.".encode(),
    "このメッセージはアーカイブされています。".encode(),
    '[Anhang "Vertrag.doc" gelöscht von Al Bo/Firm]'.encode(),
    "La pièce jointe contrat.doc a été supprimée.".encode(),
    b"Viesti arkistoitu <http://ev.example/EnterpriseVault/ViewMessage.asp?VaultId=1&SavesetId=2>",
    b"URL: <http://lists.example/pipermail/desk/attachments/20010515/0a1b2c3d/attachment.doc>",
    b"This message has not been downloaded from the server.",
    b"begin 644 a.txt\n" + UU,
    UU,
    b"=ybegin line=128 size=9 name=a.txt",
]
PARTS = [
    b"Content-Type: image/gif; name=a.gif\n\nAttachment D:\\a.gif not found!",
    b"Content-Type: a/b; name=a.xls\n\nThe file could not be exported.",
    b'Content-Type: text/plain; name="Replaced Blocked File.txt"\n\nIt was removed.',
    b"Content-Type: a/b; name=a.docx.url\n\n[InternetShortcut]\nURL=https://vault.example/1",
    b"Content-Type: text/plain; name=a.txt\nX-Apple-Content-Length: 70\n\n",
    b"Content-Type: text/html\n\n<a href='http://ev.example/EnterpriseVault/download.asp?V=1'>a</a>",
    b"Content-Type: text/plain\nContent-Transfer-Encoding: x-gzip64\n\nH4sI",
    encoded(PNG, b"Content-Type: image/png\nContent-ID: <1>\nContent-Disposition: attachment\n"),
    encoded(PNG, b"Content-Type: image/png; name=page.png\nContent-ID: <1>\n"),
]
HEADERS = [b"X-MS-Has-Attach: yes", b"X-Mozilla-Status: 0401", b"Content-Length: 90000"]
HEADERS += [b"X-Outlook-Message-Class: IPM.ixos-archive", b"Content-Class: IPM.Note.EAS"]
ORDINARY = [
    b"Once this message has been archived, call. The attachment was removed from the deal.",
    b"> [Non-text portions of this message have been removed]",
    b"> <http://ev.example/EnterpriseVault/ViewMessage.asp?VaultId=1>",
    b"Diese Nachricht wurde archiviert, weil Anlagen fehlten. Der Anhang wurde nie entfernt.",
    "Très bien. Hasta mañana, Søren Ødegård y Åsa Nyström.".encode(),
    "请在星期五之前签署采石场的租赁合同".encode(),
    "請在星期五之前簽署採石場的租賃合約".encode(),
    "Prašome pasirašyti sutartį iki penktadienio, ačiū".encode(),
    b"(See attached file: terms.doc)\n << File: terms.doc >>",
    b"http://example.com/" + b"a" * 50 + b"?id=000034&Page=\nApproval",
    b"-----BEGIN PGP SIGNATURE-----\n\n" + base64.encodebytes(bytes(range(200))),
    b"\n".join([b"0123456789abcdef" * 4] * 3),
    "Þýðingarmikið: ääliö, «déjà», São João, ½ × ¾, ××××".encode(),
]


@pytest.mark.parametrize("kind", FOUND)
def test_encoded_and_misplaced_text_is_found(kind):
    email = read(FOUND[kind])
    assert (email.reason, email.sender, "zebrafish" in email.content) == (
        None,
        "a@example.com",
        True,
    )


def test_a_stub_or_an_unread_part_makes_the_email_partial():
    stubs = [HEAD + b"\nHi\n" + note + b"\n" for note in STUBS] + [*map(with_part, PARTS)]
    stubs += [HEAD + header + b"\n\nHi" for header in HEADERS]
    assert [data for data in stubs if read(data).status != "partial"] == []


@pytest.mark.parametrize("body", ORDINARY, ids=range(len(ORDINARY)))
def test_ordinary_text_stays_as_it_is(body):
    email = read(HEAD + b"\n" + body)
    assert (email.reason, email.content) == (None, body.decode().strip())


def test_a_picture_that_the_body_shows_is_inline_whatever_it_is_called():
    shown = with_part(PARTS[-2], b"Content-Type: text/html\n\nHi <img src=cid:1>")
    assert read(shown).status == "ok"


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("Kündigung überfällig", "utf-8", "iso-8859-1"),
        ("Kündigung überfällig", "cp1252", "utf-8"),
        (RUSSIAN, "utf-8", "koi8-r"),
        ("契約書", "iso2022_jp", "us-ascii"),
        ("契約ｶﾅ", "iso2022_jp_ext", "iso-2022-jp"),
        ("合同𠀀", "gb18030", "gb2312"),
        ("Příliš", "mac_latin2", "x-mac-latin2"),
    ],
)
def test_a_label_that_the_bytes_disprove_is_not_followed(text, codec, label):
    email = read(labelled(text.encode(codec), label))
    assert (email.status, email.text) == ("ok", text)


def test_text_that_was_encoded_twice_is_mended_and_a_raw_subject_follows_the_body():
    assert read(labelled("Grüße\nKÃ¼ndigung".encode(), "utf-8")).text == "Grüße\nKündigung"
    part = b"Content-Type: text/plain; charset=koi8-r\n\nHi"
    data = b"Subject: %b\n" % RUSSIAN.encode("koi8-r") + multipart(b"mixed", part)
    assert read(data).subject == RUSSIAN


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        (RUSSIAN, "cp1251", "us-ascii"),
        (RUSSIAN, "cp1251", "koi8-r"),
        (RUSSIAN, "koi8-r", "windows-1251"),
        ("Η σύμβαση λήγει", "cp1253", "iso-8859-1"),
        ("采石场租赁合同终止", "gbk", "utf-8"),
        ("金曜日までに署名してください", "cp932", "us-ascii"),
        ("Umowa może wygasnąć", "cp1250", "iso-8859-1"),
        ("Die Kündigung", "cp1252", "windows-1251"),
        ("Prašome pasirašyti sutartį iki penktadienio, ačiū", "cp1257", "us-ascii"),
        ("Lūdzu parakstīt šo līgumu un nosūtīt viņam", "cp1257", "iso-8859-1"),
        ("Kérjük, az előző szerződést először írja alá", "cp1250", "iso-8859-1"),
        ("请在星期五之前签署采石场的租赁合同", "gbk", "big5"),
        ("請在星期五之前簽署採石場的租賃合約", "big5", "gb2312"),
        ("The bid", "utf-16-le", "us-ascii"),
    ],
)
def test_wrong_letters_are_marked(text, codec, label):
    email = read(labelled(text.encode(codec) + b" and some plain words" * (codec < "u") * 9, label))
    assert "character set" in email.reason


def test_a_table_or_a_text_file_in_an_unnamed_encoding_is_marked(tmp_path):
    files = {"a.csv": f"id,text\n1,{RUSSIAN}\n2,Hi\n".encode("cp1251")}
    files |= {"b.dat": b"BEGBATES|TEXTPATH\nA1|1.txt\n", "1.txt": RUSSIAN.encode("cp1251")}
    write(tmp_path, files)
    assumed = list(read_emails([tmp_path]))
    assert ["--encoding" in (email.reason or "") for email in assumed] == [True, False, True]
    named = read_emails([tmp_path], ReadOptions(encoding="cp1251"))
    assert [(e.text, e.reason) for e in named] == [(RUSSIAN, None), ("Hi", None), (RUSSIAN, None)]


@pytest.mark.parametrize(
    ("header", "date"),
    [
        (b"Received: by b; 6 Mar 2019 01:00 +0000\nReceived: by a; 5 Mar 2019 09:15 +0100", 2019),
        (b"Date: soon\nDelivery-Date: 5 Mar 2019 09:15 +0100", 2019),
        (b"Date: 1 Jan 1970 00:00 +0000\nReceived: by a; 5 Mar 2019 09:15 +0100", 2019),
        (b"Date: Tue, 5 Mar 0102 09:15:00 +0100", 2002),
        (b"Date: Tue, 5 Mar 2019 09:15:00 CET", 2019),
        (b"Date: Tue, 5 Mar 2019 09:15:00 GMT+01:00", 2019),
    ],
)
def test_a_date_is_found_where_its_header_fails(header, date):
    assert read(HEAD + header + b"\n\nHi").date.isoformat() == f"{date}-03-05T09:15:00+01:00"


def test_an_exchange_sender_gets_the_address_from_another_header():
    data = b"From: Al Bo </O=FIRM/CN=ABO>\nReturn-Path: <al@example.com>\n\nHi"
    assert read(data).sender == "Al Bo <al@example.com>"


def test_a_mailbox_with_bare_separators_is_split_and_a_dated_one_dates_its_mail():
    bare = b"".join(
        b"From \n%b: 1\n%b\nHi\n\n" % (n, HEAD) for n in (b"MIME-Version", b"Lines") * 2
    )
    assert [email.text for email in read_upload("a.mbox", bare)] == ["Hi"] * 4
    [email] = read_upload("a.mbox", mbox(HEAD + b"\nHi"))
    assert email.date.isoformat() == "2001-05-15T09:30:00+00:00"


def test_a_journal_report_gives_way_to_its_message():
    envelope = "Sender: trader@example.com\nTo: desk@example.com\nRecipient: iq@law.example\n"
    inner = b"Content-Type: message/rfc822\n\n" + message("Bid", attached={"a.txt": b"Cap"})
    mime = HEAD + b"X-MS-Journal-Report:\n" + multipart(b"mixed", b"\n" + envelope.encode(), inner)
    attached = {"Bid": item("Bid", attached={"a.txt": b"Cap"})}
    outlook = msg(envelope, "Report", attached, {0x7D: "X-MS-Journal-Report:\r\n"}, From="x@y.z")
    for email in map(read, (mime, outlook)):
        assert (email.sender, email.to) == ("trader@example.com", ("desk@example.com",))
        assert (email.bcc, email.subject) == (("iq@law.example",), "Schedule")
        assert [file.text for file in email.attachments] == ["Cap"]


def test_apple_mail_is_read_with_the_files_that_it_keeps_apart(tmp_path):
    def part(name):
        return b"Content-Type: a/b; name=%b\nX-Apple-Content-Length: 9\n" % name + encoded(b"")

    inner = multipart(b"mixed", part(b"b.txt"), part(b"c.txt"), boundary=b"c")
    mail = HEAD + multipart(b"mixed", b"\nHi", part(b"a.txt"), inner)
    files = {f"Messages/{n}.partial.emlx": b"%d\n%b<plist/>" % (len(mail), mail) for n in (1, 2)}
    files |= {"Attachments/1/2/a.txt": b"one", "Attachments/1/3.1/other.eml": b"two"}
    write(
        tmp_path, files | {"Messages/1.3.2.emlxpart": base64.encodebytes(b"three"), "secret": b"x"}
    )
    (tmp_path / "Attachments/2/2").mkdir(parents=True)
    (tmp_path / "Attachments/2/2/a.txt").symlink_to(tmp_path / "secret")
    whole, lacking = read_emails([tmp_path], ORIGINALS)
    assert (whole.status, lacking.status) == ("ok", "partial")
    assert [file.text for file in read(whole.original).attachments] == ["one", "two", "three"]
    assert [file.text for file in lacking.attachments] == [""] * 3


CONTAINERS = {
    "a.olm": zipped({"Local/com.microsoft.__Messages/message_0.xml": "<emails/>"}),
    "message_0.xml": b"<emails><email><OPFMessageCopyBody>Hi</OPFMessageCopyBody></email></emails>",
    "backup": b"7z\xbc\xaf\x27\x1c" + bytes(50),
    "folder.bin": bytes(128) + b"\r\n" + message(),
    "a.pst": b"!BDN" + bytes(600),
    "locked.zip": bytes(LOCKED),
    "cut.zip": zipped({"1.eml": message()})[:-30],
    "cut.tgz": gzip.compress(bytes(257) + b"ustar" + bytes(900))[:-9],
    "large.rar": b"Rar!\x1a\x07" + bytes(3 * limits.MB),
}


def test_what_cannot_be_read_is_counted_and_keeps_its_bytes(tmp_path):
    damaged = {"cut.msg": msg()[:700], "junk.msg": bytes(range(200)), "#1.eml": b"\0\1"}
    files = CONTAINERS | damaged
    write(tmp_path, {f"loose/{name}": data for name, data in files.items()})
    write(tmp_path, {"packed.zip": zipped(files)})
    for source in ("loose", "packed.zip"):
        emails = list(read_emails([tmp_path / source], ORIGINALS))
        assert {e.original_name: e.original for e in emails} == files
        assert {(e.status, e.form) for e in emails} == {("unreadable", "file")}
        assert {e.original_name for e in emails if e.unlisted} == CONTAINERS.keys()
    assert not any(email.original for email in read_emails([tmp_path]))


def test_a_container_past_the_limit_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 2 * limits.MB)
    large = {"large.rar": CONTAINERS["large.rar"]}
    [path] = write(tmp_path, large)
    emails = [*read_emails([path], ORIGINALS), *read_upload(*large.popitem(), options=ORIGINALS)]
    assert [(email.unlisted, email.original) for email in emails] == [(True, None)] * 2
