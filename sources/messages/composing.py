"""Writes MIME. The email package refuses or rewrites the odd addresses that Exchange holds."""

import re
from base64 import b64encode, encodebytes
from collections.abc import Iterable
from email.utils import encode_rfc2231
from hashlib import sha256

from sources.content import UNKNOWN_TYPE

PLAIN_TEXT = "text/plain; charset=utf-8"
FIELD_HEADER = "X-Outlook-Field"
"""What a converted item said outside its body, such as its flag."""

_CHARACTERS_A_WORD = 11
"""So many always fit in an encoded word, which RFC 2047 limits to 75 characters."""
_LONGEST_PLAIN_VALUE = 900
_MEDIA_TYPE = re.compile(r"(?!multipart/|message/)[\w.+-]+/[\w.+-]+(; charset=[\w-]+)?", re.ASCII)
_NAMED_ADDRESS = re.compile(r'"?(.*?)"?\s*(<[ -;=?-~]+>)')
_FOLD = re.compile(r"[\r\n]+([ \t]?)")


def head(headers: Iterable[tuple[str, str]]) -> bytes:
    """The lines for values that are already fit to be written. Those with none are left out."""
    lines = (f"{name}: {value}\r\n" for name, value in headers if value)
    return "".join(lines).encode("ascii", "replace")


def text(value: str) -> str:
    """A header's value, encoded so that it can never start another header."""
    if _is_plain(value):
        return value
    starts = range(0, len(value), _CHARACTERS_A_WORD)
    words = (value[at : at + _CHARACTERS_A_WORD].encode(errors="replace") for at in starts)
    return "\r\n ".join(f"=?utf-8?b?{b64encode(word).decode()}?=" for word in words)


def as_received(value: str) -> str:
    """A header's value with its own folds and encoded words. An empty one is still written."""
    if not value.isascii():
        return text(" ".join(value.split()))
    return _FOLD.sub(lambda fold: f"\r\n{fold[1] or ' '}", value.rstrip().replace("\0", "")) or " "


def people(listed: Iterable[str]) -> str:
    return ",\r\n ".join(map(_person, filter(None, listed)))


def part(media_type: str, data: bytes) -> bytes:
    headers = [("Content-Type", media_type), ("Content-Transfer-Encoding", "base64")]
    return head(headers) + b"\r\n" + encodebytes(data).replace(b"\n", b"\r\n")


def text_part(subtype: str, content: str) -> bytes:
    return part(f"text/{subtype}; charset=utf-8", content.encode(errors="replace"))


def file_part(name: str, media_type: str, data: bytes, disposition: str = "attachment") -> bytes:
    kind = media_type.lower() if _MEDIA_TYPE.fullmatch(media_type) else UNKNOWN_TYPE
    return _disposition(disposition, name) + part(kind, data)


def message_part(name: str, message: bytes) -> bytes:
    return _disposition("attachment", name) + b"Content-Type: message/rfc822\r\n\r\n" + message


def multipart(subtype: str, parts: list[bytes]) -> bytes:
    """The parts as one. A single part needs no wrapping, and is returned as it is."""
    if len(parts) == 1:
        return parts[0]
    # No content can hold its own digest, so none can be taken for the boundary.
    boundary = sha256(b"".join(parts)).hexdigest()[:32].encode()
    body = b"".join(b"--%b\r\n%b\r\n" % (boundary, each) for each in parts)
    kind = b'Content-Type: multipart/%b; boundary="%b"' % (subtype.encode(), boundary)
    return b"%b\r\n\r\n%b--%b--\r\n" % (kind, body, boundary)


def _disposition(disposition: str, name: str) -> bytes:
    if _is_plain(name) and not re.search(r'["\\]', name):
        named = f'; filename="{name}"' if name else ""
    else:
        named = f"; filename*={encode_rfc2231(name.encode(errors='replace').decode(), 'utf-8')}"
    return head([("Content-Disposition", disposition + named)])


def _person(person: str) -> str:
    named = _NAMED_ADDRESS.fullmatch(person)
    name, address = named.groups() if named else (person, "")
    if _is_plain(name) and re.search(r'[,;:()"\\]' if address or "@" in name else r"[^\w ]", name):
        name = '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"'
    return f"{text(name)} {address}".strip()


def _is_plain(value: str) -> bool:
    return (
        value.isascii()
        and value.isprintable()
        and "=?" not in value
        and len(value) < _LONGEST_PLAIN_VALUE
    )
