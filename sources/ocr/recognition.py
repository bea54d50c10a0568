"""Reads one page. Call it in an isolated process."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from PIL import Image, ImageFilter, ImageStat

from sources import limits
from sources.errors import UnreadableError
from sources.ocr import cleaning, tesseract
from sources.ocr.pages import Box, Page, Word
from sources.ocr.rasters import for_ocr

_DPI = 300
_SMALL = 2_500_000
"""A picture of fewer pixels is likely a screenshot, with letters too small for Tesseract."""
_LEAST_SIDE, _LEAST_LENGTH = 10, 48
"""A smaller picture is a spacer, a rule or an icon."""
_LONGEST_SIDE = 30_000
"""Tesseract counts pixels in 16 bits."""
_LEAST_MARKS, _FEW_MARKS = 20, 20_000
_EVEN = 8
"""A blank page's levels have a smaller standard deviation, and a photograph's a larger."""
_GOOD_ENOUGH = 0.1
"""A first reading with less doubt is not tried again."""
_A_WORD_AT_ALL = 30
"""Below this confidence, the ink under a word does not count as read."""
_A_SIGNATURE = 4_000
"""The marks that a signature and a logo may have between them."""
_ANY_WAY_UP, _UPRIGHT, _ONE_BLOCK = 1, 3, 6
"""Tesseract's page segmentation modes."""


@dataclass(frozen=True)
class _Attempt:
    image: Image.Image
    degrees: float
    layout: int
    has_rules: bool = True


def recognise(
    data: bytes, page: int, program: str, languages: str, quick: bool = False, own_text: bool = True
) -> Page:
    """The words on a page of a PDF or a picture, with their boxes on `rasters.raster`'s image.

    A poor reading is tried again in other ways, unless `quick`. `own_text` is as in `for_ocr`.
    """
    grey = for_ocr(data, page, _DPI, limits.OCR_PIXELS, own_text).convert("L")
    if min(grey.size) < _LEAST_SIDE or max(grey.size) < _LEAST_LENGTH:
        return Page(is_blank=True)
    grey = cleaning.dark_on_light(grey)
    clean = cleaning.despeckled(grey)
    is_small = grey.width * grey.height < _SMALL
    # The full stops of a screenshot are single pixels too.
    grey = _scaled(grey if is_small else clean, 2 if is_small else 1)
    marks = cleaning.marks(_scaled(clean, 2 if is_small else 1))
    if len(marks) < _LEAST_MARKS:
        return Page(is_blank=ImageStat.Stat(grey.reduce(8)).stddev[0] < _EVEN)
    turns = tesseract.finds_orientation(program) and not quick
    first = _Attempt(grey, cleaning.skew(marks), _ANY_WAY_UP if turns else _UPRIGHT)
    best = _read(first, program, languages, limits.OCR_SECONDS)
    if quick or (best.doubt < _GOOD_ENOUGH and not best.has_unread_ink):
        return best
    with suppress(UnreadableError):
        for attempt in _further_attempts(first, len(marks) < _FEW_MARKS):
            found = _read(attempt, program, languages, limits.OCR_RETRY_SECONDS)
            best = max(best, found, key=lambda each: each.merit * (1 - each.doubt))
            if not best.is_doubtful:
                break
    return best


def _scaled(grey: Image.Image, scale: float) -> Image.Image:
    scale = min(scale, _LONGEST_SIDE / max(grey.size))
    size = max(1, round(grey.width * scale)), max(1, round(grey.height * scale))
    return grey.resize(size, Image.Resampling.BICUBIC)


def _further_attempts(first: _Attempt, has_few_words: bool) -> Iterator[_Attempt]:
    smooth = cleaning.evenly_lit(first.image.filter(ImageFilter.MedianFilter(3)))
    yield replace(first, image=smooth, has_rules=False)
    # Tesseract cannot tell which way up a few words are, and may take them for a drawing.
    if has_few_words or first.layout != _ANY_WAY_UP:
        for turn in (0, 90, 270, 180):
            yield _Attempt(
                smooth, first.degrees + turn, _ONE_BLOCK if has_few_words else _UPRIGHT, False
            )


def _read(attempt: _Attempt, program: str, languages: str, seconds: int) -> Page:
    image = attempt.image
    paper = int(ImageStat.Stat(image).median[0])
    turned = image.rotate(attempt.degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=paper)
    if not attempt.has_rules:
        turned = cleaning.without_rules(turned)
    words = tesseract.run(
        program, turned.tobytes(), turned.size, languages, attempt.layout, seconds
    )
    placed = (replace(word, box=_turned_back(word.box, turned.size, attempt)) for word in words)
    # Taking out the rules is slow, and most pages pass with them in.
    is_unread = _is_unread(words, turned) and _is_unread(words, cleaning.without_rules(turned))
    return Page(tuple(placed), has_unread_ink=is_unread)


def _is_unread(words: list[Word], image: Image.Image) -> bool:
    """Whether most of the ink lies outside the words. Tesseract passes over such ink in silence."""
    boxes = [word.box for word in words if word.confidence >= _A_WORD_AT_ALL]
    inside, outside = cleaning.ink_in_and_outside(boxes, image)
    return outside > max(inside, _A_SIGNATURE)


def _turned_back(box: Box, size: tuple[int, int], attempt: _Attempt) -> Box:
    """The upright box, on the page as it came, around a box on the turned page."""
    sine, cosine = math.sin(math.radians(attempt.degrees)), math.cos(math.radians(attempt.degrees))
    corners = [((x - 0.5) * size[0], (y - 0.5) * size[1]) for x in box[::2] for y in box[1::2]]
    across = [0.5 + (x * cosine - y * sine) / attempt.image.width for x, y in corners]
    down = [0.5 + (x * sine + y * cosine) / attempt.image.height for x, y in corners]
    return max(0, min(across)), max(0, min(down)), min(1, max(across)), min(1, max(down))
