"""Numbers as people type them: $1,200, (300), 1.200,50, 12%."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from reports.metrics import Scores
from screening.frame import Frame, is_missing

LARGEST = 1e30

_CURRENCY = re.compile(
    r"(?:\b[A-Z]{1,2})?\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|CNY|INR|SEK|NOK|DKK|kr\.?|zł"
)
_FIGURE = re.compile(
    r"(?P<open>\()? ?(?P<sign>[-+])? ?(?P<digits>[.,]?\d(?:[\d.,' _]*\d)?\.?)(?P<power>e[-+]?\d+)?"
    r" ?(?P<unit>%|k|m|bn)? ?(?(open)\)|(?P<after>-)?)",
    re.IGNORECASE,
)
_DIGITS = {
    # The twos are India's lakhs and crores.
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:{gap}\d{{2,3}})*{gap}\d{{3}})(?:[{mark}]\d*)?")
    for mark, gap in ((".", "[,' _]"), (",", "[.' _]"))
}
_UNITS = {"": 1, "%": 0.01, "k": 1e3, "m": 1e6, "bn": 1e9}
_SIGNS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{RIGHT SINGLE QUOTATION MARK}", "--'")


def readings(cell: str) -> dict[str, float]:
    """What a cell is worth under each decimal mark that makes it a number. Blank is NaN."""
    text = cell
    if not cell.isdecimal():
        text = unicodedata.normalize("NFKC", cell[:60]).translate(_SIGNS)
        text = " ".join(_CURRENCY.sub("", text).split()).removeprefix("'")
        text = text.removeprefix('="').removesuffix('"')
    if is_missing(text):
        return {".": math.nan, ",": math.nan}
    if len(cell) > 60 or not (match := _FIGURE.fullmatch(text)):
        return {}
    sign = -1 if match["open"] or match["after"] or match["sign"] == "-" else 1
    values = {}
    for mark, pattern in _DIGITS.items():
        if pattern.fullmatch(match["digits"]):
            plain = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".")
            value = float(plain + (match["power"] or "")) * _UNITS[(match["unit"] or "").lower()]
            if value < LARGEST:
                values[mark] = sign * value
    return values


def read_figures(frame: Frame, names: Sequence[str], mark: str | None) -> dict[str, Scores]:
    """Those of the columns that hold mostly numbers. Any other cell in one is an error.

    `1.200` is read with the decimal mark given, else the one that its column proves, else the one
    that the whole table proves. Without proof it is refused, while `1,200` is taken as thousands.
    """
    parsed = {}
    for name in names:
        cells = frame.columns[name]
        values = {cell: readings(cell) for cell in dict.fromkeys(cells)}
        filled = [values[cell] for cell in cells if not _is_blank(values[cell])]
        if 2 * sum(map(bool, filled)) > len(filled):
            parsed[name] = values
    proven = {
        name: [next(iter(each)) for each in values.values() if len(each) == 1]
        for name, values in parsed.items()
    }
    marks = {each for column in proven.values() for each in column}

    columns = {}
    for name, values in parsed.items():
        own = mark or max(".,", key=(proven[name] or list(marks)).count)
        unsure = not mark and not proven[name] and len(marks) != 1
        cells = frame.columns[name]
        for cell, each in values.items():
            if own not in each:
                problem = f"does not use {own!r} as its decimal mark" if each else "is not a number"
                fix = "Correct it, or leave the column out with --ignore."
                raise frame.error(name, cells.index(cell), f"{problem}. {fix}")
            if unsure and abs(each["."]) < abs(each[","]):
                fix = "Say which is the decimal mark with --decimal-mark."
                raise frame.error(name, cells.index(cell), f"can be read two ways. {fix}")
        columns[name] = np.array([values[cell][own] for cell in cells])
    return columns


def _is_blank(values: dict[str, float]) -> bool:
    return math.isnan(values.get(".", 0))
