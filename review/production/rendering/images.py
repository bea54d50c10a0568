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
_TINTED_SHARE = 2e-5
"""A few letters' worth of a page."""


def drawn(page: Any) -> Image.Image:
    """In mode 1 if the page is all black and white."""
    return _tinted(page) or Image.fromarray(_levels(page) >= _INK)


def as_file(page: Any, plain: bool) -> tuple[str, bytes]:
    """The suffix and content: Group 4 TIFF if black and white, as a `plain` page is, else JPEG."""
    stream = io.BytesIO()
    if not plain and (image := _tinted(page)):
        image.save(stream, "JPEG", quality=80, dpi=(DPI, DPI))
        return "jpg", stream.getvalue()
    return "tif", group4(_levels(page), _INK, DPI)


def _tinted(page: Any) -> Image.Image | None:
    """The page, if it has grey or colour: a threshold erases pale text and blackens shading."""
    sharp = {"no_smoothtext": True, "no_smoothpath": True, "no_smoothimage": True}
    pixels = page.render(scale=_SCALE / 2, **sharp).to_numpy()
    blue, green, red = (pixels[..., channel] for channel in range(3))
    low, high = np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)
    if np.mean(high - low > 24) > _TINTED_SHARE:
        colour: Image.Image = page.render(scale=_SCALE).to_pil().convert("RGB")
        return colour
    is_grey = np.mean((low > 100) & (low < 245)) > _TINTED_SHARE
    return Image.fromarray(_levels(page).copy()) if is_grey else None


@lru_cache(maxsize=1)
def _bitmap(*shape: Any, **options: Any) -> Any:
    """Getting eight fresh megabytes from the system takes as long as drawing the page."""
    import pypdfium2

    return pypdfium2.PdfBitmap.new_native(*shape, **options)


def _levels(page: Any) -> np.ndarray:
    """They stand only until the next page of that size is drawn."""
    grey: np.ndarray = page.render(scale=_SCALE, grayscale=True, bitmap_maker=_bitmap).to_numpy()
    return grey.reshape(grey.shape[:2])


def add_page(document: Any, image: Image.Image, dpi: float = DPI) -> Any:
    """A new last page that is nothing but these pixels."""
    stream = io.BytesIO()
    options = {} if image.mode == "1" else {"quality": 88}
    image.save(stream, "PDF", resolution=dpi, **options)
    with opened(stream.getvalue()) as single:
        document.import_pages(single)
    return document[len(document) - 1]
