"""Walks one XML part. All its text is read, unless its element is known to be a setting."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from xml.parsers import expat

from sources.content import Content
from sources.documents.fields import note_lines
from sources.documents.layout import Change, Layout, plain
from sources.documents.metafiles import TOO_SMALL_FOR_WORDS, add_picture, is_metafile
from sources.errors import UnreadableError
from sources.files.signatures import is_picture
from sources.text.headers import decode_base64

Attributes = dict[str, str]
Closer = Callable[[], object] | None
"""What to do at the end of an element."""

_DEEPEST = 500
_SHORTEST_ENCODED_FILE = 200
_PICTURE_NAME = re.compile(r"(?i)\.(png|jpe?g|gif|bmp|[ew]mf)$")
_PROSE = re.compile(r"[^\W\d]{3},? [^\W\d]{3}|\w@\w[\w-]{0,60}\.\w")
_ENCODED = re.compile(r"\s*+[A-Za-z0-9+/]{60,}+(?:\s++[A-Za-z0-9+/]++)*+\s*+=*+\s*+")
_SETTING = re.compile(r"(?i)[\W\d_TZ]*|true|false|\{?[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\}?")
_LABELS = {"creator": "Author", "initial-creator": "Author", "author": "Author", "title": "Title"}
_LABELS |= {"lastModifiedBy": "Saved by", "LastAuthor": "Saved by", "Author": "Author"}
_LABELS |= {"subject": "Subject", "Company": "Company", "Manager": "Manager"}


class Walk:
    """Each dialect of XML is a subclass, which says in `enter` what an element means."""

    textless: frozenset[str] = frozenset()
    """Elements that hold only settings, with all that is inside them."""

    def __init__(self, content: Content) -> None:
        self.content = content
        self.layout = Layout()
        self.change: Change = None
        self.is_running_text = False
        """Characters go to the text. Otherwise they become notes, unless they are a setting."""
        self.keeps_numbers = False
        """A bare number or date is noted too, as the answer in a form may be one."""
        self.parser = expat.ParserCreate()
        self._open: list[tuple[Closer, Change, bool]] = []
        self._loose: list[str] = []
        self._skipped = 0

    def enter(self, name: str, attributes: Attributes) -> Closer:
        raise NotImplementedError

    def read(self, blocks: Iterable[bytes], as_notes: bool = False) -> None:
        def refuse(*_: object) -> None:
            raise UnreadableError("damaged: it declares XML entities")

        parser = self.parser
        parser.buffer_text, parser.EntityDeclHandler = True, refuse
        parser.CommentHandler = self.content.add_note
        self.listen()
        try:
            for block in blocks:
                self.content.check_time()
                parser.Parse(block, False)
                if self.layout.is_full:
                    return
            parser.Parse(b"", True)
        finally:
            self.finish()
            text = self.layout.finish(self.content)
            if as_notes and not self.layout.is_full:
                note_lines(self.content, text)
            else:
                self.content.add_text(text)

    def finish(self) -> None:
        """Write whatever was held back."""

    def listen(self) -> None:
        """Give the parser the usual handlers, which a dialect may have replaced for a while."""
        parser = self.parser
        parser.StartElementHandler, parser.EndElementHandler = self._start, self.end
        parser.CharacterDataHandler = self.characters

    def skip(self) -> None:
        """Pass over what is inside the element that was just entered."""
        self._skipped = 1

    def aside(self, receive: Callable[[str], object]) -> Closer:
        """What is inside this element goes elsewhere, so that it does not break a sentence."""
        start = self.layout.position()
        self.is_running_text, self.change = False, None
        return lambda: receive(plain(self.content, self.layout.take(start)))

    def note(self, label: str = "") -> Closer:
        return self.aside(partial(self.content.add_note, label=label))

    def text_to(self, receive: Callable[[str], object]) -> Closer:
        """`aside`, for an element whose own characters are text."""
        closer = self.aside(receive)
        self.is_running_text = True
        return closer

    def line(self) -> Closer:
        self.layout.write("\n")
        return partial(self.layout.write, "\n")

    def characters(self, text: str) -> None:
        if self._skipped:
            return
        if self.is_running_text:
            self.layout.write(text, self.change)
        else:
            self._loose.append(text)

    def _start(self, tag: str, attributes: Attributes) -> None:
        if self._skipped:
            self._skipped += 1
            return
        if len(self._open) > _DEEPEST:
            raise UnreadableError("too deeply nested to read")
        if self._loose:
            self._note_loose("")
        name = tag.rpartition(":")[2]
        self.open(self._skip_textless if name in self.textless else self.enter, name, attributes)

    def open(
        self, enter: Callable[[str, Attributes], Closer], name: str, attributes: Attributes
    ) -> None:
        change, is_running_text = self.change, self.is_running_text
        self._open.append((enter(name, attributes), change, is_running_text))

    def _skip_textless(self, _name: str, _attributes: Attributes) -> None:
        self.skip()

    def end(self, tag: str) -> None:
        if self._skipped:
            self._skipped -= 1
            if self._skipped:
                return
        if self._loose:
            self._note_loose(tag.rpartition(":")[2])
        closer, self.change, self.is_running_text = self._open.pop()
        if closer:
            closer()

    def _note_loose(self, name: str) -> None:
        text = "".join(self._loose).strip()
        self._loose.clear()
        if name in ("binData", "binaryData", "binary-data") or (
            len(text) > _SHORTEST_ENCODED_FILE and _ENCODED.fullmatch(text)
        ):
            add_part(self.content, "", decode_base64(text.encode()))
        elif self.keeps_numbers or not _SETTING.fullmatch(text):
            self.content.add_note(text, _LABELS.get(name, ""))


def add_part(content: Content, name: str, data: bytes) -> None:
    """A part of a document that is not XML: a picture, or a file for the dispatcher."""
    if is_picture(data) or is_metafile(data):
        add_picture(content, data)
    elif len(data) > (TOO_SMALL_FOR_WORDS if _PICTURE_NAME.search(name) else 0):
        content.count_part()
        content.add_file(name, data)


def is_prose(value: str) -> bool:
    """Whether an attribute that no dialect knows reads as words or an email address."""
    return (" " in value or "@" in value) and bool(_PROSE.search(value))


def attribute(attributes: Attributes, name: str) -> str:
    """The value of an attribute, under any prefix."""
    return next((v for key, v in attributes.items() if key.rpartition(":")[2] == name), "")


def count(value: str) -> int:
    """The number in an attribute, or 1 if it holds none that makes sense."""
    return int(value) if value.isdecimal() and len(value) < 10 else 1
