"""Burns black boxes into the pixels of a page. `burnt_in` runs in an isolated process."""

from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageFont

from review.production.rendering import images, text_layer
from review.production.rendering.pages import Pages, opened, saved
from sources.ocr.pages import Box

# All of these are in pixels.
_MARGIN = 4
"""Some strokes overhang the box of their letter."""
_LARGEST_LABEL, _SMALLEST_LABEL, _SMALLEST_REASON = 40, 22, 8


@dataclass(frozen=True)
class BlackBox:
    box: Box
    label: str


def burnt_in(pdf: bytes, number: int, boxes: Sequence[BlackBox], text: str) -> Pages:
    """A new page that holds nothing but pixels, with `text` as all that a search of it finds."""
    with opened(pdf) as source, opened() as document:
        image = images.drawn(source[number])
        # Reviewers' boxes are listed first and drawn last, to hide where words stood under them.
        for each in reversed(boxes):
            ImageDraw.Draw(image).rectangle(box := _pixels(each.box, image), fill="black")
            _label(image, box, each.label)
        text_layer.write_lines(document, images.add_page(document, image), text.splitlines())
        return Pages(saved(document), 1)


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
    """Write in white, as large as the box has room for. A narrow box gets the reason alone."""
    left, top, right, bottom = box
    reason = label.partition(": ")[2] or label
    for text, least in ((label, _SMALLEST_LABEL), (reason, _SMALLEST_REASON)):
        length = ImageFont.load_default(100).getlength(text) / 100
        size = min(_LARGEST_LABEL, 0.7 * (bottom - top), 0.94 * (right - left) / length)
        if size >= least:
            middle = (left + right) / 2, (top + bottom) / 2
            ImageDraw.Draw(image).text(middle, text, "white", ImageFont.load_default(size), "mm")
            return
