"""PDF files. `contents` runs in the isolated process."""

import ctypes
from typing import Any, NamedTuple

from sources import limits
from sources.content import Content, Picture
from sources.errors import UnreadableError
from sources.isolated import isolated

# A stamp or a page number is all the text that a scanned page has.
_STAMP_CHARACTERS = 100
_LARGE_PICTURE = 1 / 6
"""As a share of its page."""


class Contents(NamedTuple):
    text: str
    scans: list[int]
    files: list[tuple[str, bytes]]


def add_pdf(content: Content, data: bytes) -> None:
    text, scans, files = isolated(contents, data)
    content.add_text(text)
    content.pictures += [Picture(data, page=page) for page in scans]
    for name, file in files:
        content.add_unpacked(name, file)


def contents(data: bytes) -> Contents:
    import pypdfium2
    from pypdfium2 import raw

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise UnreadableError("encrypted" if locked else "damaged") from None
    with document:
        texts, scans, size = [], [], 0
        for number, page in enumerate(document):
            letters = page.get_textpage()
            # U+FFFE stands where a word was hyphenated at the end of a line.
            text = letters.get_text_range().replace("\ufffe", "")
            if _hides_text(page, letters, len(text.strip())):
                scans.append(number)
            texts += [text, *_notes(page)]
            page.close()
            if (size := size + len(text)) > limits.TEXT_CHARACTERS:
                break
        files = [document.get_attachment(index) for index in range(document.count_attachments())]
        inside = [(file.get_name(), bytes(file.get_data())) for file in files]
        text = "\n".join(texts)
        return Contents(text, scans if text.strip() else list(range(len(document))), inside)


def _hides_text(page: Any, letters: Any, characters: int) -> bool:
    """A picture with text over it is a background, or a scan that has been recognised."""
    from pypdfium2 import raw

    if not characters and raw.FPDFPage_CountObjects(page) > 20:
        # Letters drawn as outlines, or a scan cut into strips.
        return True
    width, height = page.get_size()
    for picture in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]):
        if min(picture.get_px_size()) <= limits.LOGO_PIXELS:
            continue
        if characters < _STAMP_CHARACTERS:
            return True
        left, bottom, right, top = picture.get_bounds()
        if (right - left) * (top - bottom) > _LARGE_PICTURE * width * height:
            over = letters.get_text_bounded(left, bottom, right, top)
            if len(over.strip()) < 3 * _STAMP_CHARACTERS:
                return True
    return False


def _notes(page: object) -> list[str]:
    """Comments and the values of form fields, which are not part of the page's text."""
    from pypdfium2 import raw

    notes = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        for key in (b"Contents", b"V"):
            size = raw.FPDFAnnot_GetStringValue(note, key, None, 0)
            if size > 2:
                buffer = (ctypes.c_ushort * (size // 2))()
                raw.FPDFAnnot_GetStringValue(note, key, buffer, size)
                notes.append(bytes(buffer)[:-2].decode("utf-16-le", "replace"))
        raw.FPDFPage_CloseAnnot(note)
    return notes
