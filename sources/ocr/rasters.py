"""A page of a PDF or a picture, as pixels. Call these in an isolated process."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from PIL import Image, ImageOps, ImageSequence, ImageStat, UnidentifiedImageError

from sources import limits
from sources.errors import UnreadableError
from sources.ocr.pages import is_pdf

# Pillow knows more kinds, and opens one of them by running Ghostscript.
_KINDS = ("PNG", "JPEG", "TIFF", "GIF", "BMP", "DIB", "WEBP", "JPEG2000", "AVIF")
_ORIENTATION = 0x0112
_POINTS_AN_INCH = 72
_JUST_UNDER = 0.99999
"""Sizes are rounded up, and one pixel too many would resample a whole scan."""


def page_count(data: bytes) -> int:
    """The pages of a PDF or a TIFF, or the frames of an animation."""
    if is_pdf(data):
        with opened_pdf(data) as document:
            return len(document)
    with _picture(data) as picture:
        # A camera's further frames are previews of the first.
        return 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)


def pixels(data: bytes) -> int:
    with _picture(data) as picture:
        return picture.width * picture.height


def shapes(data: bytes) -> Iterator[tuple[int, int]]:
    """The width and height of each page of a picture, as `raster` gives it with no limit."""
    with _picture(data) as picture:
        for frame in ImageSequence.Iterator(picture):
            _check_size(frame)
            shape = frame.width, int(frame.height * _stretch(frame))
            is_turned = frame.format != "TIFF" and frame.getexif().get(_ORIENTATION) in range(5, 9)
            yield shape[::-1] if is_turned else shape


def raster(data: bytes, page: int, dpi: float, most_pixels: int) -> Image.Image:
    """The page, counted from 0, as a viewer shows it: opaque, in mode L or RGB, pixels square.

    A PDF is drawn at `dpi` and a picture keeps its size, unless that would pass `most_pixels`.
    """
    if is_pdf(data):
        with opened_pdf(data) as document:
            document.init_forms()
            return _drawn(document[page], dpi, most_pixels)
    with _picture(data) as picture:
        picture.seek(page)
        _check_size(picture)
        image = _opaque(picture)
        stretch = _stretch(picture)
        scale = min(1.0, math.sqrt(most_pixels / (image.width * image.height * stretch)))
        if scale < 1 or stretch > 1:
            size = max(1, int(image.width * scale)), max(1, int(image.height * scale * stretch))
            image = image.resize(size, Image.Resampling.LANCZOS)
        image.getexif().update(picture.getexif())
        return ImageOps.exif_transpose(image)


def for_ocr(data: bytes, page: int, dpi: float, most_pixels: int, own_text: bool) -> Image.Image:
    """`raster`, but a scanned page keeps its resolution, at which its specks are single pixels.

    Without `own_text`, the text that can be copied from a PDF is not drawn. A stamp that is easy
    to read then cannot pass for a reading of the scan under it.
    """
    if not is_pdf(data):
        return raster(data, page, dpi, most_pixels)
    from pypdfium2 import raw

    with opened_pdf(data) as document:
        document.init_forms()
        sheet = document[page]
        drawn = list(sheet.get_objects())
        if not own_text and _is_legible(sheet.get_textpage().get_text_range()):
            for each in drawn:
                raw.FPDFPageObj_SetIsActive(each, each.type != raw.FPDF_PAGEOBJ_TEXT)
            drawn = [each for each in drawn if each.type != raw.FPDF_PAGEOBJ_TEXT]
        if len(drawn) == 1 and drawn[0].type == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = drawn[0].get_bounds()
            area = max(1.0, (right - left) * (top - bottom))
            dpi = _POINTS_AN_INCH * math.sqrt(math.prod(drawn[0].get_px_size()) / area)
        return _drawn(sheet, dpi, most_pixels)


def _is_legible(text: str) -> bool:
    """A font that does not say which letters its shapes are gives other characters."""
    letters = "".join(text.split())
    return sum(not each.isprintable() or each == "\ufffd" for each in letters) * 10 <= len(letters)


def _drawn(page: Any, dpi: float, most_pixels: int) -> Image.Image:
    width, height = page.get_size()
    scale = min(dpi / _POINTS_AN_INCH, math.sqrt(most_pixels / (width * height)))
    image: Image.Image = page.render(scale=scale * _JUST_UNDER).to_pil().convert("RGB")
    return image


@contextmanager
def opened_pdf(data: bytes) -> Iterator[Any]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        raise UnreadableError("encrypted" if locked else "damaged") from None
    with document:
        yield document


@contextmanager
def _picture(data: bytes) -> Iterator[Image.Image]:
    with warnings.catch_warnings(action="ignore"):
        try:
            with Image.open(io.BytesIO(data), formats=_KINDS) as picture:
                yield picture
        except UnidentifiedImageError:
            raise UnreadableError("a damaged or unsupported kind of picture") from None
        except Image.DecompressionBombError:
            raise _too_large() from None


def _stretch(picture: Image.Image) -> float:
    """A fax has half as many lines an inch as it has columns."""
    across, down = map(float, picture.info.get("dpi") or (1, 1))
    return across / down if down and 1.2 < across / down < 4 else 1.0


def _check_size(picture: Image.Image) -> None:
    if picture.width * picture.height > limits.PICTURE_PIXELS:
        raise _too_large()


def _too_large() -> UnreadableError:
    return UnreadableError(f"a picture past the limit of {limits.PICTURE_PIXELS:,} pixels")


def _opaque(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        # Converting would clip every level above 255.
        levels = picture.convert("F")
        top: Any = levels.getextrema()[1]
        return levels.point(lambda level: level * (255 / (top or 1))).convert("L")
    if not picture.has_transparency_data:
        return picture.convert("L" if picture.mode in ("1", "L") else "RGB")
    layer = picture.convert("RGBA")
    alpha = layer.getchannel("A")
    # White letters on nothing would vanish on white.
    darkest, _ = ImageStat.Stat(layer.convert("L"), alpha).extrema[0]
    ground = Image.new("RGB", layer.size, "dimgray" if 200 < darkest <= 255 else "white")
    ground.paste(layer, mask=alpha)
    return ground
