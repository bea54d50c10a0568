"""What a PDF's pages show, and which of them may show words that are not in their text."""

import ctypes
import re
from typing import Any

from sources import limits
from sources.content import Content, Picture
from sources.documents.layout import deleted

# A stamp or a page number is all the text that a scanned page has.
_STAMP_CHARACTERS = 100
_LARGER_THAN_A_LOGO = 1 / 20
"""As a fraction of its page."""
_OUTLINES = 200
"""So many strokes, on a page with next to no text, may be letters."""
# These come out of a font that does not say which letters its shapes are.
_NO_LETTER = re.compile("[\0-\x08\x0e-\x1f\x80-\x9f\ue000-\uefff\ufffd]")


def page_text(content: Content, document: Any, number: int) -> tuple[str, bool]:
    """Its text, and whether it should be looked at as a picture too."""
    from pypdfium2 import raw

    page = document[number]
    if _read_marks(content, page):
        # Stamps and filled-in fields draw themselves. This makes them part of the page.
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
        page.close()
        page = document[number]
    letters = page.get_textpage()
    # U+FFFE stands where a word was hyphenated at the end of a line.
    text = letters.get_text_range().replace("\ufffe", "")
    is_garbled = len(_NO_LETTER.findall(text)) * 5 > len(text)
    hides_text = is_garbled or _hides_text(page, letters, len(text.strip()))
    page.close()
    return text, hides_text


def _read_marks(content: Content, page: Any) -> bool:
    """Notes the words that a reader struck out. True if any annotation may draw something."""
    from pypdfium2 import raw

    draws, letters = False, None
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        mark = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(mark)
        draws |= kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
        # What is hidden, or shown only in print, is read too.
        raw.FPDFAnnot_SetFlags(mark, raw.FPDF_ANNOT_FLAG_NONE)
        if kind == raw.FPDF_ANNOT_INK:
            # Handwriting.
            content.pictures.append(Picture(b""))
        elif kind == raw.FPDF_ANNOT_STRIKEOUT:
            letters, corners, lines = letters or page.get_textpage(), raw.FS_QUADPOINTSF(), []
            for line in range(raw.FPDFAnnot_CountAttachmentPoints(mark)):
                raw.FPDFAnnot_GetAttachmentPoints(mark, line, ctypes.byref(corners))
                xs, ys = ([getattr(corners, f"{axis}{n}") for n in "1234"] for axis in "xy")
                lines.append(letters.get_text_bounded(min(xs), min(ys), max(xs), max(ys)))
            if struck := " ".join(lines).strip():
                content.add_note(deleted(struck))
        raw.FPDFPage_CloseAnnot(mark)
    return draws


def _hides_text(page: Any, letters: Any, characters: int) -> bool:
    """Whether pictures or outlines on the page may show words that its text lacks.

    Pictures are added up, since scanners and printers cut a page into strips.
    """
    from pypdfium2 import raw

    is_bare = characters < _STAMP_CHARACTERS
    kinds = [raw.FPDF_PAGEOBJ_IMAGE, *[raw.FPDF_PAGEOBJ_PATH] * is_bare]
    width, height = page.get_size()
    pixels = strokes = 0
    fraction = 0.0
    for each in page.get_objects(filter=kinds):
        if each.type == raw.FPDF_PAGEOBJ_PATH:
            strokes += raw.FPDFPath_CountSegments(each)
            continue
        left, bottom, right, top = box = _bounds(each)
        own = (right - left) * (top - bottom) / max(1.0, width * height)
        if is_bare or not _lies_under_text(letters, box, own):
            across, down = each.get_px_size()
            pixels, fraction = pixels + across * down, fraction + own
    if strokes > (3 if characters else 0.5) * _OUTLINES:
        return True
    return pixels > limits.LOGO_PIXELS**2 and (is_bare or fraction > _LARGER_THAN_A_LOGO)


def _bounds(picture: Any) -> tuple[float, float, float, float]:
    """Where it lies on the page, through any forms that hold it."""
    box, form = picture.get_bounds(), picture.container
    while form is not None:
        box, form = form.get_matrix().on_rect(*box), form.container
    return box[0], box[1], box[2], box[3]


def _lies_under_text(letters: Any, box: tuple[float, float, float, float], fraction: float) -> bool:
    """Whether the picture is a background, or a scan whose words were recognised before."""
    left, bottom, right, top = box
    # A header or a stamp in the margin is no reading of the picture.
    margin = (top - bottom) / 10
    over = letters.get_text_bounded(left, bottom + margin, right, top - margin)
    return len(over.strip()) >= _STAMP_CHARACTERS * min(3, max(0.2, 15 * fraction))
