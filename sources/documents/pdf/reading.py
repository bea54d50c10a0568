"""PDF files. They are opened only in the isolated process."""

import io
from typing import Any

from sources.content import Budget, Content, Picture
from sources.documents.pdf.objects import add_objects
from sources.documents.pdf.pages import page_text
from sources.errors import LockedError, UnreadableError
from sources.options import DEFAULTS
from sources.processes.isolated import isolated


def add_pdf(content: Content, data: bytes) -> None:
    found, scans, unlocked = isolated(_read, data, content.budget.options.passwords)
    locked = data if unlocked else b""
    content.pictures += [Picture(unlocked or data, page=page, locked=locked) for page in scans]
    content.absorb(found)


def _read(data: bytes, passwords: tuple[str, ...]) -> tuple[Content, list[int], bytes | None]:
    """What it holds, the pages to look at as pictures, and if they need one, an unlocked copy."""
    from pypdfium2 import raw

    content, saved = Content(Budget(DEFAULTS)), io.BytesIO()
    document, was_locked = _opened(data, passwords)
    with document:
        with content.guarded():
            document.save(saved, flags=raw.FPDF_REMOVE_SECURITY)
        scans = []
        for number in range(len(document)):
            with content.guarded():
                text, hides_text = page_text(content, document, number)
                content.add_text(text)
                scans += [number] * hides_text
            if content.is_full:
                break
        if saved.tell():
            with content.guarded():
                add_objects(content, saved.getvalue())
        if not (content.texts or content.children):
            scans = list(range(len(document)))
    return content, scans, saved.getvalue() if was_locked and scans else None


def _opened(data: bytes, passwords: tuple[str, ...]) -> tuple[Any, bool]:
    import pypdfium2
    from pypdfium2 import raw

    for password in (None, *passwords):
        try:
            return pypdfium2.PdfDocument(data, password), password is not None
        except pypdfium2.PdfiumError as error:
            if error.err_code not in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise UnreadableError("damaged") from None
    raise LockedError
