"""MIME messages: which parts are the body, and which are attachments."""

import re
from contextlib import suppress
from email.message import Message

from sources import limits
from sources.content import REMOVED, Content
from sources.documents.html import html_text, page_source, shows
from sources.documents.rtf import rtf_text
from sources.errors import UnreadableError
from sources.files.signatures import UTF16_MARKS, is_binary
from sources.messages import stubs
from sources.messages.bodies import add_body, add_versions, check_letters
from sources.messages.composing import FIELD_HEADER
from sources.messages.encoded import is_all_base64, without_quoted_printable
from sources.messages.journals import is_journal, unwrap_journal
from sources.messages.parts import WITH_PARAMETERS, Part
from sources.text.charsets import decode
from sources.text.garbled import GARBLED
from sources.text.headers import (
    decode_base64,
    decode_words,
    header_fields,
    header_notes,
    junk_before_headers,
    shown_people,
    subject,
)
from sources.text.words import words

_BODIES = ("text/plain", "text/html", "text/rtf", "text/enriched", "text/richtext")
_MESSAGES = ("message/rfc822", "message/global", "message/partial", "message/news")
# The words of "This is a multi-part message in MIME format" and its many versions.
_NOTICE = set(
    words(
        "this is a an multi part multipart message in mime format formatted encoded encapsulated "
        "the first should be readable text while remaining parts are likely unreadable without "
        "aware tools since your mail reader does not understand some or all of may legible if you "
        "see can it means that e email software client support supports messages signed s openpgp "
        "cryptographically rfc and 2440 3156 4880 2045 2046 multiple to read properly need capable "
        "compliant program use upgrade please reading re contains 1 0 with display cannot t doesn "
        "consider upgrading changing one understands how gnupg pgp has been attachments"
    )
)
_LONGEST_NOTICE = 500
_CHARSET = re.compile(rb"(?i)charset=[\"']?(?!us-ascii|utf-8)([\w-]{3,30})")


def add_message(content: Content, data: bytes, charset: str | None = None) -> None:
    """`charset` overrides what 8-bit parts declare, for a message that was already text."""
    if data.startswith(UTF16_MARKS):
        data, charset = decode(data).encode(), "utf-8"
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    message = Part(memoryview(data))
    if len(message.headers) < 2 and (junk := junk_before_headers(data)):
        content.add_note(decode(data[:junk]))
        message = Part(memoryview(data)[junk:])
    if not message.headers:
        if b"\0" in data or not data.strip():
            raise UnreadableError("damaged" if data.strip() else "the message is empty")
        content.faults.append("it has no mail headers")
    _MessageReader(content, charset).message(message)


