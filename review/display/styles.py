"""What is kept of an element's CSS: enough to look as it did, and nothing that can hide a word.

Every value is parsed and written afresh. One that is not understood is dropped.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from PIL import ImageColor

Colour = tuple[int, ...]
Rules = dict[str, str]

_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)
_LEAST_CONTRAST = 1.5
"""As WCAG measures it. Light grey small print has more."""
_SMALLEST_LEGIBLE, _SMALLEST_SHOWN, _LARGEST_SHOWN = 5, 10, 48
"""Sizes of a font, in pixels, as are the next."""
_WIDEST_MARGIN, _WIDEST_BORDER, _WIDEST_BOX = 96, 6, 760
_PIXELS = {"": 1.0, "px": 1.0, "pt": 4 / 3, "pc": 16.0, "in": 96.0, "cm": 37.8, "mm": 3.78}
_LENGTH = re.compile(r"(-?(?:\d{1,6}(?:\.\d*)?|\.\d+))([a-z]*|%)")
_TOKEN = re.compile(r"[\w-]+\([^()]*\)|\S+")
_SIZES = {"xx-small": 9, "x-small": 10, "small": 13, "medium": 16, "large": 18, "x-large": 24}
_FONT_TAG_SIZES = (10, 13, 16, 18, 24, 32, 48)
_SIDES = ("", "-top", "-right", "-bottom", "-left")
_KEYWORDS = {
    "font-weight": re.compile(r"bold|bolder|normal|[4-9]00"),
    "font-style": re.compile(r"italic|oblique|normal"),
    "text-align": re.compile(r"left|right|center|justify"),
    "vertical-align": re.compile(r"top|middle|bottom|baseline|sub|super"),
    "border-collapse": re.compile(r"collapse|separate"),
    "list-style-type": re.compile(r"disc|circle|square|decimal|(lower|upper)-(alpha|roman)"),
}
_LINES = ("solid", "dotted", "dashed", "double", "none")
_HIDING = {
    "display": re.compile("none"),
    "visibility": re.compile("hidden|collapse"),
    "opacity": re.compile(r"0|0?\.0\d*"),
    "color": re.compile(r"transparent|rgba\(.*,\s*0?\.?0\)"),
    "mso-hide": re.compile("all"),
    "max-height": re.compile("[01](px)?"),
    "text-indent": re.compile(r"-\d{3,}.*"),
    "left": re.compile(r"-\d{3,}.*"),
}


@dataclass(frozen=True, slots=True)
class Look:
    """What an element hands down to the text inside it."""

    ink: Colour = _BLACK
    paper: Colour = _WHITE
    size: float = 16
    is_concealed: bool = False

    @property
    def hides_text(self) -> bool:
        darker, lighter = sorted(map(luminance, (self.ink, self.paper)))
        is_faint = (lighter + 0.05) / (darker + 0.05) < _LEAST_CONTRAST
        return self.is_concealed or self.size < _SMALLEST_LEGIBLE or is_faint


def restyled(
    tag: str, attributes: Mapping[str, str], outer: Look, is_box: bool
) -> tuple[Rules, Look]:
    """The rules to give the element. Only a box has edges: a span's could cover other lines."""
    given = _from_attributes(tag, attributes) | dict(_declarations(attributes.get("style", "")))
    rules = {
        name: given[name] for name, rule in _KEYWORDS.items() if rule.fullmatch(given.get(name, ""))
    }
    is_concealed = any(rule.fullmatch(given.get(name, "")) for name, rule in _HIDING.items())
    look = replace(outer, is_concealed=outer.is_concealed or is_concealed or "hidden" in attributes)
    if ink := _colour(given.get("color", "")):
        look, rules["color"] = replace(look, ink=ink), as_hex(ink)
    if paper := _colour(given.get("background-color", "") or given.get("background", "")):
        look, rules["background-color"] = replace(look, paper=paper), as_hex(paper)
    if (size := _font_size(given.get("font-size", ""), outer.size)) is not None:
        look = replace(look, size=size)
        rules["font-size"] = f"{min(max(size, _SMALLEST_SHOWN), _LARGEST_SHOWN):.0f}px"
    if family := given.get("font-family"):
        rules["font-family"] = _generic_family(family)
    drawn = given.get("text-decoration", "") + given.get("text-decoration-line", "")
    if lines := [line for line in ("underline", "line-through") if line in drawn]:
        rules["text-decoration"] = " ".join(lines)
    if given.get("white-space", "").startswith("pre"):
        rules["white-space"] = "pre-wrap"
    return rules | (dict(_box(given, look.size)) if is_box else {}), look


