"""Outlook items. PST, .msg and winmail.dat store the same numbered properties ([MS-OXPROPS])."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.parser import HeaderParser
from typing import Any

from sources.charsets import decode
from sources.content import Content
from sources.documents.html import html_text
from sources.documents.rtf import rtf_text
from sources.errors import UnreadableError
from sources.headers import header_fields, message_ids, person
from sources.messages.bodies import add_versions

UNICODE, ANSI, BINARY, OBJECT = 0x1F, 0x1E, 0x102, 0x0D

CLASS, SUBJECT, SENT, RECEIVED, TRANSPORT_HEADERS = 0x001A, 0x0037, 0x0039, 0x0E06, 0x007D
BODY, RTF, HTML = 0x1000, 0x1009, 0x1013
MESSAGE_ID, REFERENCES, IN_REPLY_TO = 0x1035, 0x1039, 0x1042
INTERNET_CODE_PAGE, CODE_PAGE = 0x3FDE, 0x3FFD
NAME, ADDRESS, SMTP_ADDRESS, RECIPIENT_KIND = 0x3001, 0x3003, 0x39FE, 0x0C15
DATA, SHORT_NAME, LONG_NAME, MEDIA_TYPE, CONTENT_ID = 0x3701, 0x3704, 0x3707, 0x370E, 0x3712

# Name, Internet address and Exchange address: of the author, then of whoever sent it for them.
_SENDERS = ((0x0042, 0x5D02, 0x0065), (0x0C1A, 0x5D01, 0x0C1F))
_RECIPIENTS = {"to": (1, 0x0E04), "cc": (2, 0x0E03), "bcc": (3, 0x0E02)}
_CHARSETS = {932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 20866: "koi8-r"}
_CHARSETS |= {21866: "koi8-u", 50220: "iso-2022-jp", 51932: "euc-jp", 51949: "euc-kr"}
_CHARSETS |= {54936: "gb18030", 65001: "utf-8"}
_CHARSETS |= {28590 + part: f"iso-8859-{part}" for part in range(1, 16)}
# Outlook makes the plain body from the RTF, which is slow to read. Only a short one may be a stub.
_STUB_CHARACTERS = 500


class Properties(dict[int, tuple[int, bytes]]):
    """Each property's type and bytes."""

    def data(self, number: int) -> bytes:
        return self.get(number, (0, b""))[1]

    def integer(self, number: int) -> int:
        return int.from_bytes(self.data(number)[:8], "little")

    def text(self, number: int, charset: str | None) -> str:
        kind, data = self.get(number, (UNICODE, b""))
        text = data.decode("utf-16-le", "replace") if kind == UNICODE else decode(data, charset)
        return text.rstrip("\0")

    def charset(self, *numbers: int) -> str | None:
        page = next(filter(None, map(self.integer, numbers)), 0)
        return _CHARSETS.get(page, f"windows-{page}")


@dataclass(slots=True)
class Item:
    properties: Properties = field(default_factory=Properties)
    recipients: list[Properties] = field(default_factory=list)
    attachments: list[tuple[Properties, "Item | None"]] = field(default_factory=list)
    """Each with its message, if it is one."""


def add_item(content: Content, item: Item) -> None:
    own = item.properties
    charset = own.charset(CODE_PAGE, INTERNET_CODE_PAGE)
    # 8-bit properties are never UTF-8 merely because the message travelled as UTF-8.
    charset = None if charset == "utf-8" else charset
    with content.guarded():
        content.fields = _fields(item, charset)
    content.check_depth()
    versions = [own.text(BODY, charset)]
    with content.guarded():
        if own.data(HTML):
            versions.append(html_text(content, own.text(HTML, own.charset(INTERNET_CODE_PAGE))))
        elif own.data(RTF) and len(versions[0]) < _STUB_CHARACTERS:
            versions.append(rtf_text(content, own.data(RTF), compressed=True))
    if own.text(CLASS, charset).startswith(("IPM.Contact", "IPM.DistList")):
        details = (number for number in own if 0x3A00 <= number < 0x3B00 or number >= 0x8000)
        versions += [own.text(n, charset) for n in details if own[n][0] in (UNICODE, ANSI)]
    add_versions(content, versions)
    for attachment, message in item.attachments:
        content.check_time()
        with content.guarded():
            _attach(content, attachment, message, charset)


def _attach(content: Content, own: Properties, message: Item | None, charset: str | None) -> None:
    names = (own.text(number, charset) for number in (LONG_NAME, SHORT_NAME, NAME))
    name = next(filter(None, names), "")
    if message is None and DATA in own:
        media_type = own.text(MEDIA_TYPE, charset).lower() or "application/octet-stream"
        content.add_file(name, own.data(DATA), media_type, inline=CONTENT_ID in own)
        return
    inner = content.inner()
    with inner.guarded():
        if message is None:
            raise UnreadableError("a link or an embedded object, with no file to read")
        add_item(inner, message)
    content.attach(name, inner, "application/vnd.ms-outlook", None)


def _fields(item: Item, charset: str | None) -> dict[str, Any]:
    """The properties, since many items never had headers. Those headers fill what is missing."""
    own = item.properties
    headers: dict[str, list[str]] = {}
    transport = own.text(TRANSPORT_HEADERS, charset)
    transport = transport.removeprefix("Microsoft Mail Internet Headers Version 2.0").lstrip()
    for name, value in HeaderParser().parsestr(transport).raw_items():
        headers.setdefault(name.lower(), []).append(value)
    sent = header_fields(headers)

    def named(source: Properties, name: int, internet: int, other: int) -> str:
        address = source.text(internet, charset) or source.text(other, charset)
        return person(source.text(name, charset), address)

    subject = own.text(SUBJECT, charset)
    fields: dict[str, Any] = {
        # In a PST, two leading characters may give the length of a prefix such as "RE: ".
        "subject": subject[2:] if subject.startswith("\x01") else subject,
        "sender": next(filter(None, (named(own, *numbers) for numbers in _SENDERS)), ""),
        "message_id": own.text(MESSAGE_ID, charset),
        "references": message_ids(own.text(REFERENCES, charset) + own.text(IN_REPLY_TO, charset)),
    }
    if "@" not in fields["sender"] and "@" in sent["sender"]:
        del fields["sender"]
    for name, (kind, shown) in _RECIPIENTS.items():
        listed = [row for row in item.recipients if (row.integer(RECIPIENT_KIND) & 3 or 1) == kind]
        people = [named(row, NAME, SMTP_ADDRESS, ADDRESS) for row in listed]
        if not people and not sent[name]:
            people = [name.strip() for name in own.text(shown, charset).split(";")]
        if not all("@" in each for each in people):
            people += sent[name]
        fields[name] = tuple(dict.fromkeys(filter(None, people)))
    ticks = own.integer(SENT) or own.integer(RECEIVED)
    # Outlook writes the year 4501 for no date.
    if 0 < ticks < 1 << 59 and not sent["date"]:
        date = datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=ticks // 10_000_000)
        fields |= {"date": date, "raw_date": date.isoformat()}
    return sent | {name: value for name, value in fields.items() if value}
