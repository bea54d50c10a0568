"""Makes a page easier to read: dark on light, evenly lit, free of specks, and straight."""

import numpy as np
from PIL import Image, ImageChops, ImageFilter, ImageOps, ImageStat

from sources.ocr.pages import Box

_MOST_SKEW = 15
_CONTRAST = 20
"""How many of 255 levels darker than the paper around it a mark must be."""
_CELL = 12
"""A letter fills more pixels of a square this wide than its side has. A speck does not."""
_SAMPLED_SIDE = 1000
_SAMPLED_MARKS = 40_000


def dark_on_light(grey: Image.Image) -> Image.Image:
    """Most of a page is its background, so the letters pull the mean away from the median."""
    levels = ImageStat.Stat(grey)
    return ImageOps.invert(grey) if levels.median[0] < min(110, levels.mean[0]) else grey


def evenly_lit(grey: Image.Image) -> Image.Image:
    """The page without the shadows and tint of its paper, which one threshold cannot follow."""
    small = grey.reduce(max(1, max(grey.size) // 150))
    paper = small.filter(ImageFilter.MaxFilter(5)).filter(ImageFilter.BoxBlur(2))
    light = np.asarray(paper.resize(grey.size, Image.Resampling.BILINEAR), np.float32)
    levels = np.asarray(grey, np.float32) * 255 / np.maximum(light, 1)
    # What is nearly as light as the paper is its grain.
    return Image.fromarray(np.where(levels > 255 - 2 * _CONTRAST, 255, levels).astype(np.uint8))


def despeckled(grey: Image.Image) -> Image.Image:
    """The page without single pixels that are far from all eight of their neighbours."""
    levels = np.asarray(grey)
    padded = np.pad(levels, 1, mode="edge")
    height, width = levels.shape
    around = [
        padded[down : down + height, across : across + width]
        for down in range(3)
        for across in range(3)
        if (down, across) != (1, 1)
    ]
    darkest, lightest = around[0].copy(), around[0].copy()
    for each in around[1:]:
        np.minimum(darkest, each, out=darkest)
        np.maximum(lightest, each, out=lightest)
    return Image.fromarray(np.clip(levels, darkest, lightest))


def without_rules(grey: Image.Image) -> Image.Image:
    """A straight page without the lines of its tables, inside which Tesseract may read nothing."""
    length = max(40, max(grey.size) // 30)
    ink = grey.point(lambda level: 255 * (level < 200))
    rules = Image.new("L", grey.size)
    for along in ((length, 0), (0, length)):
        middles = ink.filter(ImageFilter.BoxBlur((along[0] / 2, along[1] / 2)))
        middles = middles.point(lambda level: 255 * (level > 245))
        whole = middles.filter(ImageFilter.BoxBlur((along[0] / 2 + 2, along[1] / 2 + 2)))
        rules = ImageChops.lighter(rules, whole.point(lambda level: 255 * (level > 0)))
    return ImageChops.lighter(grey, rules)


def marks(grey: Image.Image) -> np.ndarray:
    """Where a reduced copy has ink, as rows of x and y. Grain and dust are left out."""
    small = grey.reduce(_reduction(grey.size))
    depth = np.asarray(small.filter(ImageFilter.BoxBlur(8)), np.int16) - np.asarray(small)
    grain = np.quantile(np.abs(depth[::4, ::4]), 0.25)
    places = np.argwhere(depth > max(_CONTRAST, 12 * grain))[:, ::-1]
    cells = places[:, 0] // _CELL * small.height + places[:, 1] // _CELL
    kept: np.ndarray = places[np.bincount(cells)[cells] >= _CELL]
    return kept


def ink_in_and_outside(boxes: list[Box], grey: Image.Image) -> tuple[int, int]:
    """How many of the image's `marks` lie within the boxes, and how many do not."""
    width, height = (side / _reduction(grey.size) for side in grey.size)
    covered = np.zeros((int(height) + 2, int(width) + 2), bool)
    for left, top, right, bottom in boxes:
        rows = slice(max(0, int(top * height) - 3), int(bottom * height) + 4)
        covered[rows, max(0, int(left * width) - 3) : int(right * width) + 4] = True
    x, y = marks(grey).T
    inside = int(covered[y, x].sum())
    return inside, len(x) - inside


def _reduction(size: tuple[int, int]) -> int:
    return max(1, round(max(size) / _SAMPLED_SIDE))


def skew(places: np.ndarray) -> float:
    """The degrees by which to turn a page anticlockwise so that its lines lie level or upright.

    Seen along its lines, a page's ink falls into the sharpest bands.
    """
    if len(places) < 100:
        return 0.0
    chance = np.random.default_rng(0)
    some = places[chance.integers(len(places), size=min(len(places), _SAMPLED_MARKS))]
    # On whole pixels, an angle of exactly zero would always look the sharpest.
    x, y = (some + chance.random(some.shape)).T

    def sharpness(degrees: float) -> float:
        sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
        views = y * cosine - x * sine, x * cosine + y * sine
        bands = (np.bincount(((view - view.min()) / 2).astype(int)) for view in views)
        return max(float(np.square(np.diff(band)).sum()) for band in bands)

    rough = max(np.arange(-_MOST_SKEW, _MOST_SKEW + 0.1, 0.5), key=sharpness)
    best = max(rough + np.arange(-0.4, 0.41, 0.1), key=sharpness)
    return float(best) if abs(best) > 0.25 and sharpness(best) > 1.2 * sharpness(0) else 0.0
