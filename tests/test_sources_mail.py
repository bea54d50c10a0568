"""Messages, their attachments, and the limits on both."""

import base64
import gzip
import json
import re
import sys
import tracemalloc
from email import message_from_bytes

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sources import limits
from sources.options import ReadOptions
from sources.reader import looks_like_mime, read_upload
from tests.mail_samples import PNG, docx, mbox, message, pdf, tnef, xlsx, zipped

HEAD = b"From: a@example.com\nSubject: Bids\n"
HTML = HEAD + b"Content-Type: text/html\n\n"


def read(data, **options):
    [email] = read_upload("a.eml", data, options=ReadOptions(**options))
    return email


def multipart(kind, *parts, boundary=b"b"):
    head = b"Content-Type: multipart/%b; boundary=%b\n\n" % (kind, boundary)
    return head + b"".join(b"--%b\n%b\n" % (boundary, p) for p in parts) + b"--%b--\n" % boundary


def encoded(data, headers=b""):
    return headers + b"Content-Transfer-Encoding: base64\n\n" + base64.encodebytes(data)


def signed(content):
    """The outline of PKCS #7 signed data, with its content in two chunks."""
    chunks = b"".join(b"\x04%c%b" % (len(c), c) for c in (content[:20], content[20:]))
    oid = bytes.fromhex("06092a864886f70d0107")
    return b"\x30\x80%b\x02\xa0\x80\x30\x80%b\x01\xa0\x80\x24\x80%b\0\0" % (oid, oid, chunks)


