"""The grammar of CSV, TSV and load files.

The csv module cannot say where a row ends without building it, and by default lets an open quote
swallow the rows after it. Here one grammar both finds the ends of rows, at the speed of a memory
scan, and reads their cells, so a file cut into chunks reads exactly as it does whole.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from sources.errors import InputError
from sources.writing.loadfile import QUOTE

_LINE_END = rb"\r{0,2}\n|\r"


class _Grammar(NamedTuple):
    cell: re.Pattern[bytes]
    blank: re.Pattern[bytes]
    row: re.Pattern[bytes]
    doubled: re.Pattern[str]
    """Finds doubled quotes, twice as fast as `str.replace` does in long cells."""


@dataclass(frozen=True, slots=True)
class Dialect:
    delimiter: str
    quote: str
    encoding: str
    newline: bytes = b"\n"
    """What the line numbers count."""

    def whole_rows(self, data: bytes) -> tuple[int, int]:
        """Where the last row that more data could not change ends, and how many are not blank."""
        match_row = _grammar(self).row.match
        position = rows = 0
        while (row := match_row(data, position)) and row.end() < len(data):
            position = row.end()
            rows += row.lastindex is None
        return position, rows

    def rows(self, data: bytes, line: int, name: str) -> Iterator[tuple[int, list[str], bool]]:
        """Each row that is not blank: the line it starts on, its cells, and if its line ends."""
        match_blank = _grammar(self).blank.match
        start = 0
        while start < len(data):
            if blank := match_blank(data, start):
                end = blank.end()
            else:
                try:
                    cells, end = self.cells(data, start)
                except UnicodeDecodeError:
                    raise wrong_encoding(f"{name}, line {line}", self.encoding) from None
                if not cells:
                    raise open_quote(name, line)
                yield line, cells, data[end - 1] in b"\r\n"
            line += data.count(self.newline, start, end)
            start = end

    def cells(self, data: bytes, position: int, errors: str = "strict") -> tuple[list[str], int]:
        """One row and its end. No cells if its quotes do not pair up."""
        grammar = _grammar(self)
        match_cell, encoding, quote = grammar.cell.match, self.encoding, self.quote
        cells = []
        while cell := match_cell(data, position):
            quoted, bare, delimiter = cell.groups()
            if quoted is None:
                cells.append(bare.decode(encoding, errors))
            else:
                text = quoted.decode(encoding, errors)
                cells.append(grammar.doubled.sub(quote, text) if quote in text else text)
            position = cell.end()
            if delimiter is None:
                return cells, position
        return [], position


def open_quote(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: a quote opens a cell and does not close it. "
        "The file may be cut short, or a quote inside a cell may need doubling."
    )


def wrong_encoding(place: str, encoding: str) -> InputError:
    return InputError(f"{place}: the text is not {encoding}. Name its encoding with --encoding.")


@cache
def _grammar(dialect: Dialect) -> _Grammar:
    delimiter = dialect.delimiter.encode(dialect.encoding)
    quote = dialect.quote.encode(dialect.encoding)
    names = {
        b"D": re.escape(delimiter),
        b"d": re.escape(delimiter[:1]),
        b"Q": re.escape(quote),
        b"q": re.escape(quote[:1]),
        b"E": _LINE_END,
    }
    # A delimiter of several bytes shares its first with other characters.
    names[b"REST"] = (
        rb"[^%(d)b\r\n]*+" if len(delimiter) == 1 else rb"(?:(?!%(D)b)[^\r\n])*"
    ) % names
    if dialect.quote == QUOTE:
        # Few programs double a thorn, so only one before a delimiter or a line end closes a cell.
        # One that starts a line starts the next row: then this cell was never closed.
        inside = rb"[^%(q)b]*+(?:(?!%(Q)b *(?:%(D)b|%(E)b|\Z)|(?<=\n)%(Q)b)%(q)b[^%(q)b]*+)*"
        bare = rb"(?! *%(Q)b)%(REST)b"
    else:
        inside = rb"[^%(q)b]*+(?:%(Q)b%(Q)b[^%(q)b]*+)*+"
        # Unquoted exports hold cells such as: "Yes" he said. These cannot be quoted cells.
        stray = rb" *%(Q)b[^%(q)b%(d)b\r\n]*+%(Q)b *+[^%(q)b%(d)b\r\n]"
        bare = rb"(?:(?! *%(Q)b)|(?=" + stray + rb"))%(REST)b"
    blank = rb"(?:(?:%(Q)b%(Q)b)?(?: *+%(D)b(?:%(Q)b%(Q)b)?)+ *|[ \t\x1a]*)(?:%(E)b|\Z)"
    cell = rb"(?: *%(Q)b(" + inside + rb")%(Q)b *|(" + bare + rb"))(?:(%(D)b)|%(E)b|\Z)"
    any_cell = rb"(?> *%(Q)b" + inside + rb"%(Q)b *(?=%(D)b|[\r\n])|" + bare + rb")"
    row = rb"(" + blank + rb")|" + any_cell + rb"(?:%(D)b" + any_cell + rb")*(?:%(E)b)"
    return _Grammar(
        re.compile(cell % names),
        re.compile(blank % names),
        re.compile(row % names),
        re.compile(re.escape(dialect.quote * 2)),
    )
