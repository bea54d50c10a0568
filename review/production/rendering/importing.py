"""Turns a PDF or a picture into pages of ours. The functions run in an isolated process.

Only what is drawn comes across: none of the file's properties, scripts, links or embedded files.
"""

from typing import Any

from review.production.rendering import images, text_layer
from review.production.rendering.pages import (
    FOOT,
    LETTER,
    Pages,
    check_length,
    each_page,
    opened,
    place,
    saved,
)
from sources.ocr import rasters

_SMALLEST, _LARGEST = 400, 24 * 72
"""The sides that a page may have, in points."""
_PICTURE_PIXELS = 20_000_000
_SCREEN_DPI = 96


def from_pdf(data: bytes) -> Pages:
    with opened(data) as source, opened() as whole, opened() as scratch:
        source.init_forms()
        check_length(len(source))
        for number, page in enumerate(each_page(source)):
            if _notes(page) and max(page.get_size()) <= _LARGEST:
                # Highlights, stamps, signatures and filled-in fields are no part of the page, so
                # it is drawn with them, and its text is laid over the picture.
                _fit(scratch, source, number)
                letters = list(text_layer.letters(scratch[len(scratch) - 1]))
                images.add_page(scratch, images.drawn(page)).close()
                _fit(whole, scratch, len(scratch) - 1)
                text_layer.write_in_place(whole, whole[number], letters)
            else:
                _fit(whole, source, number)
        return Pages(saved(whole), len(whole))


def from_picture(data: bytes) -> Pages:
    check_length(count := rasters.page_count(data))
    with opened() as whole, opened() as pictures:
        for number in range(count):
            image = rasters.raster(data, number, images.DPI, _PICTURE_PIXELS)
            if image.mode == "L" and not any(image.histogram()[1:255]):
                image = image.convert("1")
            dpi = max(_SCREEN_DPI, max(image.size) / 11, min(image.size) / 8.5)
            images.add_page(pictures, image, dpi).close()
            _fit(whole, pictures, number, on_letter=True)
        return Pages(saved(whole), count)


def has_notes(data: bytes) -> bool:
    """Whether the PDF has annotations, form fields or embedded files."""
    with opened(data) as source:
        return bool(source.count_attachments()) or any(map(_notes, each_page(source)))


def has_files(data: bytes) -> bool:
    """Whether the PDF has embedded files, or a form that only Acrobat draws."""
    from pypdfium2 import raw

    with opened(data) as source:
        if source.count_attachments() or source.get_formtype() == raw.FORMTYPE_XFA_FULL:
            return True
        return any(raw.FPDF_ANNOT_FILEATTACHMENT in _notes(page) for page in each_page(source))


def _notes(page: Any) -> set[int]:
    """The kinds of its annotations, but for links."""
    from pypdfium2 import raw

    kinds = set()
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, number)
        kinds.add(raw.FPDFAnnot_GetSubtype(note))
        raw.FPDFPage_CloseAnnot(note)
    return kinds - {raw.FPDF_ANNOT_LINK}


def _fit(whole: Any, source: Any, number: int, on_letter: bool = False) -> None:
    """Add the page upright, and shrunk so that the stamps cover none of it."""
    width, height = across, down = source.get_page_size(number)
    if on_letter or min(width, height) < _SMALLEST:
        across, down = LETTER[::-1] if width > max(height, LETTER[0]) else LETTER
    elif (excess := max(width, height) / _LARGEST) > 1:
        across, down = max(_SMALLEST, width / excess), max(_SMALLEST, height / excess)
    scale = min(1, across / width, (down - FOOT) / height)
    page = whole.new_page(across, down)
    drawing = source.page_as_xobject(number, whole).as_pageobject()
    place(drawing, (across - scale * width) / 2, (down + FOOT - scale * height) / 2, scale, scale)
    page.insert_obj(drawing)
    page.gen_content()
    page.close()