HIDDEN = {
    "undeclared 8-bit": HEAD + b"\nthe caf\xe9 bid",
    "called ascii": HEAD + "Content-Type: text/plain; charset=us-ascii\n\nthe café bid".encode(),
    "saved as UTF-16": (HEAD.decode() + "\nthe café bid").encode("utf-16"),
    "old Mac lines": (HEAD + "\nthe café bid".encode()).replace(b"\n", b"\r"),
    "no blank line": HEAD + "the café bid".encode(),
    "header that lost its indent": HEAD + b"To: a,\nb\n" + encoded("the café bid".encode()),
    "padding on every line": HEAD + encoded(b"the ") + base64.encodebytes("café bid".encode()),
    "list footer": HEAD + encoded(b"Hello") + "the café bid\n".encode(),
    "stub plain part": HEAD
    + multipart(
        b"alternative",
        b"\nSee HTML",
        multipart(
            b"related", b"Content-Type: text/html\n\nthe caf&eacute; <b>b</b>id", boundary=b"c"
        ),
    ),
    "plain part that differs": HEAD
    + multipart(b"alternative", "\nthe café bid".encode(), b"Content-Type: text/html\n\nHello"),
    "after the last boundary": HEAD + multipart(b"mixed", b"\nHi") + "the café bid".encode(),
    "RTF body": HEAD + b"Content-Type: text/rtf\n\n{\\rtf1\\ansi the caf\\'e9 bid}",
    "encoded attached message": HEAD
    + multipart(b"mixed", encoded(message("the café bid"), b"Content-Type: message/rfc822\n")),
    "part with no type": HEAD + multipart(b"mixed", encoded(zipped({"a.txt": "the café bid"}))),
    "uuencoded": HEAD + b"\nHi\nbegin 644 a.txt\n-=&AE(&-A9L.I(&)I9```\n`\nend\n",
    "UTF-7": HEAD + b"Content-Type: text/plain; charset=unicode-1-1-utf-7\n\nthe caf+AOk- bid",
    "DOS": HEAD + b"Content-Type: text/plain; charset=IBM850\n\nthe caf\x82 bid",
    "called UTF-16": HEAD + b"Content-Type: text/plain; charset=utf-16\n\nthe caf\xe9 bid",
    "charset in the page": HTML + b"<meta charset=macintosh>the caf\x8e bid",
    "self-closed title": HTML + b"<head><title/></head>the caf&eacute; bid",
    "open style": HTML + b"<style>the caf&eacute; bid",
    "soft hyphen": HTML + b"the ca&shy;f&eacute; b&#8203;id",
    "flowed": HEAD + b"Content-Type: text/plain; format=flowed; delsp=yes\n\nthe ca \nf\xe9 bid",
    "space before a colon": "From : a@example.com\nSubject : Bids\n\nthe café bid".encode(),
    "invitation": HEAD
    + multipart(b"mixed", b"Content-Type: text/calendar\n\nBEGIN:VCALENDAR\nX:the c\n af\xe9 bid"),
    "quoted-printable attached message": HEAD
    + multipart(
        b"mixed",
        b"Content-Type: message/rfc822\nContent-Transfer-Encoding: quoted-printable\n\n"
        b"Subject: Old\n\nthe ca=\nf=E9 bid",
    ),
    "comment on the encoding": HEAD + encoded("the café bid".encode()).replace(b"64", b"64 (x)", 1),
    "no semicolon": HEAD + multipart(b"mixed", encoded("the café bid".encode())).replace(b";", b""),
    "digest": HEAD + multipart(b"digest", b"\n" + HEAD + encoded("the café bid".encode())),
    "one boundary for two levels": HEAD
    + multipart(b"mixed", multipart(b"mixed", b"\nHi"), encoded("the café bid".encode())),
    "bounce with undecoded parts": HEAD
    + b"\nReturned:\n--x\n"
    + encoded("the café bid ".encode() * 9, b"Content-Type: text/plain\n"),
    "signed": HEAD
    + encoded(
        signed("Content-Type: text/plain\n\nthe café bid".encode()),
        b"Content-Type: application/pkcs7-mime\n",
    ),
}
FILES = {
    "a.txt": b"the bid",
    "a.html": b"<p>the <i>b</i>id</p><script>x</script>",
    "a.rtf": b"{\\rtf1 the bid}",
    "footnote.rtf": b"{\\rtf1 See{\\footnote the bid}}",
    "text-box.rtf": b"{\\rtf1{\\shp{\\*\\shpinst{\\sp{\\sn x}}{\\shptxt the bid}}}}",
    "letterhead.pdf": pdf("the bid " * 50, picture=100),
    "recognised.pdf": pdf("the bid " * 50, picture=790),
    "a.pdf": pdf("the bid"),
    "wrong-name.jpg": pdf("the bid"),
    "a.docx": docx("<w:tbl><w:p><w:t>the b</w:t><w:t>id</w:t></w:p></w:tbl>"),
    "a.pptx": zipped(
        {"[Content_Types].xml": "", "ppt/notesSlides/notesSlide1.xml": "<a:t>the bid</a:t>"}
    ),
    "chart.pptx": zipped({"[Content_Types].xml": "", "ppt/charts/chart1.xml": "<v>the bid</v>"}),
    "a.xlsx": xlsx(Empty=[], Second=[[1, "the bid"]]),
    "a.zip": zipped({"b.zip": zipped({"c.eml": message(attached={"d.txt": b"the bid"})})}),
    "a.txt.gz": gzip.compress(b"the bid"),
    "a.mbox": mbox(message(), message(attached={"d.txt": b"the bid"})),
    "winmail.dat": tnef(b"the bid", {}),
    "files/winmail.dat": tnef(b"", {"a.zip": zipped({"a.txt": "the bid"})}),
}
PICTURED = {"[Content_Types].xml": "", "word/document.xml": f"<w:t>{'word ' * 900}</w:t>"}
LOCKED = bytearray(zipped({"a.txt": "x"}))
LOCKED[LOCKED.index(b"PK\x01\x02") + 8] |= 1


@pytest.mark.parametrize("kind", HIDDEN)
def test_text_is_found_wherever_it_is(kind):
    email = read(HIDDEN[kind])
    assert (email.status, email.subject, email.sender) == ("ok", "Bids", "a@example.com")
    assert "the café bid" in email.content


