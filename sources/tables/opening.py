"""The tables in a file, whatever its format."""

from collections.abc import Iterator, Sequence

from sources.files.streams import File
from sources.options import ReadOptions
from sources.tables.grids import grid_sheets
from sources.tables.sheets import Sheet
from sources.tables.text import text_sheets


def sheets(file: File, options: ReadOptions, expect: Sequence[str]) -> Iterator[Sheet]:
    """None if it is empty, several in some workbooks."""
    is_grid = file.head.startswith((b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    return (grid_sheets if is_grid else text_sheets)(file, options, expect)
