"""The structure of a MIME message: a part's headers, the parts inside it, and its bytes.

The standard library reads the headers' parameters. Its parser is not used: it holds a message as a
list of lines, at several times its size, and rewrites attached messages.
"""

import binascii
import re
from collections.abc import Iterator
from email.message import Message
from typing import Literal

from sources.headers import decode_base64

_BLANK_LINE = re.compile(rb"\r*\n")
_HEAD_END = re.compile(rb"\n\r*\n")
_FIELD = re.compile(r"([!-9;-~]+) ?:[ \t]*(.*(?:\n[ \t].*)*)\n?")
_ENVELOPE = re.compile(r">?From (?!:).*\n")
_USUAL = re.compile(r"(?im)^(content-[\w-]+|mime-version|message-id|x-[\w-]+):")
_BROKEN = re.compile(r"\n(?![!-9;-~]+ ?:|[ \t]|\Z)")
_WORD = re.compile(r"[\w-]+")
_NO_SEMICOLON = re.compile(r"[\w/.+-]++\s+(?=\w+=)")
_DASHED_LINE = re.compile(rb"\n--([^\n]*)")
_PADDED_BREAK = re.compile(rb"=(?:[ \t]++\r*|\r{2,})\n")
_SPELLINGS = dict.fromkeys(["quoted", "quotedprintable"], "quoted-printable") | {"base64": "base64"}
_PARAMETER = re.compile(r';\s*+([\w-]++)=("[\w .=/+:-]*+"|[\w.=/+:-]++)', re.ASCII)
_PLAIN_PARAMETERS = re.compile(rf"[\w/.+-]*+(?:{_PARAMETER.pattern})*+;?", re.ASCII)
_PARAMETERS = 4096

Section = Literal["preamble", "part", "epilogue"]


class Part(Message):
    """Its headers, and in `body` a view of the rest."""

    def __init__(self, data: memoryview) -> None:
        super().__init__()
        self._type: str | None = None
        self._encoding: str | None = None
        self.headers: dict[str, list[str]] = {}
        """By their names in lower case. 8-bit bytes stand in them as surrogates."""
        self.has_ascii_head = True
        if blank := _BLANK_LINE.match(data):
            self.body = data[blank.end() :]
            return
        end = _HEAD_END.search(data)
        head = str(data[: end.start() + 1] if end else data, "ascii", "surrogateescape")
        self.has_ascii_head = head.isascii()
        start = envelope.end() if (envelope := _ENVELOPE.match(head)) else 0
        fields, position = _fields(head, start)
        if fields and position < len(head):
            # A wrapped line that lost its indent would end the headers and hide those after it.
            last = max((usual.start() for usual in _USUAL.finditer(head, position)), default=start)
            mended, indents = _BROKEN.subn("\n ", head[start:last])
            fields, position = _fields(head[:start] + mended + head[last:], start)
            position -= indents
        for name, value in fields:
            name, value = name.lower(), value.rstrip("\r")
            if name in ("content-type", "content-disposition"):
                # The library's time to split parameters grows with the square of their length.
                value = value[:_PARAMETERS]
                if bare := _NO_SEMICOLON.match(value):
                    value = f"{bare[0].rstrip()}; {value[bare.end() :]}"
            if name.startswith("content-"):
                # The library searches all that it is given, for every question.
                self.set_raw(name, value)
            self.headers.setdefault(name, []).append(value)
        self.body = data[end.end() if end and position == len(head) else position :]

    def get_content_type(self) -> str:
        if self._type is None:
            self._type = super().get_content_type()
        return self._type

    def parameter(self, name: Literal["boundary", "charset"]) -> str:
        """The library's parser takes a fifth of the time of reading, so plain values skip it."""
        header = str(self.get("content-type", ""))
        if _PLAIN_PARAMETERS.fullmatch(header):
            found = (value for key, value in _PARAMETER.findall(header) if key.lower() == name)
            return str(next(found, "")).strip('"').rstrip()
        return self.get_boundary("") if name == "boundary" else self.get_content_charset("")

    @property
    def encoding(self) -> str:
        if self._encoding is None:
            word = _WORD.search(str(self.get("content-transfer-encoding", "")))
            name = word[0].lower() if word else ""
            self._encoding = _SPELLINGS.get(name.replace("-", "").replace("_", ""), name)
        return self._encoding

    @property
    def is_encoded(self) -> bool:
        return self.encoding in ("base64", "quoted-printable")

    def content(self) -> bytes:
        data, encoding = bytes(self.body), self.encoding
        if encoding == "quoted-printable":
            # RFC 2045: spaces that were added in transport may follow a soft line break.
            return binascii.a2b_qp(_PADDED_BREAK.sub(b"=\n", data))
        if "uue" in encoding:
            self.set_payload(str(data, "ascii", "surrogateescape"))
            decoded = self.get_payload(decode=True)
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
