"""Burns redactions into the pixels of a page. The functions run in an isolated process."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from review.production.rendering import images
from review.production.rendering.pages import Pages, opened, saved, write_unseen
from sources.ocr.pages import Box

_MARGIN = 4
"""Pixels around a box, for the strokes that overhang their letters."""
_MANY_PATHS = 40
_FEW_LETTERS = 100


@dataclass(frozen=True, slots=True)
class Piece:
    """A letter or a word on a page. A space or a line's end has no box."""

    text: str
    box: Box | None


@dataclass(frozen=True)
class BlackBox:
    box: Box
    label: str


def pieces(pdf: bytes, number: int) -> tuple[list[Piece], bool]:
    """The page's letters, and whether it may show further words in pictures or as outlines."""
    from pypdfium2 import raw

    with opened(pdf) as document:
        page = document[number]
        letters = list(_letters(page))
        kinds = [thing.type for thing in page.get_objects()]
    is_drawn = kinds.count(raw.FPDF_PAGEOBJ_PATH) > _MANY_PATHS or len(letters) < _FEW_LETTERS
    return letters, is_drawn or raw.FPDF_PAGEOBJ_IMAGE in kinds


def burnt(pdf: bytes, number: int, covers: Sequence[BlackBox], text: str) -> Pages:
    """A new page of pixels alone, with `text` as all that a search of it finds."""
    with opened(pdf) as source, opened() as document:
        image = images.drawn(source[number])
        # Reviewers' boxes come first, and lie on top: where words stood under one must not show.
        for cover in reversed(covers):
            ImageDraw.Draw(image).rectangle(box := _pixels(cover.box, image), fill="black")
            _label(image, box, cover.label)
        write_unseen(document, images.add_page(document, image), text.splitlines())
        return Pages(saved(document), 1)


def _letters(page: Any) -> Iterator[Piece]:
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
            both = layer.get_charbox(index, loose=True), layer.get_charbox(index)
            lefts, bottoms, rights, tops = zip(*both, strict=True)
            left, right = min(lefts) / width, max(rights) / width
            yield Piece(chr(code), (left, 1 - max(tops) / height, right, 1 - min(bottoms) / height))


def _pixels(box: Box, image: Image.Image) -> Box:
    left, top, right, bottom = box
    width, height = image.size
    return (
        left * width - _MARGIN,
        top * height - _MARGIN,
        right * width + _MARGIN,
        bottom * height + _MARGIN,
    )


def _label(image: Image.Image, box: Box, label: str) -> None:
    """In white, and as large as the box has room for. A narrow box gets the reason alone."""
    left, top, right, bottom = box
    reason = label.partition(": ")[2] or label
    for text, least in ((label, 22), (reason, 8)):
        length = ImageFont.load_default(100).getlength(text) / 100
        size = min(40, 0.7 * (bottom - top), 0.94 * (right - left) / length)
        if size >= least:
            middle = (left + right) / 2, (top + bottom) / 2
            ImageDraw.Draw(image).text(middle, text, "white", ImageFont.load_default(size), "mm")
            return
