"""Excel's binary format ([MS-XLS]). A record that is not taken apart is searched for words."""

import re
import struct
from collections.abc import Callable
from itertools import pairwise

from sources.content import Content
from sources.documents.fields import add_target, note_formula, note_name
from sources.documents.layout import one_line
from sources.documents.metafiles import add_picture, bitmap_file, is_metafile
from sources.documents.numbers import number_format
from sources.documents.office97.biff import Runs, Strings, records
from sources.documents.office97.drawings import add_drawings
from sources.documents.sheets import PLAIN_STYLE, CellStyle, Worksheet, note_header, styled_cell
from sources.documents.strings import codec_of, note_strings, wide_strings
from sources.errors import LockedError

# Blank cells, rows, columns and their indexes; printer, window and page settings; styles, themes.
_TEXTLESS = frozenset({0, 0x200, 0x201, 0xBE, 0x208, 0xD7, 0x20B, 0xFF, 0x7D, 0xE5, 0x17, 0x1D})
_TEXTLESS |= {0x3D, 0x23E, 0x4D, 0xA1, 0x10, 0x26, 0x27, 0x28, 0x29, 0x92, 0x1BA, 0x13D, 0x1C1}
_TEXTLESS |= {0x1AA, 0x33, 0x293, 0x892, 0x896, 0x87C, 0x87D, 0x88E, 0x88D, 0x8A4, 0x8A5, 0x863}
_START, _END, _PASSWORD, _DATE_SYSTEM, _CODE_PAGE = 0x809, 0x0A, 0x2F, 0x22, 0x42
_FONT, _FORMAT, _STYLE, _SHEET_NAME, _RANGE_NAME, _USER = 0x31, 0x41E, 0xE0, 0x85, 0x18, 0x5C
_NUMBER, _PACKED, _PACKED_ROW, _BOOLEAN = 0x203, 0x27E, 0xBD, 0x205
_FORMULA, _FORMULA_TEXT, _LABEL, _RICH_LABEL = 0x06, 0x207, 0x204, 0xD6
_STRING_TABLE, _SHARED_STRING = 0xFC, 0xFD
_HEADER, _FOOTER, _MORE_HEADERS, _COMMENT, _LINK, _VALIDATION = (
    0x14,
    0x15,
    0x89C,
    0x1C,
    0x1B8,
    0x1BE,
)
_DRAWING_GROUP, _DRAWING, _HEADER_DRAWING, _OBJECT, _OBJECT_TEXT = 0xEB, 0xEC, 0x866, 0x5D, 0x1B6
_PICTURE, _BACKGROUND, _CHART_TEXT = 0x7F, 0xE9, 0x100D
_ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!"}
_LITERAL = re.compile(rb"(?s)\x17([^\0-\x02])([\0\x01])")
_CELL = struct.Struct("<HHH").unpack_from
_NUMBER_CELL = struct.Struct("<HHHd").unpack_from
_STRING_CELL = struct.Struct("<HHHI").unpack_from
_PACKED_CELL = struct.Struct("<HHHi").unpack_from
_DOUBLE = struct.Struct("<d").unpack_from


def add_excel(content: Content, data: bytes) -> None:
    book = _Book(content)
    try:
        book.read(data)
    finally:
        book.finish()


def note_records(content: Content, data: bytes) -> None:
    """Note the words in a pivot table's copy of its data, or in a shared workbook's history."""
    for _, _, record, more in records(data, _TEXTLESS):
        note_strings(content, b"".join([record, *more]))


