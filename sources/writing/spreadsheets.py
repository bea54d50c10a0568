"""Writes CSV in which no cell can run as a formula when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

Cell = str | float | bool | None

# Text that already starts with apostrophes gets one more, so that `unescaped` is exact.
_FORMULA = re.compile(r"'*[ \t\r\n]*[=+@-]")


def write_csv(stream: TextIO, rows: Iterable[Sequence[Cell]]) -> None:
    """Write true/false, numbers at full precision, and text that no spreadsheet runs."""
    csv.writer(stream).writerows([_cell(value) for value in row] for row in rows)


def unescaped(cell: str) -> str:
    """A cell as it was before `write_csv` guarded it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: Cell) -> Cell:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "true" if value is True else "false" if value is False else value
