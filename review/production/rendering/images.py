"""Pages as pixels, and pixels as pages. The functions run in an isolated process."""

import io
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from review.production.rendering.pages import opened
from review.production.rendering.tiff import group4

DPI = 300
# A hair under, or rounding up would give a letter page one more row of pixels.
_SCALE = DPI / 72 - 1e-6
_INK = 160
"""A grey level below this is black."""
_COLOUR_SPREAD = 24
"""A pixel is coloured if its red, green and blue differ by more."""
_DARKEST_GREY, _LIGHTEST_GREY = 100, 245
_TINTED_SHARE = 2e-5
"""A few letters' worth of a page."""


def drawn(page: Any) -> Image.Image:
    """The page's pixels, at one bit each if it is all black and white."""
    return _tinted(page) or Image.fromarray(_levels(page) >= _INK)


def as_file(page: Any, is_black_and_white: bool) -> tuple[str, bytes]:
    """The suffix and content of a Group 4 TIFF, or of a JPEG if the page has grey or colour."""
    stream = io.BytesIO()
    if not is_black_and_white and (image := _tinted(page)):
        image.save(stream, "JPEG", quality=80, dpi=(DPI, DPI))
        return "jpg", stream.getvalue()
    return "tif", group4(_levels(page), _INK, DPI)


def _tinted(page: Any) -> Image.Image | None:
    """The page, if it has grey or colour: a threshold erases pale text and blackens shading."""
    sharp = {"no_smoothtext": True, "no_smoothpath": True, "no_smoothimage": True}
    pixels = page.render(scale=_SCALE / 2, **sharp).to_numpy()
    blue, green, red = (pixels[..., channel] for channel in range(3))
    low, high = np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)
    if np.mean(high - low > _COLOUR_SPREAD) > _TINTED_SHARE:
        colour: Image.Image = page.render(scale=_SCALE).to_pil().convert("RGB")
        return colour
    is_grey = np.mean((low > _DARKEST_GREY) & (low < _LIGHTEST_GREY)) > _TINTED_SHARE
    return Image.fromarray(_levels(page).copy()) if is_grey else None


@lru_cache(maxsize=1)
def _bitmap(*shape: Any, **options: Any) -> Any:
    """One bitmap is reused, since getting its memory afresh takes as long as drawing the page."""
    import pypdfium2

    return pypdfium2.PdfBitmap.new_native(*shape, **options)


def _levels(page: Any) -> np.ndarray:
    """The page's grey levels. They are overwritten when the next page of that size is drawn."""
    grey: np.ndarray = page.render(scale=_SCALE, grayscale=True, bitmap_maker=_bitmap).to_numpy()
    return grey.reshape(grey.shape[:2])


def add_page(document: Any, image: Image.Image, dpi: float = DPI) -> Any:
    """A new last page that is nothing but these pixels."""
    stream = io.BytesIO()
    # A JPEG would keep the comment of the picture that it came from.
    image.info = {}
    options = {} if image.mode == "1" else {"quality": 88}
    image.save(stream, "PDF", resolution=dpi, **options)
    with opened(stream.getvalue()) as single:
        document.import_pages(single)
    return document[len(document) - 1]
