"""Tables of any format, as a header and ranges of rows that any process can read."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from sources.errors import InputError, reason_for

Header = tuple[str, ...]

FAMILY_FILES = "attachments as JSON"
"""The key under which a family that `mailsift read` printed keeps its attachments apart."""
HEADER_WITHIN = 50
SAMPLE_ROWS = 200


class Row(NamedTuple):
    line: int
    header: Header
    """The names of its cells. In JSON each row has its own."""
    cells: list[str]


class RowRange(NamedTuple):
    """Consecutive rows, and how to read them."""

    size: int
    rows: int
    read: Callable[[], Iterable[Row]]
    is_plain: bool = False
    """If `mailsift read` printed these rows, none of them is of a family."""


@dataclass(frozen=True, slots=True)
class Sheet:
    header: Header
    sample: list[Row]
    """Its first rows, by which the columns are judged."""
    ranges: Iterable[RowRange]
    is_dat: bool = False
    is_json: bool = False
    is_delimited: bool = False
    is_encoding_assumed: bool = False
    """It is read as Windows-1252 only because it is not Unicode and no encoding was named."""


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """A column's name in lower case, with nothing between its words."""
    return re.sub(r"[\W_]+", "", name).casefold()


def find_column(header: Header, names: Iterable[str]) -> int | None:
    plain = [plain_name(name) for name in header]
    for name in names:
        if name in header:
            return header.index(name)
        if plain_name(name) in plain:
            return plain.index(plain_name(name))
    return None


def find_header(rows: Iterable[Sequence[str]], expect: Sequence[str]) -> int:
    """Which of the first rows is the header. Those above it are titles and notes."""
    likely = first_wide = None
    widest = 0
    for number, cells in enumerate(islice(rows, HEADER_WITHIN)):
        width, found = sum(bool(cell.strip()) for cell in cells), matches(cells, expect)
        if found > 1:
            return number
        # One name could be a word in the data, but data is no wider than the rows above it.
        if found and (width > widest or (likely is None and widest == 1)):
            likely = number
        if first_wide is None and width > 1:
            first_wide = number
        widest = max(widest, width)
    return (first_wide or 0) if likely is None else likely


def matches(cells: Sequence[str], expect: Sequence[str]) -> int:
    """How many of the expected names stand in these cells."""
    names = {plain_name(cell) for cell in cells if len(cell) < 100 and not cell.endswith(":")}
    return len(names.intersection(map(plain_name, expect)))


def all_keys(rows: Iterable[Row]) -> Header:
    return tuple({key: None for row in rows for key in row.header})


def fitted(cells: list[str], width: int) -> list[str] | None:
    """The row at the header's width, or None if that would drop something."""
    if any(cell.strip() for cell in cells[width:]):
        return None
    return cells[:width] + [""] * (width - len(cells))


def too_many_cells(name: str, line: int, found: int, width: int) -> InputError:
    return InputError(
        f"{name}, line {line}: {found} cells under {width} columns. "
        "A cell that holds the delimiter needs quotes around it."
    )


@contextmanager
def refusing(name: str) -> Iterator[None]:
    """Whatever goes wrong with a table becomes one clear line."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Cannot read {name}: {reason_for(error)}.") from error