class _Book:
    def __init__(self, content: Content) -> None:
        self._content = content
        self._is_97, self._from_1904, self._codec = True, False, "cp1252"
        self._struck_fonts: list[bool] = []
        self._codes: dict[int, str] = {}
        self._styles: dict[int, CellStyle] = {}
        self._strings: list[str] = []
        self._used: set[int] = set()
        self._names: dict[int, str] = {}
        self._sheet = Worksheet(content, "")
        self._depth = 0
        """1 in the workbook's own records or in a sheet, and more in a chart on a sheet."""
        self._formula = b""
        self._drawings: list[bytes] = []

    def read(self, data: bytes) -> None:
        others: dict[int, Callable[[bytes], object]] = {
            **dict.fromkeys([_HEADER, _FOOTER], self._header),
            **dict.fromkeys([_LABEL, _RICH_LABEL], self._label),
            **dict.fromkeys([_DRAWING_GROUP, _DRAWING], self._drawings.append),
            **dict.fromkeys([_PICTURE, _BACKGROUND], self._picture),
            _HEADER_DRAWING: lambda record: self._drawings.append(record[14:]),
            _BOOLEAN: lambda record: self._put(record, _boolean(record[6], record[7])),
            _FONT: lambda record: self._struck_fonts.append(bool(record[2] & 8)),
            _USER: lambda record: self._content.add_note(self._user(record), "Saved by"),
            _CHART_TEXT: lambda record: self._content.add_note(self._string(record, 2, 1)),
            _RANGE_NAME: self._name,
            _COMMENT: self._note,
            _LINK: self._link,
            _VALIDATION: self._validation,
            _SHEET_NAME: self._sheet_name,
            _STYLE: self._style,
            _FORMAT: self._format,
            _MORE_HEADERS: self._more_headers,
        }
        for place, kind, record, more in records(data, _TEXTLESS):
            if kind == _SHARED_STRING:
                row, column, style, index = _STRING_CELL(record)
                self._used.add(index)
                self._put_at(row, column, style, self._strings[index])
            elif kind == _NUMBER:
                self._put_number(*_NUMBER_CELL(record))
            elif kind == _FORMULA:
                self._read_formula(record)
            elif kind == _PACKED:
                row, column, style, packed = _PACKED_CELL(record)
                self._put_number(row, column, style, _unpacked(packed))
            elif kind == _PACKED_ROW:
                row, first, _ = _CELL(record)
                cells = struct.iter_unpack("<Hi", record[4:-2])
                for column, (style, packed) in enumerate(cells, first):
                    self._put_number(row, column, style, _unpacked(packed))
            elif kind in others:
                try:
                    others[kind](b"".join([record, *more]) if more else record)
                except (EOFError, IndexError, struct.error):
                    note_strings(self._content, record)
            else:
                self._read_structure(place, kind, record, more)
        if self._depth > 0:
            raise EOFError

    def finish(self) -> None:
        content = self._content
        self._sheet.finish()
        for index, text in enumerate(self._strings):
            if index not in self._used:
                content.add_note(text)
        for name in self._names.values():
            note_name(content, name)
        note_formula(content, " ".join(self._codes.values()))
        add_drawings(content, b"".join(self._drawings))

    def _read_structure(self, place: int, kind: int, record: bytes, more: list[bytes]) -> None:
        if kind == _START:
            self._content.check_time()
            self._depth += 1
            if place == 0:
                self._is_97 = record[1] >= 6
            elif self._depth == 1:
                self._sheet.finish()
                self._sheet = Worksheet(self._content, self._names.pop(place, ""))
        elif kind == _END:
            self._depth -= 1
        elif kind == _PASSWORD:
            raise LockedError
        elif kind == _DATE_SYSTEM:
            self._from_1904 = bool(record[0])
        elif kind == _CODE_PAGE and not self._is_97:
            self._codec = codec_of(int.from_bytes(record, "little"))
        elif kind == _STRING_TABLE:
            strings = Strings([record, *more], 8)
            for _ in range(int.from_bytes(record[4:8], "little")):
                if not strings.has_more():
                    break
                self._strings.append(self._rich(*strings.string(strings.number(2))))
        elif kind == _FORMULA_TEXT and self._formula:
            self._put(self._formula, one_line(self._string(record, 0, 2, more)))
        elif kind == _OBJECT_TEXT and more:
            # The text of a comment, a text box or a button. Part of a drawing may follow it.
            if count := int.from_bytes(record[10:12], "little"):
                self._content.add_note(Strings(more).string(count)[0])
            self._drawings += more[2 if count else 0 :]
        elif kind == _OBJECT:
            self._drawings += more
            note_strings(self._content, record)
        elif len(record) > 5:
            note_strings(self._content, b"".join([record, *more]))

    def _string(
        self, record: bytes, start: int, width: int, more: list[bytes] | None = None
    ) -> str:
        strings = Strings([record, *(more or ())], start)
        count = strings.number(width)
        if self._is_97:
            return strings.string(count)[0]
        return strings.take(count).decode(self._codec, "replace")

    def _is_struck(self, font: int) -> bool:
        # There is no font number 4.
        return any(self._struck_fonts[font - (font > 3) :][:1])

    def _rich(self, text: str, runs: Runs) -> str:
        if not (runs and any(self._is_struck(font) for _, font in runs)):
            return one_line(text)
        stretches = pairwise([(0, 0), *sorted(runs), (len(text), 0)])
        parts = ((text[start:end], self._is_struck(font)) for (start, font), (end, _) in stretches)
        return styled_cell(self._content, parts)

    def _put(self, record: bytes, text: str) -> None:
        row, column, style = _CELL(record)
        self._put_at(row, column, style, text)

    def _put_at(self, row: int, column: int, style: int, text: str) -> None:
        if self._depth > 1:
            # A chart's own copy of its data.
            self._content.add_note(text)
        else:
            self._sheet.put(row, column, self._styles.get(style, PLAIN_STYLE).shown(text))

    def _put_number(self, row: int, column: int, style: int, value: float) -> None:
        if self._depth <= 1:
            own = self._styles.get(style, PLAIN_STYLE)
            self._sheet.put(row, column, own.shown(own.number_format(value)))

    def _read_formula(self, record: bytes) -> None:
        self._formula = record
        if record[12:14] != b"\xff\xff":
            self._put_number(*_NUMBER_CELL(record))
        elif record[6] in (1, 2):
            self._put(record, _boolean(record[8], record[6] - 1))
        for found in _LITERAL.finditer(record, 22) if self._is_97 else ():
            size = found[1][0] * (1 + found[2][0])
            data = record[found.end() : found.end() + size]
            text = data.decode("utf-16-le" if found[2][0] else "latin-1", "replace")
            if len(data) == size and text.isprintable():
                self._content.add_note(text)

    def _label(self, record: bytes) -> None:
        self._put(record, one_line(self._string(record, 6, 2)))

    def _header(self, record: bytes) -> None:
        if record:
            note_header(self._content, self._string(record, 0, 1 + self._is_97))

    def _more_headers(self, record: bytes) -> None:
        """The headers and footers of the first page and of even pages."""
        strings = Strings([record], 38)
        for _ in filter(None, struct.unpack_from("<4H", record, 30)):
            note_header(self._content, strings.string(strings.number(2))[0])

    def _user(self, record: bytes) -> str:
        return self._string(record, 0, 1 + self._is_97)

    def _name(self, record: bytes) -> None:
        strings = Strings([record], 14)
        note_name(self._content, strings.string(record[3])[0] if self._is_97 else "")
        note_strings(self._content, record[15 + record[3] :] if self._is_97 else record)

    def _note(self, record: bytes) -> None:
        if self._is_97:
            self._content.add_note(self._string(record, 8, 2), "Comment by")
        else:
            self._content.add_note(record[6:].decode(self._codec, "replace"), "Comment")

    def _link(self, record: bytes) -> None:
        for target in wide_strings(record[32:]):
            add_target(self._content, target)
        note_strings(self._content, record[32:].replace(b"\0", b"\n\n"))

    def _validation(self, record: bytes) -> None:
        strings = Strings([record], 4)
        for _ in range(4):
            self._content.add_note(strings.string(strings.number(2))[0])
        note_strings(self._content, strings.rest())

    def _sheet_name(self, record: bytes) -> None:
        self._names[int.from_bytes(record[:4], "little")] = self._string(record, 6, 1)

    def _format(self, record: bytes) -> None:
        self._codes[int.from_bytes(record[:2], "little")] = self._string(record, 2, 1 + self._is_97)

    def _style(self, record: bytes) -> None:
        font, number, _ = _CELL(record)
        shown = number_format(number, self._codes, self._from_1904)
        self._styles[len(self._styles)] = CellStyle(shown, self._is_struck(font))

    def _picture(self, record: bytes) -> None:
        """A sheet's background, or any picture in Excel 95."""
        is_bitmap, metafile = record[0] == 9, record[16:]
        found = bitmap_file(record[8:]) if is_bitmap else metafile if is_metafile(metafile) else b""
        add_picture(self._content, found)


def _unpacked(packed: int) -> float:
    """[MS-XLS] 2.5.217: an integer or the top half of a double, perhaps to be divided by 100."""
    value = packed >> 2 if packed & 2 else _DOUBLE(struct.pack("<4xi", packed & ~3))[0]
    return float(value / 100 if packed & 1 else value)


def _boolean(value: int, is_error: int) -> str:
    return _ERRORS.get(value, "#N/A") if is_error else "TRUE" if value else "FALSE"
