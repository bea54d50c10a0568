"""Tables of any format, as a header and batches of rows that any process can read."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sources.errors import InputError, reason_for
from sources.options import DEFAULTS, ReadOptions
from sources.origin import Origin
from sources.streams import File, opened

Header = tuple[str, ...]
Row = tuple[int, Header, list[str]]
"""A line number, the names of the cells (in JSON each row has its own), and the cells."""

SUFFIXES = {".csv", ".tsv", ".tab", ".dat", ".jsonl", ".ndjson", ".json", ".parquet"}
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
HEADER_WITHIN = 50
SAMPLE_ROWS = 200

_LABELS = dict.fromkeys(["1", "true", "yes", "y", "responsive"], True) | dict.fromkeys(
    ["0", "false", "no", "n", "nonresponsive", "notresponsive"], False
)


class Batch(NamedTuple):
    size: int
    rows: int
    read: Callable[[], Iterable[Row]]


@dataclass(frozen=True, slots=True)
class Sheet:
    header: Header
    sample: list[Row]
    batches: Iterable[Batch]
    is_load_file: bool = False
    is_json: bool = False


@dataclass(frozen=True, slots=True)
class Table:
    header: Header
    rows: Iterator[tuple[int, list[str]]]
    """Line numbers and cells. Every row is as long as the header, and none is blank."""

    def column(self, *names: str) -> int | None:
        """The first of these columns that the table has, in any letter case and spacing."""
        return find_column(self.header, names)


@contextmanager
def open_table(
    path: Path, options: ReadOptions = DEFAULTS, expect: Sequence[str] = ()
) -> Iterator[Table]:
    """The header is found by the names in `expect`, so titles above it are fine."""
    from sources.archives import decompressed

    name = str(path)
    with refusing(name):
        stream = path.open("rb")
    with stream:
        with refusing(name):
            file = decompressed(opened(Origin(name, name, path.name), stream, path))
            found = list(sheets(file, options, expect))
        if not found:
            raise InputError(f"{name} is empty.")
        sheet = max(found, key=lambda sheet: matches(sheet.header, expect))
        rows = _rows(sheet, name)
        header = sheet.header
        if sheet.is_json:
            held = list(rows)
            header, rows = all_keys(held), iter(held)
        yield Table(header, ((row[0], _aligned(row, header, name)) for row in rows))


def sheets(file: File, options: ReadOptions, expect: Sequence[str]) -> Iterator[Sheet]:
    """The tables in a file: none if it is empty, several in some workbooks."""
    if file.head.startswith((b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from sources.grids import grid_sheets

        return grid_sheets(file, options, expect)
    from sources.text_tables import text_sheets

    return text_sheets(file, options, expect)


def parse_label(text: str) -> bool | None:
    """None for a blank. Raises InputError for anything that is not a label."""
    word = text.strip()
    if word in _LABELS:
        return _LABELS[word]
    word = re.sub(r"[\W_]+(?=[a-z])|^'", "", word.lower())
    word = re.sub(r"(?<=^[01])([.,]0+)?(e0+|e[+-]0+)?$", "", word)
    if word in _LABELS:
        return _LABELS[word]
    if word in ("", "nan", "na", "null"):
        return None
    raise InputError(
        "the label is not one of 1/0, true/false, yes/no, responsive/non-responsive or blank"
    )


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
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
    names = {plain_name(cell) for cell in cells if len(cell) < 100 and not cell.endswith(":")}
    return len(names.intersection(map(plain_name, expect)))


def all_keys(rows: Iterable[Row]) -> Header:
    return tuple({key: None for _, keys, _ in rows for key in keys})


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


def _rows(sheet: Sheet, name: str) -> Iterator[Row]:
    with refusing(name):
        for batch in sheet.batches:
            yield from batch.read()


def _aligned(row: Row, header: Header, name: str) -> list[str]:
    line, keys, cells = row
    if keys != header:
        named = dict(zip(keys, cells, strict=True))
        return [named.get(key, "") for key in header]
    if len(cells) == len(header):
        return cells
    if (padded := fitted(cells, len(header))) is None:
        raise too_many_cells(name, line, len(cells), len(header))
    return padded
