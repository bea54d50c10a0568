"""Rich Text Format, and the HTML that Outlook wraps in it ([MS-OXRTFEX]).

A group that is not known to be textless is read, so an unknown one loses nothing.
"""

import re
from dataclasses import dataclass, field

from sources.content import Budget, Content
from sources.documents import rtf_groups
from sources.documents.html import html_text
from sources.documents.layout import Change, Layout, plain
from sources.documents.strings import codec_of, codec_of_font, note_strings
from sources.errors import UnreadableError
from sources.options import DEFAULTS

_TOKEN = re.compile(
    rb"(?s)\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:[^\\{}]++|\\'[0-9a-fA-F]{2}|\\[\\{}])++)|\\?(.)"
)
# Most groups in wrapped HTML are one plain tag, which can be taken in one step.
_HTML_TAG = re.compile(rb"\\\*\\htmltag\d{1,10} ([ -\[\]-z|~]++)\}")
_ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n\0]")
_UTF_8 = re.compile(
    rb"(?:[\0-\x7f]++|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3})++"
)
_BRACE = re.compile(rb"(?s)\\bin(\d{1,10}) ?|\\.|[{}]")
_CHARACTERS = {b"line": "\n", b"tab": "\t", b"emdash": "\u2014", b"endash": "\u2013"}
_CHARACTERS |= {b"lquote": "\u2018", b"rquote": "\u2019", b"ldblquote": "\u201c", b"~": " "}
_CHARACTERS |= {b"rdblquote": "\u201d", b"bullet": "\u2022", b"_": "-", b"nestcell": "\t"}
_CHARACTERS |= dict.fromkeys([b"emspace", b"enspace", b"qmspace"], " ")
_CHARACTERS |= dict.fromkeys([b"page", b"sect", b"column", b"nestrow", b"softline"], "\n")
_CODE_PAGES = {b"mac": 10000, b"pc": 437, b"pca": 850}
_DEEPEST = 1_000


def rtf_text(content: Content, data: bytes) -> str:
    reader = _Reader(content)
    with content.guarded():
        reader.read(data)
    text = reader.finish()
    return html_text(content, text) if reader.is_html else text


def wrapped_html(rtf: bytes) -> str | None:
    """The page that Outlook made this RTF from. None if there is none, or it is damaged."""
    if b"\\fromhtml" not in rtf[:1024]:
        return None
    content = Content(Budget(DEFAULTS))
    reader = _Reader(content)
    with content.guarded():
        reader.read(rtf)
    html = reader.finish()
    return None if content.faults else html


@dataclass(slots=True)
class _Group:
    """One pair of braces. Those inside it inherit all but `kind`, `start` and `binary`."""

    codec: str | None = None
    fallback: int = 1
    """How many characters follow a Unicode one, for programs that do not know it."""
    is_struck: bool = False
    revision: Change = None
    in_table: bool = False
    is_rtf_only: bool = False
    """It is no part of the HTML that the file wraps."""
    is_aside: bool = False
    """It stands outside the running text, as a footnote or a picture does."""
    kind: bytes = b""
    start: int = 0
    binary: bytearray = field(default_factory=bytearray)

    def inner(self) -> "_Group":
        style = self.codec, self.fallback, self.is_struck, self.revision
        return _Group(*style, self.in_table, self.is_rtf_only, self.is_aside)