class _MessageReader:
    def __init__(self, content: Content, charset: str | None) -> None:
        self._content = content
        self._charset = charset
        self._pages: list[str] = []

    def message(self, message: Part) -> None:
        content = self._content
        headers = message.headers
        if not message.has_ascii_head:
            headers = {
                name: [self._header_text(value, message) for value in values]
                for name, values in headers.items()
            }
        with content.guarded():
            content.check_depth()
            self._part(message, content.depth)
        # The people of an attached or wrapped message become text, so they are always needed.
        wants_all = content.depth or content.children or content.budget.options.headers
        content.fields = header_fields(headers) if wants_all else {"subject": subject(headers)}
        check_letters(content, f"{content.fields['subject']} {shown_people(headers)}")
        for label, text in header_notes(headers):
            content.add_note(text, label)
        content.faults += stubs.in_headers(message, headers, bool(content.children))
        for value in headers.get(FIELD_HEADER.lower(), ()):
            content.add_note(decode_words(value))
        if is_journal(headers):
            unwrap_journal(content)

    def _part(self, part: Part, depth: int, is_related: bool = False) -> None:
        content, kind = self._content, part.media_type
        if kind == "multipart/encrypted":
            content.faults.append("encrypted")
        elif stubs.is_detached(part):
            content.attach_unread(self._name(part), REMOVED)
        elif kind.startswith("multipart/"):
            self._multipart(part, depth + 1)
        elif kind.startswith("message/"):
            self._attached_message(part)
        elif self._is_body(part):
            add_body(content, self._body(part))
        else:
            name, charset = self._name(part), part.parameter("charset").lower() or None
            inline = self._is_inline(part, name, is_related)
            content.add_file(name, self._decoded(part), kind, charset, inline)

    def _is_inline(self, part: Part, name: str, is_related: bool) -> bool:
        """Whether the body shows it. Some programs give a Content-ID to every attachment."""
        id = part.header("content-id").strip("<> \t\r\n")
        if any(shows(page, id, part.header("content-location").strip()) for page in self._pages):
            return True
        if disposition := part.disposition:
            return disposition == "inline"
        return is_related or bool(id and not name)

    def _decoded(self, part: Part) -> bytes:
        encoding = part.encoding
        if encoding.startswith("x-") and "uue" not in encoding:
            self._content.faults.append("a part is in an encoding that is not supported")
        return part.content()

    def _multipart(self, whole: Part, depth: int) -> None:
        content = self._content
        if depth > 2 * limits.NESTING:
            raise UnreadableError(f"its parts are nested past the limit of {2 * limits.NESTING}")
        parts, subtype = self._parts(whole), whole.media_type.partition("/")[2]
        if subtype == "alternative":
            flat = []
            for part in parts:
                is_related = part.media_type == "multipart/related"
                flat += self._parts(part) if is_related else [part]
            with content.guarded():
                add_versions(content, [self._body(part) for part in flat if self._is_body(part)])
            parts = [part for part in flat if not self._is_body(part)]
        for part in parts:
            content.check_time()
            with content.guarded():
                self._part(part, depth, subtype in ("related", "alternative"))

    def _parts(self, whole: Part) -> list[Part]:
        """The parts of a multipart. Any text that stands outside them is added to the body."""
        content = self._content
        parts, outside = [], []
        default_type = "message/rfc822" if whole.media_type == "multipart/digest" else "text/plain"
        with content.guarded():
            for section, data in whole.sections():
                if section == "part":
                    content.count_part()
                    parts.append(Part(data, default_type))
                else:
                    outside.append(bytes(data))
            if section == "part":
                content.faults.append("the message is cut short")
        if (
            parts
            and len(outside[0]) < _LONGEST_NOTICE
            and _NOTICE.issuperset(words(decode(outside[0])))
        ):
            del outside[0]
        text = decode(b"\n".join(outside), self._charset or whole.parameter("charset"))
        if not parts and re.search(r"(?im)^content-transfer-encoding: *(base64|quoted-p)", text):
            content.faults.append("its parts cannot be told apart")
        if text.strip():
            add_body(content, self._page(text) if "<x-html>" in text[:100] else text)
        return parts

    def _attached_message(self, part: Part) -> None:
        kind, data = part.media_type, part.content()
        inner = self._content.inner()
        with inner.guarded():
            if kind in ("message/partial", "message/external-body"):
                inner.faults.append("the rest is in another message or on a server")
            if kind in _MESSAGES:
                self._content.budget.unpack(len(data))
                add_message(inner, data, None if part.is_encoded else self._charset)
            else:
                inner.add_text(decode(data))
        self._content.attach(self._name(part) or "message.eml", inner, kind, data)

    def _is_body(self, part: Part) -> bool:
        return (
            part.media_type in _BODIES
            and part.disposition != "attachment"
            and not self._name(part)
            and not _is_mislabelled(part)
            and not stubs.is_detached(part)
        )

    def _body(self, part: Part) -> str:
        data, kind = self._decoded(part), part.media_type
        charset = (not part.is_encoded and self._charset) or part.parameter("charset")
        if data.count(0) > 2 and is_binary(data) and not re.search("16|32|(?i:unicode)", charset):
            self._content.faults.append(GARBLED)
        if kind == "text/rtf" or data.startswith(b"{\\rtf1"):
            return rtf_text(self._content, data)
        if kind == "text/html":
            data = decode_base64(data) if is_all_base64(data) else data
            html = page_source(data, None if charset.lower() == "us-ascii" else charset)
            return self._page(html if part.is_encoded else without_quoted_printable(html, charset))
        text = decode(data, charset)
        if text.startswith("<x-html>"):
            # Eudora stores the body that it chose between tags of its own.
            return self._page(text)
        if kind != "text/plain":
            return html_text(self._content, text.replace("<<", "&lt;"))
        if not part.is_encoded:
            text = without_quoted_printable(text, charset)
        # RFC 3676: these lines may be broken in the middle of a word.
        is_broken = "delsp=yes" in part.header("content-type").lower().replace('"', "")
        return re.sub(r"(?<!\n--) \r?\n(?:>+ ?)?", "", text) if is_broken else text

    def _page(self, html: str) -> str:
        self._pages.append(html)
        return html_text(self._content, html)

    def _name(self, part: Part) -> str:
        if not part.may_have_name:
            return ""
        # The library turns 8-bit headers into replacement characters, so it is given text.
        plain = Message()
        for name in WITH_PARAMETERS:
            plain[name] = self._header_text(part.header(name), part)
        return " ".join(decode_words(plain.get_filename("")).split())

    def _header_text(self, value: str, part: Part) -> str:
        """Raw 8-bit headers are UTF-8 by the standard, and in older mail match the body."""
        data = value.encode("ascii", "surrogateescape")
        with suppress(UnicodeDecodeError):
            return data.decode()
        inside = _CHARSET.search(part.body, 0, 65536)
        return decode(data, part.parameter("charset") or (inside[1].decode() if inside else None))


def _is_mislabelled(part: Part) -> bool:
    """Whether a part that is called text, or has no type at all, really holds a file."""
    if part.encoding != "base64" or "16" in part.parameter("charset"):
        return False
    start = decode_base64(bytes(part.body[:2000]))
    return start.startswith(b"%PDF") or (b"\0" in start and is_binary(start))
