"""Tells a small screenshot from a logo without Tesseract. Call it in an isolated process.

A row of pixels through a line of text crosses the stroke of each letter, and the rows between two
lines cross almost nothing. A logo has a word or two, and a photograph has no such rows.
"""

from itertools import groupby

from PIL import ImageStat

from sources import limits
from sources.ocr.rasters import raster

_CONTRAST = 50
"""How many of 255 levels a stroke differs from the background."""
_FEWEST_IN_A_LINE = 8
"""A row that crosses fewer strokes shows only frames and icons."""
_LINE_HEIGHTS = range(4, 25)
"""In pixels. Taller letters are a headline or a trade mark."""
_FEWEST_STROKES = 36
"""About twenty-five letters: a short sentence, and more than the name of most firms."""


def shows_text(data: bytes) -> bool:
    """Whether this picture has more lettering than a logo."""
    grey = raster(data, 0, 0, limits.LOGO_AREA).convert("L")
    background = ImageStat.Stat(grey).median[0]
    ink = grey.point(lambda level: abs(level - background) > _CONTRAST).tobytes()
    rows = [
        ink.count(b"\0\1", start, start + grey.width) for start in range(0, len(ink), grey.width)
    ]
    fewest = max(_FEWEST_IN_A_LINE, max(rows) / 4)
    lines = [list(line) for is_line, line in groupby(rows, lambda n: n >= fewest) if is_line]
    return sum(max(line) for line in lines if len(line) in _LINE_HEIGHTS) >= _FEWEST_STROKES
