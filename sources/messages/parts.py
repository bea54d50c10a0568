"""The structure of a MIME message: a part's headers, the parts inside it, and its bytes.

The standard library reads the headers' parameters. Its parser is not used: it holds a message as a
list of lines, at several times its size, and rewrites attached messages.
"""

import binascii
import re
from collections.abc import Iterator
from email.message import Message
from functools import lru_cache
from typing import Literal

from sources.text.headers import decode_base64

_BLANK_LINE = re.compile(rb"\r*\n")
_HEAD_END = re.compile(rb"\n\r*\n")
_FIELD = re.compile(r"([!-9;-~]+) ?:[ \t]*(.*(?:\n[ \t].*)*)\n?")
_ENVELOPE = re.compile(r">?From (?!:).*\n")
_USUAL = re.compile(r"(?im)^(content-[\w-]+|mime-version|message-id|x-[\w-]+):")
_BROKEN = re.compile(r"\n(?![!-9;-~]+ ?:|[ \t]|\Z)")
_WORD = re.compile(r"[\w-]+")
_NAME = re.compile(r'(?i)name(?:\*\d*\*?)?\s*=\s*(?!"")')
_NO_SEMICOLON = re.compile(r"[\w/.+-]++\s+(?=\w+=)")
_DASHED_LINE = re.compile(rb"\n--([^\n]*)")
_PADDED_BREAK = re.compile(rb"=(?:[ \t]++\r*|\r{2,})\n")
_SPELLINGS = dict.fromkeys(["quoted", "quotedprintable"], "quoted-printable") | {"base64": "base64"}
_PARAMETER = re.compile(r';\s*+([\w-]++)=("[ !#-:=?-\[\]-~]*+"|[\w.=/+:-]++)', re.ASCII)
_PLAIN_PARAMETERS = re.compile(rf"[\w/.+-]*+(?:{_PARAMETER.pattern})*+;?", re.ASCII)
_LONGEST_PARAMETERS = 4096
WITH_PARAMETERS = ("content-type", "content-disposition")

Section = Literal["preamble", "part", "epilogue"]


