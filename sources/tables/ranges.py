"""Cuts a table into ranges of whole rows, which any process can read."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from sources import limits
from sources.errors import InputError
from sources.files.streams import ByteRange, File
from sources.tables.delimited import open_quote
from sources.tables.sheets import SAMPLE_ROWS, Row, RowRange

_Reader = Callable[[ByteRange | bytes, int], Iterator[Row]]


def sample_of(source: Iterable[Row]) -> list[Row]:
    """The first rows. A fault is left for the real read to report, since the data may be cut."""
    rows: list[Row] = []
    with suppress(InputError):
        rows.extend(islice(source, SAMPLE_ROWS))
    return rows


def row_ranges(
    file: File,
    start: int,
    newline: bytes,
    whole_rows: Callable[[bytes], tuple[int, int]],
    read: _Reader,
    is_plain: Callable[[bytes], bool] = lambda _: False,
) -> Iterator[RowRange]:
    """Ranges of a text table's bytes. `whole_rows` finds the end of a block's last whole row."""
    line = 1 + file.head.count(newline, 0, start)
    held: list[bytes] = []
    size = wanted = 0
    for block in file.blocks(skip=start):
        held.append(block)
        size += len(block)
        if size < wanted:
            continue
        data = b"".join(held)
        end, rows = whole_rows(data)
        if end:
            byte_range = file.byte_range(start, memoryview(data)[:end])
            yield RowRange(end, rows, partial(read, byte_range, line), is_plain(data))
            start, line = start + end, line + _count(data, newline, end)
        held, size = [data[end:]], size - end
        if size > limits.MESSAGE_BYTES:
            raise InputError(
                f"{open_quote(file.origin.source, line)} Or the row passes the limit of "
                f"{limits.MESSAGE_BYTES // limits.MB} MB."
            )
        # Doubling keeps the scans of one very long row linear.
        wanted = min(2 * size, limits.MESSAGE_BYTES + 1)
    data = b"".join(held)
    # The line ends close a last row that has none.
    rows = whole_rows(data + newline * 2)[1]
    yield RowRange(size, rows, partial(read, file.byte_range(start, data), line), is_plain(data))


def held_ranges(rows: Iterable[Row]) -> Iterator[RowRange]:
    """Ranges that carry their rows, for tables that cannot be read by byte range."""
    held: list[Row] = []
    size = 0
    for row in rows:
        held.append(row)
        size += sum(map(len, row.cells))
        if size >= limits.CHUNK_BYTES or len(held) >= limits.CHUNK_ITEMS:
            yield RowRange(max(size, limits.CHUNK_BYTES), len(held), partial(list, held))
            held, size = [], 0
    yield RowRange(size, len(held), partial(list, held))


def _count(data: bytes, byte: bytes, end: int) -> int:
    """NumPy is ten times as fast as `bytes.count`, and one process must scan the whole file."""
    import numpy as np

    return int(np.count_nonzero(np.frombuffer(data, np.uint8, end) == ord(byte)))
