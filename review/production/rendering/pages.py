"""Pages as a PDF, and the words on them. The functions run in an isolated process."""

import ctypes
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sources.errors import UnreadableError
from sources.ocr.rasters import opened_pdf, page_count

MOST_PAGES = 5_000
LETTER = 612.0, 792.0
FOOT = 34.0
"""Points at the foot of every page that are kept clear for the stamps."""

_FILE_ID = re.compile(rb"/ID\[(?:\([^)]*\)|<\w+>)<\w+>\]")
_CREATED = re.compile(rb"/CreationDate\(D:[^)]*\)(?=/Creator\(PDFium\))")


@dataclass(frozen=True)
class Pages:
    pdf: bytes
    count: int
    undrawn: str = ""
    """The characters that no installed font has."""
    is_typeset: bool = False
    """They were all set from text by us, and hold nothing else."""
    is_coloured: bool = False
    """They were typeset with colours."""

    @property
    def is_black_and_white(self) -> bool:
        """Whether that is known without drawing them."""
        return self.is_typeset and not self.is_coloured


@contextmanager
def opened(pdf: bytes | None = None) -> Iterator[Any]:
    """The PDF as a document of PDFium's, or a new document."""
    import pypdfium2

    with pypdfium2.PdfDocument.new() if pdf is None else opened_pdf(pdf) as document:
        yield document


def each_page(document: Any) -> Iterator[Any]:
    for page in document:
        yield page
        page.close()


def saved(document: Any) -> bytes:
    """The PDF without the time and random id that PDFium adds, so that it is always the same."""
    stream = io.BytesIO()
    document.save(stream)
    pdf = stream.getvalue()
    trailer = pdf.rfind(b"trailer")
    body = _CREATED.sub(lambda date: b" " * len(date[0]), pdf[:trailer], count=1)
    return body + _FILE_ID.sub(b"", pdf[trailer:])


def count(pdf: bytes) -> int:
    with opened(pdf) as document:
        return len(document)


def check_length(length: int) -> None:
    if not 0 < length <= MOST_PAGES:
        raise UnreadableError(f"past the limit of {MOST_PAGES:,} pages" if length else "no pages")


def joined(parts: list[Pages]) -> Pages:
    with opened() as whole:
        for part in parts:
            with opened(part.pdf) as document:
                whole.import_pages(document)
        return Pages(
            saved(whole),
            len(whole),
            undrawn="".join(part.undrawn for part in parts),
            is_typeset=all(part.is_typeset for part in parts),
            is_coloured=any(part.is_coloured for part in parts),
        )


def shown_text(pdf: bytes, bottom: float = 0) -> str:
    """The text that lies within its pages' edges, and above a height in points."""
    with opened(pdf) as document:
        texts = [
            page.get_textpage().get_text_bounded(bottom=bottom) for page in each_page(document)
        ]
    return "\n".join(texts).replace("\r\n", "\n")


def write(document: Any, page: Any, text: str, size: float, font: str = "Helvetica") -> Any:
    """Put a line in the page's bottom left corner, for the caller to move. Latin letters only."""
    import pypdfium2
    from pypdfium2 import raw

    handle = raw.FPDFPageObj_NewTextObj(document, font.encode(), size)
    letters = ctypes.create_string_buffer(f"{text}\0".encode("utf-16-le"))
    raw.FPDFText_SetText(handle, ctypes.cast(letters, raw.FPDF_WIDESTRING))
    line = pypdfium2.PdfObject(handle, pdf=document)
    page.insert_obj(line)
    return line


def place(thing: Any, left: float, bottom: float, across: float = 1, down: float = 1) -> None:
    import pypdfium2

    thing.transform(pypdfium2.PdfMatrix(across, 0, 0, down, left, bottom))


def read_back(documents: list[list[Path]], wants_text: bool) -> list[tuple[int, str]]:
    """The pages in each document's image files, and the text on them."""
    return [_read(files, wants_text) for files in documents]


def _read(files: list[Path], wants_text: bool) -> tuple[int, str]:
    if files[0].suffix == ".pdf":
        pdf = files[0].read_bytes()
        return count(pdf), shown_text(pdf) if wants_text else ""
    return sum(page_count(file.read_bytes()) for file in files), ""
