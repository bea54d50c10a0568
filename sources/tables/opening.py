"""Opens a table in any format."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sources.errors import InputError
from sources.files.origin import Origin
from sources.files.packing import decompressed
from sources.files.signatures import OLE, PARQUET, ZIP
from sources.files.streams import File, file_from_stream
from sources.options import DEFAULTS, ReadOptions
from sources.tables.sheets import (
    Header,
    Row,
    Sheet,
    all_keys,
    find_column,
    fitted,
    matches,
    refusing,
    too_many_cells,
)
from sources.tables.text_tables import text_sheets
from sources.tables.typed_tables import typed_sheets
from sources.writing.spreadsheets import unescaped


@dataclass(frozen=True, slots=True)
class Table:
    header: Header
    rows: Iterator[tuple[int, list[str]]]
    """Line numbers and cells. Every row is as long as the header, and none is blank."""
    is_delimited: bool
    """Its line numbers count the line breaks inside cells too."""

    def column(self, *names: str) -> int | None:
        """The first of these columns that the table has, in any letter case and spacing."""
        return find_column(self.header, names)


@contextmanager
def open_table(
    path: Path, options: ReadOptions = DEFAULTS, expect: Sequence[str] = ()
) -> Iterator[Table]:
    """The header is found by the names in `expect`, so titles above it are fine."""
    name = str(path)
    with refusing(name):
        stream = path.open("rb")
    with stream:
        with refusing(name):
            file = decompressed(file_from_stream(Origin(name, name, path.name), stream, path))
            found = list(sheets(file, options, expect))
        if not found:
            raise InputError(f"{name} is empty.")
        sheet = max(found, key=lambda sheet: matches(sheet.header, expect))
        rows = _rows(sheet, name)
        header = sheet.header
        if sheet.is_json:
            held = list(rows)
            header, rows = all_keys(held), iter(held)
        cells = ((row.line, list(map(unescaped, _aligned(row, header, name)))) for row in rows)
        yield Table(header, cells, sheet.is_delimited)


def sheets(file: File, options: ReadOptions, expect: Sequence[str]) -> Iterator[Sheet]:
    """The tables in a file. An empty file has none, and a workbook may have several."""
    is_typed = file.head.startswith((PARQUET, ZIP[0], OLE))
    return (typed_sheets if is_typed else text_sheets)(file, options, expect)


def _rows(sheet: Sheet, name: str) -> Iterator[Row]:
    with refusing(name):
        for row_range in sheet.ranges:
            yield from row_range.read()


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
