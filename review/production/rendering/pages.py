"""Pages as a PDF, and the words on them. The functions run in an isolated process."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sources.errors import UnreadableError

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


@contextmanager
def opened(pdf: bytes | None = None) -> Iterator[Any]:
    """A document, or a new one."""
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument.new() if pdf is None else pypdfium2.PdfDocument(pdf)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        raise UnreadableError("encrypted" if locked else "damaged") from None
    with document:
        yield document


def each_page(document: Any) -> Iterator[Any]:
    for page in document:
        yield page
        page.close()


def saved(document: Any) -> bytes:
    """Without the time and the random id that PDFium adds, so that it is the same every time."""
    stream = io.BytesIO()
    document.save(stream)
    pdf = stream.getvalue()
    trailer = pdf.rfind(b"trailer")
    body = _CREATED.sub(lambda date: b" " * len(date[0]), pdf[:trailer], count=1)
    return body + _FILE_ID.sub(b"", pdf[trailer:])


def of(pdf: bytes, undrawn: str = "") -> Pages:
    with opened(pdf) as document:
        return Pages(pdf, len(document), undrawn)


def check_length(count: int) -> None:
    if not 0 < count <= MOST_PAGES:
        raise UnreadableError(f"past the limit of {MOST_PAGES:,} pages" if count else "no pages")


def joined(parts: list[Pages]) -> Pages:
    with opened() as whole:
        for part in parts:
            with opened(part.pdf) as document:
                whole.import_pages(document)
        return Pages(saved(whole), len(whole), "".join(part.undrawn for part in parts))


def shown_text(pdf: bytes) -> str:
    """The text that lies within its pages' edges."""
    with opened(pdf) as document:
        texts = [page.get_textpage().get_text_bounded() for page in each_page(document)]
    return "\n".join(texts).replace("\r\n", "\n")


def write(document: Any, page: Any, text: str, size: float, font: str = "Helvetica") -> Any:
    """Put a line in the page's bottom left corner, for the caller to move. Latin letters only."""
    import ctypes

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


def write_unseen(document: Any, page: Any, lines: Iterable[str]) -> None:
    """Make a picture of a page searchable."""
    from pypdfium2 import raw

    kept = [line.encode("cp1252", "ignore").decode("cp1252").strip() for line in lines]
    kept = [line for line in kept if line]
    width, height = page.get_size()
    step = min(12, (height - 2 * FOOT) / (len(kept) or 1))
    for number, text in enumerate(kept, 1):
        line = write(document, page, text, step * 0.8)
        raw.FPDFTextObj_SetTextRenderMode(line, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
        squeeze = min(1, (width - 2 * FOOT) / (line.get_bounds()[2] or 1))
        place(line, FOOT, height - FOOT - number * step, squeeze)
    page.gen_content()


def searchable(pages: Pages, text: str) -> Pages:
    """Scanned pages with the text that was recognised in them, spread evenly over them."""
    lines = text.splitlines()
    share = -(-len(lines) // pages.count)
    with opened(pages.pdf) as document:
        for number, page in enumerate(each_page(document)):
            write_unseen(document, page, lines[number * share : (number + 1) * share])
        return Pages(saved(document), pages.count)


def read_back(documents: list[list[Path]], wants_text: bool) -> list[tuple[int, str]]:
    """The pages in each document's image files, and the text on them."""
    return [_read(files, wants_text) for files in documents]


def _read(files: list[Path], wants_text: bool) -> tuple[int, str]:
    if files[0].suffix == ".pdf":
        pdf = files[0].read_bytes()
        return of(pdf).count, shown_text(pdf) if wants_text else ""
    from sources.ocr.rasters import page_count

    return sum(page_count(file.read_bytes()) for file in files), ""
