"""A table held whole as columns of text, with errors that name the place."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sources.errors import InputError
from sources.options import ReadOptions
from sources.tables import find_column, open_table

MOST_COLUMNS = 200
MOST_CELLS = 20_000_000
UNKNOWN = -1
FEWEST_OF_A_CLASS = 3

Known = NDArray[np.int8]
"""Each row's label: 1 for the rare class, 0 for the other, or UNKNOWN."""

_WHOLE_NUMBER = re.compile(r"(\d+|\d{1,3}(?:[, ]\d{3})+)(?:\.0{1,2})?")
_MISSING = {"", "nan", "na", "n/a", "#n/a", "n.a.", "null", "none", "\\n", "?", "-", "--"}
_MISSING |= {"\N{EN DASH}", "\N{EM DASH}"}


@dataclass(frozen=True)
class Frame:
    path: Path
    columns: dict[str, Sequence[str]]
    lines: Sequence[int]
    rows: Sequence[int]
    """As a spreadsheet numbers them: a cell of several lines is still in one row."""

    def find(self, *names: str) -> str | None:
        """The first of these columns that exists, however it is capitalised or spaced."""
        header = tuple(self.columns)
        return None if (place := find_column(header, names)) is None else header[place]

    def require(self, *names: str, fix: str) -> str:
        if (found := self.find(*names)) is None:
            has = ", ".join(repr(name[:30]) for name in list(self.columns)[:25])
            raise InputError(f"{self.path} has no column named {names[0]!r}, only {has}. {fix}")
        return found

    def asked_to_ignore(self, names: Sequence[str]) -> dict[str, str]:
        """The start of a report's `ignored`: columns that are not used, and why."""
        return {self.require(name, fix="Check --ignore."): "as asked" for name in names}

    def error(self, column: str, row: int, problem: str) -> InputError:
        value = self.columns[column][row][:40]
        place = f"{self.path}, line {self.lines[row]}"
        return InputError(f"{place}: {value!r} in column {column!r} {problem}")

    def labels(self, column: str, parse: Callable[[str], bool | None], fix: str) -> Known:
        cells = self.columns[column]
        meanings = {}
        for cell in dict.fromkeys(cells):
            try:
                meaning = None if is_missing(cell) else parse(cell)
            except InputError:
                raise self.error(column, cells.index(cell), f"is not a label. {fix}") from None
            meanings[cell] = UNKNOWN if meaning is None else int(meaning)
        return np.array([meanings[cell] for cell in cells], np.int8)

    def without(self, rows: Iterable[int]) -> "Frame":
        kept = sorted(set(range(len(self.lines))) - set(rows))
        columns = {name: [cells[row] for row in kept] for name, cells in self.columns.items()}
        lines, numbers = ([each[row] for row in kept] for each in (self.lines, self.rows))
        return Frame(self.path, dict(columns), lines, numbers)


def read_frame(path: Path, expect: Sequence[str], options: ReadOptions) -> Frame:
    """Columns with no name, such as a saved index, are left out."""
    lines: list[int] = []
    rows: list[int] = []
    # Categories repeat, so equal cells share one string.
    shared: dict[str, str] = {}
    with open_table(path, options, expect) as table:
        named = {place: name for place, name in enumerate(table.header) if words(name)}
        if len(named) > MOST_COLUMNS:
            raise InputError(f"{path} has more than {MOST_COLUMNS} columns.")
        keys = [words(name) for name in named.values()]
        if twice := [name for name in named.values() if keys.count(words(name)) > 1]:
            raise InputError(f"{path} has two columns named {twice[0]!r}. Rename one.")
        cells: dict[int, list[str]] = {place: [] for place in named}
        extra = _breaks(table.header) if table.is_delimited else 0
        for line, row in table.rows:
            lines.append(line)
            rows.append(line - extra)
            extra += _breaks(row) if table.is_delimited else 0
            if len(lines) * len(named) > MOST_CELLS:
                raise InputError(f"{path} has more than {MOST_CELLS:,} cells.")
            for place, column in cells.items():
                cell = row[place].strip()
                column.append(shared.setdefault(cell, cell))
    if not lines:
        raise InputError(f"{path} has no rows.")
    return Frame(path, {name: cells[place] for place, name in named.items()}, lines, rows)


def _breaks(cells: Sequence[str]) -> int:
    return "".join(cells).count("\n")


def require_examples(known: Known, path: Path, classes: tuple[str, str]) -> None:
    for label, name in zip((1, 0), classes, strict=True):
        if (count := int((known == label).sum())) < FEWEST_OF_A_CLASS:
            raise InputError(
                f"Too few {name} to learn from: {path} has {count}, "
                f"and at least {FEWEST_OF_A_CLASS} are needed."
            )


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def category(cell: str) -> str:
    """One spelling for each value: `Sales` and `SALES.`, or 1200, 1,200 and 1200.0."""
    text = " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).removesuffix(".")
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return re.sub(r"\D", "", whole[1])
    return "" if is_missing(cell) else text


def words(name: str) -> str:
    """A name as lower-case words: `FromPOI`, `from_poi` and `From POI` are all `from poi`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+|[%#]", spaced)).casefold()