class Part:
    """A message or one part of it. `body` is a view of the bytes after its headers."""

    def __init__(self, data: memoryview, default_type: str = "text/plain") -> None:
        self.headers: dict[str, list[str]] = {}
        """By their names in lower case. 8-bit bytes stand in them as surrogates."""
        self.has_ascii_head = True
        self.body = data[self._read_head(data) :]
        kind = _first_word(self.header("content-type")) or default_type
        self.media_type = kind if kind.count("/") == 1 else "text/plain"
        self.disposition = _first_word(self.header("content-disposition"))
        self.encoding = _encoding(*self.headers.get("content-transfer-encoding", ()))
        self.is_encoded = self.encoding in ("base64", "quoted-printable")

    def _read_head(self, data: memoryview) -> int:
        """Returns where the body starts."""
        if blank := _BLANK_LINE.match(data):
            return blank.end()
        end = _HEAD_END.search(data)
        head = str(data[: end.start() + 1] if end else data, "ascii", "surrogateescape")
        self.has_ascii_head = head.isascii()
        start = envelope.end() if (envelope := _ENVELOPE.match(head)) else 0
        fields, position = _fields(head, start)
        if fields and position < len(head):
            # A wrapped line that lost its indent would end the headers and hide those after it.
            last = max((usual.start() for usual in _USUAL.finditer(head, position)), default=start)
            indented, indents = _BROKEN.subn("\n ", head[start:last])
            fields, position = _fields(head[:start] + indented + head[last:], start)
            position -= indents
        headers = self.headers
        for name, value in fields:
            headers.setdefault(name.lower(), []).append(value.rstrip("\r"))
        for name in WITH_PARAMETERS:
            if name in headers:
                # The library's time to split parameters grows with the square of their length.
                value = headers[name][0][:_LONGEST_PARAMETERS]
                if bare := _NO_SEMICOLON.match(value):
                    value = f"{bare[0].rstrip()}; {value[bare.end() :]}"
                headers[name][0] = value
        return end.end() if end and position == len(head) else position

    def header(self, name: str) -> str:
        values = self.headers.get(name)
        return values[0] if values else ""

    @property
    def may_have_name(self) -> bool:
        return bool(_NAME.search(" ".join(map(self.header, WITH_PARAMETERS))))

    def parameter(self, name: Literal["boundary", "charset"]) -> str:
        """The library's parser takes a fifth of the time of reading, so plain values skip it."""
        header = self.header("content-type")
        if _PLAIN_PARAMETERS.fullmatch(header):
            for key, value in _PARAMETER.findall(header):
                if key.lower() == name:
                    return str(value).strip('"').rstrip()
            return ""
        parsed = self._for_library("content-type")
        return parsed.get_boundary("") if name == "boundary" else parsed.get_content_charset("")

    def _for_library(self, name: str) -> Message:
        message = Message()
        message.set_raw(name, self.header(name))
        return message

    def content(self) -> bytes:
        """The body, with its transfer encoding undone."""
        data, encoding = bytes(self.body), self.encoding
        if encoding == "quoted-printable":
            # RFC 2045: spaces that were added in transport may follow a soft line break.
            return binascii.a2b_qp(_PADDED_BREAK.sub(b"=\n", data))
        if "uue" in encoding:
            message = self._for_library("content-transfer-encoding")
            message.set_payload(str(data, "ascii", "surrogateescape"))
            decoded = message.get_payload(decode=True)
            return decoded if isinstance(decoded, bytes) else data
        if encoding != "base64":
            return data
        # Mailing lists add plain footers to encoded bodies, and some exports decode a body but keep
        # its label. Encoded lines have no space between words.
        prose = re.search(rb"\S [^\s]", data) if b" " in data else None
        if not prose:
            return decode_base64(data)
        cut = data.rfind(b"\n", 0, prose.start()) + 1
        return decode_base64(data[:cut]) + b"\n" * bool(cut) + data[cut:]

    def sections(self) -> Iterator[tuple[Section, memoryview]]:
        """What the boundary divides. There is no epilogue if the closing one never comes."""
        mark = self.parameter("boundary").encode("utf-8", "surrogateescape")
        body = self.body
        # Encoding a multipart is against the standard. Some programs do, and more only say so.
        if self.encoding == "base64" and not _DASHED_LINE.search(body):
            body = memoryview(self.content())
        section: Section = "preamble"
        start = 0
        for end, after, line in _dashed_lines(body):
            if mark and line in (mark, mark + b"--"):
                yield section, body[start : end - (end > 0 and body[end - 1] == ord("\r"))]
                section, start = "part" if line == mark else "epilogue", after
        yield section, body[start:]


def _first_word(value: str) -> str:
    return value.partition(";")[0].strip().lower()


@lru_cache(maxsize=64)
def _encoding(*labels: str) -> str:
    """A program that encodes a body may add its label after one that was already there."""
    names = [word[0].lower() for word in map(_WORD.search, labels) if word] or [""]
    known = (_SPELLINGS.get(name.replace("-", "").replace("_", "")) for name in names)
    return next(filter(None, known), names[0])


def _fields(head: str, position: int) -> tuple[list[tuple[str, ...]], int]:
    if _FIELD.match(head, position) and not _BROKEN.search(head, position):
        return _FIELD.findall(head, position), len(head)
    fields = []
    while field := _FIELD.match(head, position):
        fields.append(field.groups())
        position = field.end()
    return fields, position


def _dashed_lines(body: memoryview) -> Iterator[tuple[int, int, bytes]]:
    """Where the text before each such line ends and that after it starts, and its words."""
    if first := re.match(rb"--([^\n]*)", body):
        yield 0, first.end() + 1, first[1].rstrip()
    for line in _DASHED_LINE.finditer(body):
        yield line.start(), line.end() + 1, line[1].rstrip()
