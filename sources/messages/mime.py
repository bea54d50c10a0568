"""MIME messages. The standard library finds the parts, under the policy that raises least."""

import binascii
import re
from contextlib import suppress
from email.errors import CloseBoundaryNotFoundDefect
from email.message import Message
from email.parser import FeedParser

from sources import limits
from sources.charsets import decode
from sources.documents.kinds import is_binary
from sources.documents.markup import html_text, rtf_text
from sources.errors import UnreadableError
from sources.files.origin import Origin
from sources.headers import decode_base64, decode_words, header_fields, subject
from sources.messages.attachments import attach_file
from sources.messages.drafts import Budget, Draft
from sources.options import ReadOptions
from sources.record import Email

_USUAL = re.compile(r"(?i)(content-[\w-]+|mime-version|message-id|x-[\w-]+):")
_HEADER = re.compile(r"[!-9;-~]+:|[ \t]|From ")
_HEAD_END = re.compile(rb"\n\r?\n")
_FIELD = re.compile(r"^([!-9;-~]+):[ \t]*(.*(?:\n[ \t].*)*)\n?", re.MULTILINE)
_PARAMETERS = 4096
_FEED = 65_536
_BOUNDARIES = 20 * limits.PARTS
_BODIES = ("text/plain", "text/html", "text/rtf", "text/enriched", "text/richtext")
_PREAMBLE = re.compile(r"MIME|multi-?part|mail reader|formatted", re.IGNORECASE)


def read_message(
    data: bytes, origin: Origin, options: ReadOptions, charset: str | None = None
) -> Email:
    """`charset` overrides what 8-bit parts declare, for a message that was already text."""
    draft = Draft(Budget(options))
    with draft.guarded():
        add_message(draft, data, charset)
    return draft.email(origin, data)


def add_message(draft: Draft, data: bytes, charset: str | None = None) -> None:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data, charset = decode(data).encode(), "utf-8"
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    message = _parse(draft, data.removeprefix(b"\xef\xbb\xbf").lstrip())
    if not message.keys():
        if b"\0" in data or not data.strip():
            raise UnreadableError("damaged" if data.strip() else "the message is empty")
        draft.faults.append("it has no mail headers")
    _Walk(charset).message(draft, message)


class _Part(Message):
    def set_raw(self, name: str, value: str) -> None:
        # The library's time to split parameters grows with the square of their length.
        is_overlong = len(value) > _PARAMETERS and name.lower().startswith("content-")
        super().set_raw(name, value[:_PARAMETERS] if is_overlong else value)


def _parse(draft: Draft, data: bytes) -> Message:
    """The library's parser goes line by line, so a body with no parts in it is kept from it."""
    end = _HEAD_END.search(data)
    head = _as_text(data[: end.start() + 1] if end else data)
    message = _Part()
    position = 0
    while field := _FIELD.match(head, position):
        message.set_raw(field[1], field[2].rstrip("\r"))
        position = field.end()
    body = memoryview(data)[end.end() if end else len(data) :]
    if position < len(head) or message.get_content_maintype() in ("multipart", "message"):
        if data.count(b"\n") <= limits.MESSAGE_LINES and data.count(b"\n--") <= _BOUNDARIES:
            whole_head = _mended(head) if 0 < position < len(head) and end else head
            with suppress(RecursionError):
                return _with_parts(f"{whole_head}\n" if end else head, body)
        draft.faults.append("its parts pass the limits on number and nesting")
    message.set_payload(head[position:] + _as_text(body))
    return message


def _with_parts(head: str, body: memoryview) -> Message:
    parser: FeedParser[Message] = FeedParser(_Part)
    parser.feed(head)
    # The parser keeps four bytes for each character that it is given at once.
    for start in range(0, len(body), _FEED):
        parser.feed(_as_text(body[start : start + _FEED]))
    return parser.close()


def _mended(head: str) -> str:
    """A wrapped line that lost its indent would end the headers and hide those after it."""
    lines = head.split("\n")
    last = max((number for number, line in enumerate(lines) if _USUAL.match(line)), default=0)
    return "\n".join(
        line if number > last or _HEADER.match(line) else f" {line}"
        for number, line in enumerate(lines)
    )


def _as_text(data: bytes | memoryview) -> str:
    return str(data, "ascii", "surrogateescape")