class _Reader:
    def __init__(self, content: Content) -> None:
        self._content = content
        self._layout = Layout()
        self._asides = rtf_groups.Asides(content)
        self._groups = [_Group()]
        self._codec = "cp1252"
        self._fonts: dict[int, str] = {}
        self._font = self._default_font = self._skipping = 0
        self.is_html = False

    def finish(self) -> str:
        while len(self._groups) > 1:
            with self._content.guarded():
                self._close()
        self._layout.leave_table()
        self._layout.write("".join(f"\n{box}" for box in self._asides.boxes))
        return self._layout.finish(self._content)

    def read(self, data: bytes) -> None:
        position, opened, is_optional = 0, False, False
        while (token := _TOKEN.match(data, position)) and not self._layout.is_full:
            word, number, text, symbol = token.groups()
            position = token.end()
            if symbol == b"*" or (text and opened and text.isspace()):
                is_optional |= symbol == b"*"
                continue
            if word == b"bin":
                size = max(0, int(number or 0))
                self._groups[-1].binary += data[position : position + size]
                position += size
            elif word in rtf_groups.TEXTLESS and opened:
                position = _end_of_group(data, position)
                self._close()
            elif word and opened and (is_optional or word in rtf_groups.ASIDES):
                self._open_aside(word)
            elif word:
                self._control(word, int(number) if number else None)
            elif text:
                self._write_bytes(text)
            elif symbol == b"{" and self._takes_tags() and (tag := _HTML_TAG.match(data, position)):
                self._layout.write(tag[1].decode())
                position, symbol, self._skipping = tag.end(), b"}", 0
            elif symbol == b"{":
                self._open()
            elif symbol == b"}":
                self._close()
            else:
                self._control(b"par" if symbol in b"\r\n" else symbol, None)
            opened, is_optional = symbol == b"{", False
        if len(self._groups) > 1 and not self._layout.is_full:
            raise EOFError

    def _takes_tags(self) -> bool:
        return self.is_html and not self._groups[-1].kind

    def _open(self) -> None:
        if len(self._groups) > _DEEPEST:
            raise UnreadableError("too deeply nested to read")
        self._content.check_time()
        self._skipping = 0
        self._groups.append(self._groups[-1].inner())

    def _open_aside(self, word: bytes) -> None:
        group = self._groups[-1]
        if word == b"htmltag":
            group.is_rtf_only, group.codec = False, self._codec
        elif word == b"ud":
            # The same text as went before, in Unicode.
            if len(self._groups) > 2 and self._groups[-2].kind == b"upr":
                self._layout.take(self._groups[-2].start)
                self._groups[-2].kind = b""
        elif word not in rtf_groups.INLINE:
            group.kind, group.start = word, self._layout.position()
            if word != b"upr":
                group.is_aside, group.is_struck, group.revision = True, False, None

    def _close(self) -> None:
        self._skipping = 0
        if len(self._groups) == 1:
            return
        group = self._groups.pop()
        parent = self._groups[-1].kind
        if group.binary and group.kind not in rtf_groups.DATA:
            note_strings(self._content, bytes(group.binary))
        if not group.kind and parent and parent not in rtf_groups.ASIDES:
            # The groups inside a setting are its values, and not styles within a word.
            self._layout.write(" ")
        elif group.kind not in (b"", b"upr"):
            text = plain(self._content, self._layout.take(group.start))
            with self._content.guarded():
                self._asides.add(group.kind, text, bytes(group.binary), parent)

    def _control(self, word: bytes, number: int | None) -> None:
        group = self._groups[-1]
        if word in _CHARACTERS:
            self._write(_CHARACTERS[word])
        elif word == b"par":
            self._write("\n")
            if not (group.in_table or group.is_aside):
                self._layout.leave_table()
        elif word == b"f":
            self._font = number or 0
            group.codec = self._fonts.get(self._font, self._codec)
        elif word == b"u" and number is not None:
            self._write(chr(number % 65536))
            self._skipping = group.fallback
        elif word in (b"cell", b"row"):
            if group.is_aside or self.is_html:
                self._write("\t" if word == b"cell" else "\n")
            else:
                (self._layout.end_cell if word == b"cell" else self._layout.end_row)()
        else:
            self._set(group, word, number)

    def _set(self, group: _Group, word: bytes, number: int | None) -> None:
        if word in (b"intbl", b"pard"):
            group.in_table = word == b"intbl"
        elif word == b"plain":
            group.is_struck, group.revision, group.codec = False, None, None
        elif word in (b"strike", b"striked"):
            group.is_struck = number != 0
        elif word in (b"deleted", b"mvfrom"):
            group.revision = "deleted" if number != 0 else None
        elif word == b"revised" and group.revision != "deleted":
            group.revision = "inserted" if number != 0 else None
        elif word == b"htmlrtf":
            group.is_rtf_only = number != 0 and self.is_html
        elif word == b"uc":
            group.fallback = max(0, number or 0)
        elif word == b"fcharset":
            self._fonts[self._font] = codec_of_font(number or 0, self._codec)
        elif word == b"ansicpg" or word in _CODE_PAGES:
            self._codec = codec_of(_CODE_PAGES.get(word, number or 0))
        elif word == b"deff":
            self._default_font = number or 0
        elif word == b"fromhtml":
            self.is_html = True

    def _write_bytes(self, run: bytes) -> None:
        group = self._groups[-1]
        codec = group.codec or self._fonts.get(self._default_font, self._codec)
        if codec == "cp1252" and not run.isascii() and _UTF_8.fullmatch(run):
            # RTF escapes such letters, but programs that fill in a template write them as they are.
            codec = "utf-8"
        if b"\\" in run:
            run = _ESCAPE.sub(lambda m: bytes([int(m[1], 16)]) if m[1] else m[2] or b"", run)
        else:
            run = run.translate(None, b"\r\n\0")
        run, self._skipping = run[self._skipping :], max(0, self._skipping - len(run))
        if group.kind in rtf_groups.DATA:
            self._asides.hexadecimal.append(run)
        elif run:
            self._write(run.decode(codec, "replace"))

    def _write(self, text: str) -> None:
        group = self._groups[-1]
        if not group.is_rtf_only or group.is_aside:
            change = "deleted" if group.is_struck else group.revision
            self._layout.write(text, None if self.is_html else change)


def _end_of_group(data: bytes, position: int) -> int:
    depth = 1
    while depth:
        if not (found := _BRACE.search(data, position)):
            raise EOFError
        position = found.end() + int(found[1] or 0)
        depth += (found[0] == b"{") - (found[0] == b"}")
    return position
