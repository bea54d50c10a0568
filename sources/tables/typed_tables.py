"""Tables whose cells have types: workbooks and Parquet."""

import io
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain, islice
from typing import Any

from sources import limits
from sources.errors import UnreadableError, missing_extra
from sources.files.signatures import PARQUET
from sources.files.streams import File
from sources.options import ReadOptions
from sources.processes.isolated import isolated
from sources.tables.ranges import held_ranges
from sources.tables.sheets import SAMPLE_ROWS, Header, Row, Sheet, find_header
from sources.text.charsets import decode

_Lines = list[tuple[int, list[str]]]
"""The rows of a sheet that are not blank, each with its number."""


def typed_sheets(file: File, options: ReadOptions, expect: Sequence[str]) -> Iterator[Sheet]:
    if file.head.startswith(PARQUET):
        rows = _parquet_rows(file)
        sample = list(islice(rows, SAMPLE_ROWS))
        if sample:
            yield Sheet(sample[0].header, sample, held_ranges(chain(sample, rows)))
        return
    for lines in _workbook(file.whole(), options.passwords):
        if not lines:
            continue
        if options.columns:
            header, top = options.columns, 0
        else:
            top, names = lines[find_header((cells for _, cells in lines), expect)]
            header = tuple(name.strip() for name in names)
        body = [Row(number, header, cells) for number, cells in lines if number > top]
        yield Sheet(header, body[:SAMPLE_ROWS], held_ranges(body))


def cell_text(value: Any) -> str:
    """A cell as it would stand in a CSV file."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return decode(value)
    if isinstance(value, list):
        return "; ".join(map(cell_text, value))
    if isinstance(value, dict):
        labels = ("status", "reason", "ocr")
        return "\n".join(cell_text(value[key]) for key in value if key not in labels)
    return str(value)


def _workbook(data: bytes, passwords: tuple[str, ...]) -> list[_Lines]:
    try:
        return isolated(_read_workbook, data)
    except UnreadableError:
        from sources.documents.office97.compound import is_locked, unlocked

        if not is_locked(data):
            raise
    return isolated(_read_workbook, unlocked(data, passwords))


def _read_workbook(data: bytes) -> list[_Lines]:
    from python_calamine import CalamineWorkbook, PasswordError

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise UnreadableError("encrypted") from None
    found, size = [], 0
    for name in book.sheet_names:
        sheet = book.get_sheet_by_name(name)
        rows = []
        for number, values in enumerate(sheet.iter_rows() if sheet.height else (), 1):
            cells = list(map(cell_text, values))
            if any(map(str.strip, cells)):
                rows.append((number, cells))
                size += sum(map(len, cells)) + 4 * len(cells)
            if size > limits.MESSAGE_BYTES:
                raise UnreadableError(
                    f"its cells pass the limit of {limits.MESSAGE_BYTES // limits.MB} MB"
                )
        found.append(rows)
    return found


def _parquet_rows(file: File) -> Iterator[Row]:
    try:
        from pyarrow import parquet
    except ImportError:
        raise missing_extra("parquet") from None

    with (
        file.on_disk() as path,
        parquet.ParquetFile(path, buffer_size=limits.MB, pre_buffer=False) as table,
    ):
        header: Header = tuple(table.schema_arrow.names)
        number = 0
        for batch in table.iter_batches(batch_size=256, use_threads=False):
            for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                number += 1
                yield Row(number, header, list(map(cell_text, values)))
