"""The pages of a PDF or a picture, as images that we made. Call these in an isolated process."""

import ctypes
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from sources.ocr import rasters
from sources.ocr.pages import Box, is_pdf

_DPI = 150
_PIXELS = 4_000_000
_FEW_COLOURS = 4096
_GRID = 10_000
_BOXES_A_PAGE = 300


@dataclass(frozen=True)
class Drawing:
    content: bytes
    media_type: str


@dataclass(frozen=True)
class Sheet:
    width: int
    height: int
    boxes: Sequence[Box] = ()
    """Where the phrases that were asked for stand."""


def page_image(data: bytes, page: int = 0, dpi: int = _DPI, most_pixels: int = _PIXELS) -> Drawing:
    """The page, counted from 0. It is encoded afresh, so no byte of the sender's is in it."""
    image = rasters.raster(data, page, dpi, most_pixels)
    image.info = {}
    file = io.BytesIO()
    if image.getcolors(_FEW_COLOURS) and not data.startswith(b"\xff\xd8"):
        image.save(file, "PNG", compress_level=3)
        return Drawing(file.getvalue(), "image/png")
    image.save(file, "JPEG", quality=88)
    return Drawing(file.getvalue(), "image/jpeg")


def sheets(data: bytes, most: int, phrases: Sequence[str] = ()) -> tuple[int, list[Sheet]]:
    """How many pages there are, and the shape of the first `most`."""
    if not is_pdf(data):
        count, shapes = rasters.page_count(data), rasters.shapes(data)
        return count, [Sheet(*shape) for shape in islice(shapes, min(count, most))]
    with rasters.opened_pdf(data) as document:
        found = []
        for page in islice(document, most):
            width, height = (round(side * _DPI / 72) for side in page.get_size())
            found.append(Sheet(width, height, [*islice(_boxes(page, phrases), _BOXES_A_PAGE)]))
            page.close()
        return len(document), found


def _boxes(page: Any, phrases: Sequence[str]) -> Iterator[Box]:
    if not phrases:
        return
    letters = page.get_textpage()
    for phrase in phrases:
        search = letters.search(phrase, match_whole_word=phrase.isascii())
        while hit := search.get_next():
            for number in range(letters.count_rects(*hit)):
                left, bottom, right, top = letters.get_rect(number)
                xs, ys = zip(_share(page, left, top), _share(page, right, bottom), strict=True)
                yield min(xs), min(ys), max(xs), max(ys)


def _share(page: Any, x: float, y: float) -> tuple[float, float]:
    """A point of the PDF as shares of the image, which may be turned and cropped."""
    from pypdfium2 import raw

    across, down = ctypes.c_int(), ctypes.c_int()
    raw.FPDF_PageToDevice(page, 0, 0, _GRID, _GRID, 0, x, y, across, down)
    return across.value / _GRID, down.value / _GRID
