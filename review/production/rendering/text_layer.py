"""Where a page's letters stand, and invisible text that makes a picture of a page searchable.

The functions run in an isolated process.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from review.production.rendering.pages import FOOT, Pages, each_page, opened, place, saved, write
from sources.ocr.pages import Box

_MANY_PATHS = 40
"""A page with more may draw its letters as outlines."""
_FEW_LETTERS = 100
_LARGEST_LINE = 12


@dataclass(frozen=True, slots=True)
class Piece:
    """A letter or a word on a page. A space or a line's end has no box."""

    text: str
    box: Box | None
    is_invisible: bool = False
    """It is not drawn, so the same words may show in a picture anywhere else on the page."""


def read(pdf: bytes, number: int) -> tuple[list[Piece], bool]:
    """The page's letters, and whether it may show further words in pictures or as outlines."""
    from pypdfium2 import raw

    with opened(pdf) as document:
        page = document[number]
        found = list(letters(page))
        kinds = [thing.type for thing in page.get_objects()]
    is_drawn = kinds.count(raw.FPDF_PAGEOBJ_PATH) > _MANY_PATHS or len(found) < _FEW_LETTERS
    return found, is_drawn or raw.FPDF_PAGEOBJ_IMAGE in kinds


def letters(page: Any) -> Iterator[Piece]:
    """The page must be one of ours, which are neither turned nor cropped."""
    from pypdfium2 import raw

    width, height = page.get_size()
    layer = page.get_textpage()
    for index in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(layer, index)
        if raw.FPDFText_IsHyphen(layer, index) == 1:
            yield Piece("-\n", None)
        elif code < 32 or code > 0x10FFFF or 0xD800 <= code < 0xE000 or chr(code).isspace():
            yield Piece({10: "\n", 13: ""}.get(code, " "), None)
        else:
            # A font may misstate its height, so the box of the ink counts too.
            left, bottom, right, top = around(
                [layer.get_charbox(index, loose=True), layer.get_charbox(index)]
            )
            box = left / width, 1 - top / height, right / width, 1 - bottom / height
            mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(layer, index))
            yield Piece(chr(code), box, mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def around(boxes: Iterable[Box]) -> Box:
    """The smallest box that holds them all."""
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def write_in_place(document: Any, page: Any, pieces: Iterable[Piece]) -> None:
    """Write each word invisibly where it stands, so that a redaction of it covers its picture."""
    width, height = page.get_size()
    for is_word, group in groupby(pieces, lambda piece: piece.box is not None):
        word = list(group)
        if is_word and (text := _latin("".join(piece.text for piece in word))):
            left, top, right, bottom = around(piece.box for piece in word if piece.box)
            size = max(1, (bottom - top) * height)
            line = _write_invisible(document, page, text, size * 0.85)
            stretch = (right - left) * width / (line.get_bounds()[2] or 1)
            place(line, left * width, (1 - bottom) * height + size * 0.2, stretch)
    page.gen_content()


def write_lines(document: Any, page: Any, lines: Iterable[str]) -> None:
    """Write the lines invisibly from the top of the page down, wherever their picture stands."""
    kept = list(filter(None, map(_latin, lines)))
    width, height = page.get_size()
    step = min(_LARGEST_LINE, (height - 2 * FOOT) / (len(kept) or 1))
    for number, text in enumerate(kept, 1):
        line = _write_invisible(document, page, text, step * 0.8)
        squeeze = min(1, (width - 2 * FOOT) / (line.get_bounds()[2] or 1))
        place(line, FOOT, height - FOOT - number * step, squeeze)
    page.gen_content()


def searchable(pages: Pages, text: str) -> Pages:
    """Scanned pages with the text that was recognised in them, spread evenly over them."""
    lines = text.splitlines()
    share = -(-len(lines) // pages.count)
    with opened(pages.pdf) as document:
        for number, page in enumerate(each_page(document)):
            write_lines(document, page, lines[number * share : (number + 1) * share])
        return Pages(saved(document), pages.count)


def _write_invisible(document: Any, page: Any, text: str, size: float) -> Any:
    from pypdfium2 import raw

    line = write(document, page, text, size)
    raw.FPDFTextObj_SetTextRenderMode(line, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    return line


def _latin(text: str) -> str:
    """The fonts that every PDF reader has can spell nothing else."""
    return text.encode("cp1252", "ignore").decode("cp1252").strip()
