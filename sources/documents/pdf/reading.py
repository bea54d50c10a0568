"""PDF files. They are opened only in the isolated process."""

import io
from dataclasses import dataclass
from typing import Any

from sources.content import Budget, Content, Picture
from sources.documents.pdf.damage import objects_in, pages_in, without_page_counts
from sources.documents.pdf.objects import add_objects
from sources.documents.pdf.pages import page_text
from sources.errors import LockedError, UnreadableError
from sources.options import DEFAULTS
from sources.processes.isolated import isolated

_HIDDEN_PAGES = "it has more pages than it declares, and a viewer may not show them all"


@dataclass(frozen=True, slots=True)
class _Pdf:
    content: Content
    scans: list[int]
    """The pages to look at as pictures."""
    copy: bytes | None
    """An unlocked or repaired copy, if those pages cannot be drawn from the file itself."""


def add_pdf(content: Content, data: bytes) -> None:
    pdf = isolated(_read, data, content.budget.options.passwords)
    original = data if pdf.copy else b""
    content.pictures += [
        Picture(pdf.copy or data, page=page, original=original) for page in pdf.scans
    ]
    content.absorb(pdf.content)


def _read(data: bytes, passwords: tuple[str, ...]) -> _Pdf:
    from pypdfium2 import raw

    content, saved = Content(Budget(DEFAULTS)), io.BytesIO()
    document, needs_copy = _opened(data, passwords)
    with content.guarded():
        document.save(saved, flags=raw.FPDF_REMOVE_SECURITY)
    copy = saved.getvalue()
    objects = objects_in(copy)
    if pages_in(objects) > len(document):
        content.faults.append(_HIDDEN_PAGES)
        document.close()
        copy, needs_copy = without_page_counts(copy), True
        document, _ = _opened(copy, ())
    with document:
        scans = _add_pages(content, document)
        with content.guarded():
            add_objects(content, saved.getvalue(), objects)
        if not (content.texts or content.children):
            scans = list(range(len(document)))
    return _Pdf(content, scans, copy if needs_copy and scans else None)


def _add_pages(content: Content, document: Any) -> list[int]:
    """Returns the numbers of the pages that may show words which are not in their text."""
    scans = []
    for number in range(len(document)):
        with content.guarded():
            text, hides_text = page_text(content, document, number)
            content.add_text(text)
            if hides_text:
                scans.append(number)
        if content.is_full:
            break
    return scans


def _opened(data: bytes, passwords: tuple[str, ...]) -> tuple[Any, bool]:
    """The document, and whether it needed a password."""
    import pypdfium2
    from pypdfium2 import raw

    for password in (None, *passwords):
        try:
            return pypdfium2.PdfDocument(data, password), password is not None
        except pypdfium2.PdfiumError as error:
            if error.err_code not in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise UnreadableError("damaged") from None
    raise LockedError
