"""What a caller can tell the reader."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class ReadOptions:
    text_column: str | None = None
    label_column: str | None = None
    id_column: str | None = None
    encoding: str | None = None
    """Of tables and load files. Mail declares its own."""
    columns: tuple[str, ...] | None = None
    """The names of the columns, for a table that has no header row."""
    custodian: str | None = None
    labels: bool = False
    """Read and check the label column where a table has one."""
    originals: bool = False
    """Keep the bytes of each message and attachment."""
    headers: bool = True
    """Read people, dates, threads and cautions. They take time, and no score depends on them."""
    cells: bool = False
    """Keep the cells of a table's row, but for its text and its id."""
    ocr: bool = True
    """Read scans and pictures, if Tesseract is installed."""
    ocr_languages: str = "eng"
    """Tesseract's codes, joined by `+`."""
    passwords: tuple[str, ...] = field(default=(), repr=False)
    """Tried in turn on each locked PDF, Office file and zip."""


DEFAULTS = ReadOptions()