@pytest.mark.parametrize("name", FILES)
def test_attachments_are_read(name):
    email = read(message(attached={name: FILES[name]}))
    assert email.status == "ok"
    assert "the bid" in email.content


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.pdf", pdf(""), "scanned"),
        ("a.pdf", pdf("word " * 90, picture=500), "picture"),
        ("a.rtf", b"{\\rtf1 See{\\pict " + (b"f" * 128 + b"\n") * 2000 + b"}}", "picture"),
        ("a.rtf", b"{\\rtf1 See{\\object{\\*\\objdata d0cf}}}", "embedded"),
        ("a.htm", b"See<img src='data:image/png;base64,%b'>" % (b"A" * 200_000), "picture"),
        ("image001.png", PNG[:16] + (900).to_bytes(4) * 2, "picture"),
        ("a.doc", b"", "taken out"),
        ("a.hqx", b"(This file must be converted with BinHex 4.0)\n:$f*T", "BinHex"),
        ("a.png", PNG, "scanned"),
        ("a.docx", zipped({**PICTURED, "word/media/1.png": PNG * 1000}), "scanned"),
        ("a.pdf", b"%PDF-1.4 cut", "damaged"),
        ("a.docx", FILES["a.docx"][:-40], "damaged"),
        ("a.zip", bytes(LOCKED), "encrypted"),
        ("a.bin", bytes(range(256)), "unsupported"),
        ("winmail.dat", tnef(b"", {"a.txt": b"x" * 50})[:-20], "cut short"),
        ("a.asc", b"-----BEGIN PGP MESSAGE-----\nxx\n-----END PGP MESSAGE-----", "encrypted"),
    ],
    ids=range(16),
)
def test_what_cannot_be_read_is_marked_and_the_rest_is_kept(name, data, reason):
    email = read(message("Body", attached={name: data, "last.txt": b"the bid"}))
    assert email.status == "partial"
    assert reason in email.reason
    assert email.text == "Body"
    assert email.attachments[-1].text == "the bid"


def test_logos_and_signatures_are_harmless_but_screenshots_are_not():
    def with_picture(body, picture):
        logo = encoded(picture, b"Content-Type: image/png\nContent-ID: <1>\n")
        signature = encoded(b"\x30\0\0", b"Content-Type: application/pkcs7-signature\n")
        return read(HEAD + multipart(b"mixed", body, logo, signature)).status

    assert with_picture(b"\nHello", PNG) == "ok"
    assert with_picture(b"\nHello", PNG * 1000) == "partial"
    assert with_picture(b"\n", PNG) == "partial"


def test_an_address_in_html_is_no_tag_and_a_page_of_pictures_is_marked():
    assert read(HTML + b"Al <counsel@example.org> wrote").text == "Al <counsel@example.org> wrote"
    assert read(HTML + b"<img src=offer.png>").reason == "the body is only a picture"


def test_an_attachment_that_thunderbird_detached_is_marked():
    stub = b"Content-Type: text/x-moz-deleted; name=a.doc\nX-Mozilla-Altered: AttachmentDeleted\n"
    assert "taken out" in read(HEAD + multipart(b"mixed", b"\nHi", stub + b"\nDeleted")).reason


@given(
    st.lists(st.text(st.sampled_from("ab-\n "), max_size=12), min_size=1, max_size=4),
    st.booleans(),
)
def test_parts_match_the_standard_library(bodies, crlf):
    file = b"Content-Disposition: attachment\n\n"
    data = HEAD + multipart(b"mixed", *(file + body.encode() for body in bodies), boundary=b"-x")
    data = data.replace(b"\n", b"\r\n") if crlf else data
    theirs = [part.get_payload(decode=True) for part in message_from_bytes(data).get_payload()]
    assert [file.original for file in read(data, originals=True).attachments] == theirs


def test_a_large_attachment_takes_little_more_memory_than_itself():
    data = message(attached={"a.png": PNG * 20_000})
    read(message(attached={"a.png": PNG}))
    tracemalloc.start()
    read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.5 * len(data)


def test_a_message_cut_short_is_partial():
    email = read(message("Body", attached={"a.txt": b"x" * 999})[:-300])
    assert (email.status, email.reason, email.text) == (
        "partial",
        "the message is cut short",
        "Body",
    )


@pytest.mark.parametrize(
    ("header", "people"),
    [
        ("a@x.com, b@x.com;c@x.com", ["a@x.com", "b@x.com", "c@x.com"]),
        (
            '"Lay, Ken" <k@x.com>, Law, Al <l@x.com>',
            ['"Lay, Ken" <k@x.com>', '"Law, Al" <l@x.com>'],
        ),
        ("Lay, Ken; Law, Al", ["Lay, Ken", "Law, Al"]),
        ("Lay, Ken </O=ENRON/CN=KLAY>, a@x.com", ['"Lay, Ken" </O=ENRON/CN=KLAY>', "a@x.com"]),
        ('"Open quote <a@x.com>, b@x.com', ['"Open quote <a@x.com>', "b@x.com"]),
        ("=?utf-8?q?M=C3=BCller=2C_A?= <m@x.com>", ["Müller, A <m@x.com>"]),
    ],
)
def test_nobody_is_lost_from_an_address_list(header, people):
    assert read(HEAD + f"To: {header}\n\nHi".encode()).to == tuple(people)


