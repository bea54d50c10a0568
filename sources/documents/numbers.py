"""A spreadsheet's numbers as their formats show them.

This differs from Excel in three ways. Thousands are not grouped, so that a search finds a figure
however it was formatted. Cents are never rounded away. Dates are all written year first.
"""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import lru_cache, partial

Format = Callable[[float], str]

_TOKEN = re.compile(r'(?is)"[^"]*"?|\\.|[_*].|\[[^\]]*\]?|General|E[+-]|.')
_BUILT_IN = {2: "0.00", 4: "0.00", 9: "0%", 10: "0.00%", 39: "0.00", 40: "0.00", 43: "0.00"}
_BUILT_IN |= {5: "$0", 6: "$0", 42: "$0", 7: "$0.00", 8: "$0.00", 44: "$0.00", 46: "[h]:mm:ss"}
_BUILT_IN |= dict.fromkeys([*range(14, 18), *range(27, 37), *range(50, 59)], "yyyy-mm-dd")
_BUILT_IN |= dict.fromkeys([18, 19, 20, 21, 45, 47], "h:mm") | {22: "yyyy-mm-dd h:mm"}
_DIGITS = {"0", "#", "?"}
_LONGEST_CODE = 255
_SECONDS_A_DAY = 86_400
_END_OF_DAYS = 2_900_000
"""Later days than this lie near the year 10000, where the calendar ends."""


def general(value: float) -> str:
    """Excel keeps 15 digits. Any more are the noise of binary fractions."""
    return f"{value:.15g}"


def number_format(number: int, codes: dict[int, str], from_1904: bool) -> Format:
    """The format of that number, among a workbook's own codes or those built in."""
    return _compiled(codes.get(number, _BUILT_IN.get(number, ""))[:_LONGEST_CODE], from_1904)


@lru_cache(maxsize=1024)
def _compiled(code: str, from_1904: bool) -> Format:
    tokens = _TOKEN.findall(code)
    tokens = tokens[: tokens.index(";")] if ";" in tokens else tokens
    signs = "".join(token for token in tokens if len(token) == 1).lower()
    if any(re.fullmatch(r"(?i)\[(h+|m+|s+)\]", token) for token in tokens):
        return _duration
    if re.search("[ydhsm]", signs) and not re.search("[#?]|^0", signs):
        start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
        return partial(_date, start, bool(re.search("[yd]|^[^hs]*$", signs)), "h" in signs)
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    # Scaled, scientific and conditional formats and fractions would hide the value.
    if (
        not places
        or re.search(r"[0#],+(?![,0#?])|/", signs)
        or re.search(r"[eE][+-]|\[[<>=]", code)
    ):
        return general
    first, last = places[0], places[-1] + 1
    before, after = ("".join(map(_literal, part)) for part in (tokens[:first], tokens[last:]))
    if "." not in signs and any(map(_literal, tokens[first:last])):
        return partial(_masked, before.lstrip(), tokens[first:last], after.rstrip())
    whole, _, fraction = signs.partition(".")
    decimals = sum(sign in _DIGITS for sign in fraction)
    return partial(
        _fixed,
        before=before.strip(),
        after=after.rstrip(),
        digits=whole.count("0"),
        fewest=fraction.count("0"),
        most=max(2, decimals),
        scale=100 if "%" in signs else 1,
    )


def _literal(token: str) -> str:
    if token[0] in '"\\':
        return token[1:].removesuffix('"')
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    return token if len(token) == 1 and token not in "0#?,.@" else ""


def _fixed(
    value: float, before: str, after: str, digits: int, fewest: int, most: int, scale: int
) -> str:
    """A number with at least `digits` before its point, and `fewest` to `most` after it."""
    if not abs(value) < 1e15:
        return general(value)
    # Halves round up, as in Excel, though most lie a hair below in binary.
    whole, _, fraction = f"{abs(value) * scale * (1 + 2e-16):.{most}f}".partition(".")
    fraction = fraction.rstrip("0").ljust(fewest, "0")
    space = " " * before[-1:].isalpha()
    number = f"{whole.zfill(digits)}.{fraction}".removesuffix(".")
    return f"{'-' * (value < 0)}{before}{space}{number}{after}"


def _masked(before: str, tokens: list[str], after: str, value: float) -> str:
    """A number with signs between its digits, such as a telephone or Social Security number."""
    if not (0 <= value < 1e15 and value.is_integer()):
        return general(value)
    digits, shown = list(str(int(value))), []
    for token in reversed(tokens):
        if token in _DIGITS:
            shown.append(digits.pop() if digits else token.strip("#?"))
        else:
            shown.append(_literal(token))
    return "".join([before, *digits, *reversed(shown), after])


@lru_cache(maxsize=4096)
def _date(start: datetime, has_day: bool, has_time: bool, value: float) -> str:
    if not 0 <= value < _END_OF_DAYS:
        return general(value)
    # Excel counts a 29 February 1900 that never was.
    days = value + (start.year == 1899 and value < 60)
    day, time = (start + timedelta(seconds=round(days * _SECONDS_A_DAY))).isoformat().split("T")
    time = time.removesuffix(":00")
    return f"{day} {time}" if has_day and has_time else day if has_day else time


def _duration(value: float) -> str:
    if not 0 <= value < 1e9:
        return general(value)
    minutes, seconds = divmod(round(value * _SECONDS_A_DAY), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