def _from_attributes(tag: str, attributes: Mapping[str, str]) -> Rules:
    names = {"bgcolor": "background-color", "width": "width", "valign": "vertical-align"}
    names |= {"font": {"color": "color", "face": "font-family"}, "body": {"text": "color"}}.get(
        tag, {} if tag in ("table", "img") else {"align": "text-align"}
    )
    found = {names[name]: attributes[name].strip().lower() for name in names if name in attributes}
    if tag == "font" and (size := re.fullmatch(r"([+-]?)(\d)", attributes.get("size", ""))):
        step = int(size[0]) + (3 if size[1] else 0)
        found["font-size"] = f"{_FONT_TAG_SIZES[min(max(step, 1), 7) - 1]}px"
    return found


def _declarations(style: str) -> Iterator[tuple[str, str]]:
    for declaration in style.lower().replace("!important", "").split(";"):
        name, _, value = declaration.partition(":")
        yield name.strip(), value.strip()[:200]


def _box(given: Rules, font_size: float) -> Iterator[tuple[str, str]]:
    for name, value in given.items():
        kind, dash, side = name.partition("-")
        if dash + side not in _SIDES:
            continue
        tokens = _TOKEN.findall(value)[:4]
        lengths = [_pixels(token, font_size) for token in tokens]
        if kind in ("margin", "padding") and tokens:
            yield (
                name,
                " ".join(f"{min(max(each or 0, 0), _WIDEST_MARGIN):.0f}px" for each in lengths),
            )
        elif kind == "border":
            width = next((each for each in lengths if each is not None), 1)
            line = next((token for token in tokens if token in _LINES), "none")
            width = min(max(width, 0), _WIDEST_BORDER)
            yield name, f"{width:.0f}px {line} {as_hex(_colour(value) or _BLACK)}"
        elif name == "width" and re.fullmatch(r"([1-9]\d|100)(\.\d+)?%", value):
            yield name, value
        elif name == "width" and lengths and lengths[0] and not value.endswith("%"):
            yield name, f"{min(max(lengths[0], 1), _WIDEST_BOX):.0f}px"


def _pixels(value: str, font_size: float) -> float | None:
    if not (length := _LENGTH.fullmatch(value)):
        return None
    unit = {**_PIXELS, "em": font_size, "rem": 16, "%": font_size / 100}.get(length[2])
    return None if unit is None else float(length[1]) * unit


def _font_size(value: str, outer: float) -> float | None:
    size = _SIZES.get(value) or _pixels(value, outer)
    return None if size is None else min(size, 1000)


def _generic_family(names: str) -> str:
    """A named font may be one of symbols, in which words cannot be read."""
    if re.search("mono|courier|consolas", names):
        return "monospace"
    return "serif" if re.match("[\"']?(times|georgia|garamond|cambria|serif)", names) else "inherit"


def _colour(value: str) -> Colour | None:
    for token in _TOKEN.findall(value):
        spelling = f"#{token}" if re.fullmatch("[0-9a-f]{6}", token) else token
        try:
            red, green, blue, *alpha = ImageColor.getrgb(spelling)
        except ValueError:
            continue
        return None if alpha and alpha[0] < 255 else tuple(min(c, 255) for c in (red, green, blue))
    return None


def as_hex(colour: Colour) -> str:
    return f"#{bytes(colour).hex()}"


def luminance(colour: Colour) -> float:
    weights = 0.2126, 0.7152, 0.0722
    return float(sum(w * (level / 255) ** 2.2 for w, level in zip(weights, colour, strict=True)))
