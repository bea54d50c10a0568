"""The cells of an Excel workbook. The rest of it is read as any other Office XML."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from xml.etree.ElementTree import Element, TreeBuilder

from sources.content import Content
from sources.documents.archives import Zip
from sources.documents.fields import note_formula
from sources.documents.layout import one_line
from sources.documents.numbers import number_format
from sources.documents.sheets import PLAIN_STYLE, CellStyle, Worksheet
from sources.documents.xml.office import OfficeWalk
from sources.documents.xml.walk import Attributes, Closer, Walk, attribute, count

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


@dataclass(slots=True)
class _Book:
    strings: list[str] = field(default_factory=list)
    used: set[int] = field(default_factory=set)
    styles: dict[str, CellStyle] = field(default_factory=dict)


def add_cells(content: Content, package: Zip) -> set[str]:
    """Add the text of every sheet. Returns the names of the parts that need no more reading."""
    book, done = _Book(), set()
    workbook = _elements(content, package, "xl/workbook.xml")
    targets = {
        each.get("Id"): posixpath.normpath(posixpath.join("/xl", each.get("Target", "")))[1:]
        for each in _elements(content, package, "xl/_rels/workbook.xml.rels")
    }
    from_1904 = any(each.get("date1904") in ("1", "true") for each in workbook)
    with content.guarded():
        book.styles = dict(_styles(content, package, from_1904))
    for name, member in package.names.items():
        if re.fullmatch(r"(?i)xl/(styles|sharedStrings\d*)\.xml", name):
            done.add(name)
            if "styles" not in name.lower():
                with content.guarded():
                    _Strings(content, book.strings).read(package.blocks(member))
    for listed in (each for each in workbook if each.tag == "sheet"):
        name = targets.get(attribute(listed.attrib, "id"), "")
        if name in package.names and name not in done:
            done.add(name)
            sheet = Worksheet(content, listed.get("name", ""))
            with content.guarded():
                _Cells(content, book, sheet).read(
                    package.blocks(package.names[name]), as_notes=True
                )
            sheet.finish()
        elif name not in done and listed.get("state") != "veryHidden":
            content.faults.append("damaged: one of its sheets is missing")
    for index, text in enumerate(book.strings):
        if index not in book.used:
            content.add_note(text)
    return done


class _Tree(Walk):
    """A small part as a tree, with the prefixes left off its tags."""

    def __init__(self, content: Content) -> None:
        super().__init__(content)
        self.builder = TreeBuilder()

    def enter(self, name: str, attributes: Attributes) -> Closer:
        self.builder.start(name, attributes)
        return partial(self.builder.end, name)

    def characters(self, text: str) -> None:
        """Only attributes are wanted."""


def _elements(content: Content, package: Zip, name: str) -> list[Element]:
    if name not in package.names:
        return []
    tree = _Tree(content)
    tree.read(package.blocks(package.names[name]))
    return list(tree.builder.close().iter())


def _styles(content: Content, package: Zip, from_1904: bool) -> Iterator[tuple[str, CellStyle]]:
    elements = _elements(content, package, "xl/styles.xml")

    def inside(tag: str) -> Iterable[Element]:
        return next((each for each in elements if each.tag == tag), ())

    codes = {count(f.get("numFmtId", "")): f.get("formatCode", "") for f in inside("numFmts")}
    note_formula(content, " ".join(codes.values()))
    struck = {
        str(index)
        for index, font in enumerate(inside("fonts"))
        if any(each.tag == "strike" and each.get("val") not in ("0", "false") for each in font)
    }
    for index, style in enumerate(inside("cellXfs")):
        shown = number_format(count(style.get("numFmtId", "0")), codes, from_1904)
        yield str(index), CellStyle(shown, style.get("fontId") in struck)


def _unescaped(text: str) -> str:
    return one_line(_ESCAPE.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text)


class _Strings(OfficeWalk):
    def __init__(self, content: Content, strings: list[str]) -> None:
        super().__init__(content)
        self._strings = strings

    def enter(self, name: str, attributes: Attributes) -> Closer:
        closer = super().enter(name, attributes)
        if name == "si":
            return self.aside(lambda text: self._strings.append(_unescaped(text)))
        return closer


class _Cells(OfficeWalk):
    """Cells are nearly all of a workbook, so they have short handlers of their own."""

    def __init__(self, content: Content, book: _Book, sheet: Worksheet) -> None:
        super().__init__(content)
        self._book, self._sheet = book, sheet
        self._row = self._column_index = -1
        self._cell: Attributes = {}
        self._text: list[str] = []
        self._columns: dict[str, int] = {}

    def enter(self, name: str, attributes: Attributes) -> Closer:
        if name == "sheetData":
            self._listen_for_cells()
            return None
        return super().enter(name, attributes)

    def _listen_for_cells(self) -> None:
        parser = self.parser
        parser.StartElementHandler, parser.EndElementHandler = self._start_cell, self._end_cell
        parser.CharacterDataHandler = self._text.append

    def _start_cell(self, tag: str, attributes: Attributes) -> None:
        name = tag.rpartition(":")[2] if ":" in tag else tag
        self._text.clear()
        if name == "c":
            self._cell = attributes
            letters = attributes.get("r", "").rstrip("0123456789")[:3]
            if letters and letters not in self._columns:
                digits = enumerate(reversed(letters.upper()))
                self._columns[letters] = max(0, sum(26**n * (ord(c) - 64) for n, c in digits) - 1)
            self._column_index = self._columns[letters] if letters else self._column_index + 1
        elif name == "row":
            self._row, self._column_index = self._row + 1, -1
        elif name not in ("v", "f"):
            # Text that stands in the cell itself, perhaps in several styles.
            self.listen()
            self.open(self._enter_inline, name, attributes)

    def _enter_inline(self, name: str, attributes: Attributes) -> Closer:
        super().enter(name, attributes)

        def put(text: str) -> None:
            self._put(_unescaped(text))
            self._listen_for_cells()

        return self.aside(put)

    def _end_cell(self, tag: str) -> None:
        name = tag.rpartition(":")[2] if ":" in tag else tag
        if name == "v":
            self._put(self._value("".join(self._text)))
        elif name == "f":
            if '"' in (formula := "".join(self._text)):
                note_formula(self.content, formula)
        elif name == "sheetData":
            self.listen()
            self.end(tag)

    def _value(self, value: str) -> str:
        kind, book = self._cell.get("t", "n"), self._book
        if not value:
            return ""
        if kind == "s":
            book.used.add(index := int(value))
            return book.strings[index]
        if kind == "b":
            return "FALSE" if value == "0" else "TRUE"
        if kind == "n":
            try:
                return self._style().number_format(float(value))
            except ValueError:
                pass
        return _unescaped(value)

    def _put(self, text: str) -> None:
        self._sheet.put(self._row, max(self._column_index, 0), self._style().shown(text))

    def _style(self) -> CellStyle:
        return self._book.styles.get(self._cell.get("s", "0"), PLAIN_STYLE)