def test_threads_originals_and_the_people_of_an_attached_message():
    inner = b"Content-Type: message/rfc822\n\n" + message("Advice", Cc="counsel@example.org")
    file = encoded(b"\xff\0data", "Content-Type: a/b; name=Prüfung.bin\n".encode())
    data = HEAD + b"References: <1@x>\nIn-Reply-To: <2@x>\n" + multipart(b"mixed", inner, file)
    email = read(data, originals=True)
    attached, binary = email.attachments
    assert (email.original, email.references) == (data, ("<1@x>", "<2@x>"))
    assert "counsel@example.org" in attached.text
    assert message_from_bytes(attached.original).get_payload() == "Advice\n"
    assert (binary.name, binary.original) == ("Prüfung.bin", b"\xff\0data")
    assert read(data).original is None


def test_raw_mime_is_told_from_pasted_mail():
    assert looks_like_mime(message().decode())
    assert not looks_like_mime("From: Ken\nSent: Monday\nTo: Al\nSubject: Bids\n\nHello")
    assert not looks_like_mime("Received: your note of Monday.\nThanks")


@given(st.sampled_from(list(HIDDEN.values())), st.integers(0, 400), st.binary(max_size=8))
def test_any_damage_still_gives_one_record_of_valid_text(data, place, junk):
    email = read(data[:place] + junk + data[place + 3 :])
    assert (email.status == "ok") == (email.reason is None)
    assert "".join([email.content, email.subject, email.sender, *email.to]).encode() is not None


def nested(wrap, times, data=b"x"):
    for number in range(times):
        data = wrap(data, number)
    return data


def bombs():
    zeros = gzip.compress(bytes(1 << 24))
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    corners = '<row r="1"><c r="A1"><v>1</v></c></row><row><c r="XFD1048576"><v>1</v></c></row>'
    files = {
        "a.gz": zeros * 100,
        "deep.zip": nested(lambda data, _: zipped({"a.zip": data}), 40),
        "wide.zip": nested(lambda data, _: zipped({f"{n}.zip": data for n in range(20)}), 4),
        "a.docx": docx("<w:t>&e9;</w:t>", f'<!DOCTYPE d [<!ENTITY e0 "x">{entities}]>'),
        "a.xlsx": xlsx(Sheet=corners * 2000),
        "a.txt": b"word " * 4_100_000,
    }
    yield from ((f"{name}.eml", message(attached={name: data})) for name, data in files.items())
    yield "deep.eml", HEAD + b"Content-Type: message/rfc822\n\n" * 5000
    yield "mixed.eml", HEAD + nested(lambda d, n: multipart(b"mixed", d, boundary=b"%d" % n), 999)
    yield "parts.eml", HEAD + multipart(b"mixed", *[b"\nx"] * 300_000)
    yield "a.mbox.gz", gzip.compress(mbox(HEAD)) + zeros * 100
    yield "deep.zip", files["deep.zip"]


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_bombs_are_marked_within_a_cap_on_memory_and_time(mailsift, tmp_path):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    for name, data in bombs():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "type.eml").write_bytes(
        HEAD + b'Content-Type: text/plain; a="' + b";" * 999_999 + b"\n\nbid"
    )
    done = mailsift("read", tmp_path, preexec_fn=cap)
    assert done.returncode == 0
    records = {e["id"].split("/")[1]: e for e in map(json.loads, done.stdout.splitlines())}
    assert records.pop("type.eml")["text"] == "bid"
    assert len(records) == 12
    for name, record in records.items():
        assert re.search("limit|times its size|nested|damaged", record["reason"] or ""), name


def test_a_document_that_hangs_its_library_costs_only_itself(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(limits, "DOCUMENT_SECONDS", 1)
        email = read(message("Body", attached={"a.html": b"<div>" * 400_000}))
    assert (email.status, email.text) == ("partial", "Body")
    assert "1 seconds" in email.reason
    assert read(message(attached={"a.html": b"<p>bid</p>" * 9000})).content.count("bid") == 9000


@pytest.mark.parametrize("kind", ["signed", "encoded attached message", "no blank line"])
def test_leaving_out_headers_changes_nothing_that_is_scored(kind):
    lean, whole = read(HIDDEN[kind], headers=False), read(HIDDEN[kind])
    assert (lean.subject, lean.content, lean.status) == (whole.subject, whole.content, "ok")
