"""MIME messages: which parts are the body, and which are attachments."""

import re
from email.message import Message

from sources import limits
from sources.charsets import decode
from sources.content import REMOVED, Content
from sources.documents.html import html_text, page_source
from sources.documents.rtf import rtf_text
from sources.errors import UnreadableError
from sources.files.signatures import is_binary
from sources.headers import decode_base64, decode_words, header_fields, subject
from sources.messages.bodies import add_body, add_versions
from sources.messages.parts import Part

_BODIES = ("text/plain", "text/html", "text/rtf", "text/enriched", "text/richtext")
_MESSAGES = ("message/rfc822", "message/global", "message/partial", "message/news")
_NOTICE = re.compile(rb"MIME|multi-?part|mail reader|formatted", re.IGNORECASE)
# What Thunderbird leaves in the place of an attachment that was detached or deleted.
_DETACHED = "x-mozilla-altered"


def add_message(content: Content, data: bytes, charset: str | None = None) -> None:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data, charset = decode(data).encode(), "utf-8"
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    message = Part(memoryview(data.removeprefix(b"\xef\xbb\xbf").lstrip()))
    if not len(message):
        if b"\0" in data or not data.strip():
            raise UnreadableError("damaged" if data.strip() else "the message is empty")
        content.faults.append("it has no mail headers")
    _Walk(content, charset).message(message)


class _Walk:
    def __init__(self, content: Content, charset: str | None) -> None:
        self._content = content
        self._charset = charset

    def message(self, message: Part) -> None:
        content = self._content
        # An attached message's headers are part of the text.
        wants_all = content.depth or content.budget.options.headers
        headers: dict[str, list[str]] = {}
        for name, value in message.raw_items():
            if not wants_all and name.lower() != "subject":
                continue
            if not value.isascii():
                value = self._header_text(value, message)
            headers.setdefault(name.lower(), []).append(value)
        content.fields = header_fields(headers) if wants_all else {"subject": subject(headers)}
        content.check_depth()
        self._part(message, content.depth)

    def _part(self, part: Part, depth: int) -> None:
        content, kind = self._content, part.get_content_type()
        if kind == "multipart/encrypted":
            content.faults.append("encrypted")
        elif kind.startswith("multipart/"):
            self._multipart(part, depth + 1)
        elif kind.startswith("message/"):
            self._attached_message(part)
        elif self._is_body(part):
            add_body(content, self._body(part))
        elif _DETACHED in part:
            content.attach_unread(self._name(part), REMOVED)
        else:
            inline = "content-id" in part or part.get_content_disposition() == "inline"
            name, charset = self._name(part), part.get_content_charset()
            content.add_file(name, part.content(), kind, charset, inline)

    def _multipart(self, whole: Part, depth: int) -> None:
        content = self._content
        if depth > 2 * limits.NESTING:
            raise UnreadableError(f"its parts are nested past the limit of {2 * limits.NESTING}")
        parts = self._parts(whole)
        if whole.get_content_subtype() == "alternative":
            flat = []
            for part in parts:
                is_related = part.get_content_type() == "multipart/related"
                flat += self._parts(part) if is_related else [part]
            with content.guarded():
                add_versions(content, [self._body(part) for part in flat if self._is_body(part)])
            parts = [part for part in flat if not self._is_body(part)]
        for part in parts:
            content.check_time()
            with content.guarded():
                self._part(part, depth)

    def _parts(self, whole: Part) -> list[Part]:
        """Text outside the parts is added to the body."""
        content = self._content
        parts, outside = [], []
        with content.guarded():
            for section, data in whole.sections():
                if section == "part":
                    content.count_part()
                    parts.append(Part(data))
                    if whole.get_content_subtype() == "digest":
                        parts[-1].set_default_type("message/rfc822")
                else:
                    outside.append(bytes(data))
            if section == "part":
                content.faults.append("the message is cut short")
        if parts and len(outside[0]) < 500 and _NOTICE.search(outside[0]):
            del outside[0]
        text = decode(b"\n".join(outside), self._charset or whole.get_content_charset())
        if not parts and re.search(r"(?im)^content-transfer-encoding: *(base64|quoted-p)", text):
            content.faults.append("its parts cannot be told apart")
        add_body(content, text)
        return parts

    def _attached_message(self, part: Part) -> None:
        kind, data = part.get_content_type(), part.content()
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
            part.get_content_type() in _BODIES
            and part.get_content_disposition() != "attachment"
            and not self._name(part)
            and not _is_mislabelled(part)
        )

    def _body(self, part: Part) -> str:
        data, kind = part.content(), part.get_content_type()
        charset = (not part.is_encoded and self._charset) or part.get_content_charset()
        if kind == "text/rtf":
            return rtf_text(self._content, data)
        if kind == "text/html":
            return html_text(self._content, page_source(data, charset))
        text = decode(data, charset)
        if kind != "text/plain":
            return html_text(self._content, text.replace("<<", "&lt;"))
        # RFC 3676: these lines may be broken in the middle of a word.
        is_broken = "delsp=yes" in str(part["content-type"]).lower().replace('"', "")
        return re.sub(r"(?<!\n--) \r?\n(?:>+ ?)?", "", text) if is_broken else text

    def _name(self, part: Part) -> str:
        values = [
            v for n, v in part.raw_items() if n.lower() in ("content-type", "content-disposition")
        ]
        if not any("name" in value.lower() for value in values):
            return ""
        # The library turns 8-bit headers into replacement characters, so it is given text.
        plain = Message()
        for name, value in part.raw_items():
            plain[name] = self._header_text(value, part)
        return " ".join(decode_words(plain.get_filename("")).split())

    def _header_text(self, value: str, part: Part) -> str:
        """Raw 8-bit headers are UTF-8 by the standard, and in older mail match the body."""
        data = value.encode("ascii", "surrogateescape")
        text = decode(data, "utf-8")
        return decode(data, part.get_content_charset()) if "\ufffd" in text else text


def _is_mislabelled(part: Part) -> bool:
    """A part with no type counts as text, whatever it holds."""
    if part.encoding != "base64" or "16" in (part.get_content_charset() or ""):
        return False
    start = decode_base64(bytes(part.body[:2000]))
    return start.startswith(b"%PDF") or (b"\0" in start and is_binary(start))