def _as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class _Walk:
    def __init__(self, charset: str | None) -> None:
        self._charset = charset

    def message(self, draft: Draft, message: Message) -> None:
        # An attached message's headers are part of the text.
        wants_all = draft.depth or draft.budget.options.headers
        headers: dict[str, list[str]] = {}
        for name, value in message.raw_items():
            if not wants_all and name.lower() != "subject":
                continue
            if not value.isascii():
                value = self._header_text(value, message)
            headers.setdefault(name.lower(), []).append(value)
        draft.fields = header_fields(headers) if wants_all else {"subject": subject(headers)}
        draft.check_depth()
        self._part(draft, message)

    def _part(self, draft: Draft, part: Message) -> None:
        kind = part.get_content_type()
        if kind == "multipart/encrypted":
            draft.faults.append("encrypted")
        elif kind.startswith("multipart/") and part.is_multipart():
            self._multipart(draft, part)
        elif kind.startswith("message/") and part.is_multipart():
            self._attached_message(draft, part)
        elif kind.startswith("multipart/"):
            self._unsplit(draft, part)
        elif self._is_body(part):
            draft.add_body(self._body(part))
        else:
            inline = "content-id" in part or part.get_content_disposition() == "inline"
            name, charset = self._name(part), part.get_content_charset()
            attach_file(draft, name, _content(part), kind, charset, inline)

    def _multipart(self, draft: Draft, whole: Message) -> None:
        if whole.preamble and not (len(whole.preamble) < 500 and _PREAMBLE.search(whole.preamble)):
            draft.add_body(decode(_as_bytes(whole.preamble)))
        parts = _parts(whole)
        if whole.get_content_subtype() == "alternative":
            versions, parts = self._versions(parts)
            draft.add_versions([self._body(version) for version in versions])
        for part in parts:
            draft.count_part()
            with draft.guarded():
                self._part(draft, part)
        if whole.epilogue:
            draft.add_body(decode(_as_bytes(whole.epilogue)))
        if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in whole.defects):
            draft.faults.append("the message is cut short")

    def _versions(self, parts: list[Message]) -> tuple[list[Message], list[Message]]:
        """The alternatives that are bodies, and all the other parts."""
        flat = []
        for part in parts:
            is_related = part.get_content_type() == "multipart/related" and part.is_multipart()
            flat += _parts(part) if is_related and not part.defects else [part]
        return [p for p in flat if self._is_body(p)], [p for p in flat if not self._is_body(p)]

    def _unsplit(self, draft: Draft, part: Message) -> None:
        """Parts whose boundary never appears are read as text, which leaves encoded ones unread."""
        text = decode(_content(part), part.get_content_charset())
        if re.search(r"(?im)^content-transfer-encoding: *(base64|quoted-printable)", text):
            draft.faults.append("its parts cannot be told apart")
        draft.add_body(text)

    def _attached_message(self, draft: Draft, part: Message) -> None:
        kind, messages = part.get_content_type(), _parts(part)
        inner = draft.inner()
        original = None
        with inner.guarded():
            if kind in ("message/partial", "message/external-body"):
                inner.faults.append("the rest is in another message or on a server")
            if (
                _transfer_encoding(part) in ("base64", "quoted-printable")
                and not messages[0].keys()
            ):
                # Against the standard, but common.
                original = _decoded(_as_bytes(_payload(messages[0])), _transfer_encoding(part))
                add_message(inner, original)
            elif kind in ("message/rfc822", "message/global", "message/partial", "message/news"):
                original = _flattened(messages[0]) if draft.budget.options.originals else None
                self.message(inner, messages[0])
            else:
                inner.add_text(decode(b"\n".join(map(_flattened, messages))))
        draft.attach(self._name(part) or "message.eml", inner, kind, original)

    def _is_body(self, part: Message) -> bool:
        return (
            part.get_content_type() in _BODIES
            and part.get_content_disposition() != "attachment"
            and not self._name(part)
            and not _is_mislabelled(part)
        )

    def _body(self, part: Message) -> str:
        data, kind = _content(part), part.get_content_type()
        is_8bit = _transfer_encoding(part) not in ("base64", "quoted-printable")
        text = decode(data, (is_8bit and self._charset) or part.get_content_charset())
        if kind == "text/plain":
            return text
        return rtf_text(data) if kind == "text/rtf" else html_text(text)

    def _name(self, part: Message) -> str:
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

    def _header_text(self, value: str, part: Message) -> str:
        """Raw 8-bit headers are UTF-8 by the standard, and in older mail match the body."""
        label = self._charset or part.get_content_charset()
        text = decode(_as_bytes(value), "utf-8")
        return decode(_as_bytes(value), label) if "\ufffd" in text else text


def _is_mislabelled(part: Message) -> bool:
    """A part with no type counts as text, whatever it holds."""
    if _transfer_encoding(part) != "base64" or "16" in (part.get_content_charset() or ""):
        return False
    start = decode_base64(_as_bytes(_payload(part)[:2000]))
    return start.startswith(b"%PDF") or (b"\0" in start and is_binary(start))


def _parts(whole: Message) -> list[Message]:
    return [part for part in whole.get_payload() if isinstance(part, Message)]


def _payload(part: Message) -> str:
    # get_payload() would decode 8-bit text by its own rules.
    return str(vars(part)["_payload"] or "")


def _transfer_encoding(part: Message) -> str:
    return str(part.get("content-transfer-encoding", "")).strip('"; \t\r\n').lower()


def _content(part: Message) -> bytes:
    encoding = _transfer_encoding(part)
    if "uue" in encoding and isinstance(decoded := part.get_payload(decode=True), bytes):
        return decoded
    return _decoded(_as_bytes(_payload(part)), encoding)


def _decoded(data: bytes, encoding: str) -> bytes:
    if encoding == "quoted-printable":
        return binascii.a2b_qp(data)
    if encoding != "base64":
        return data
    # Mailing lists add plain footers to encoded bodies, and some exports decode a body but keep
    # its label. Encoded lines have no space between words.
    prose = re.search(rb"\S [^\s]", data) if b" " in data else None
    cut = data.rfind(b"\n", 0, prose.start()) + 1 if prose else len(data)
    return decode_base64(data[:cut]) + (b"\n" + data[cut:] if prose else b"")


def _flattened(message: Message) -> bytes:
    return message.as_bytes(policy=message.policy.clone(max_line_length=0))
