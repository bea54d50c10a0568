"""Dates as mail headers, load files and spreadsheets write them.

The standard library parses them. A general parser would guess which number is the day, and take
whatever is missing from today's date.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from email.utils import parsedate_to_datetime
from functools import lru_cache

_LONGEST = 200
_STANDARD = re.compile(r"\w{3}, +\d\d? \w{3} \d{4} [\d:]{8} [+-]\d{4}( \(\w+\))?")
_ISO = re.compile(r"\d{4}-?\d\d-?\d\d($|T| \d\d:[\d:.+Z-]+$)")
# A spreadsheet's count of days.
_SERIAL = re.compile(r"[2-5]\d{4}(\.\d+)?")
_NUMERIC = re.compile(r"(\d{1,4})([./-])(\d{1,2})\2(\d{1,4})(?:,?\s+(.+))?")
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d))?\s*([AP]M)?\s*(.*)", re.IGNORECASE)
_FRACTION = re.compile(r"(?<=:\d\d:\d\d)\.\d+")

# The library takes any zone but those of North America for UTC. Names with two meanings stay so.
_ZONES = dict.fromkeys(["CET", "MET", "MEZ", "BST", "WEST"], "+0100") | {"MSK": "+0300"}
_ZONES |= dict.fromkeys(["CEST", "MEST", "MESZ", "EET", "SAST"], "+0200") | {"EEST": "+0300"}
_ZONES |= {"HKT": "+0800", "SGT": "+0800", "JST": "+0900", "KST": "+0900", "AEST": "+1000"}
_ZONES |= {"AEDT": "+1100", "NZST": "+1200", "NZDT": "+1300", "HST": "-1000", "AKST": "-0900"}
_ODD_ZONE = re.compile(
    rf"(?<=[\dM]) ?(?:(?:GMT|UTC)? ?([+-])(\d\d?):?(\d\d)?|({'|'.join(_ZONES)}))\b"
)


def parse_date(text: str, day_first: bool | None = None, zone: tzinfo = UTC) -> datetime | None:
    """The date, or None if it is unreadable or its day and month cannot be told apart.

    A date that names no time zone is taken to be in `zone`.
    """
    if not text or len(text) > _LONGEST:
        return None
    try:
        found = _parse(text, day_first)
        if not found.tzinfo:
            found = found.replace(tzinfo=timezone(zone.utcoffset(found) or timedelta()))
        found.astimezone(UTC)  # Overflows at the ends of the calendar.
    except (ValueError, OverflowError, IndexError):
        return None
    return found


def mail_date(text: str) -> datetime | None:
    """A header's date, unless it is one that only a broken or unset clock gives."""
    found = parse_date(text)
    if found and 100 <= found.year < 200:
        # A program that printed the years since 1900.
        with suppress(ValueError):
            found = found.replace(year=found.year + 1900)
    return found if found and 1970 < found.year < 2200 else None


@lru_cache(maxsize=64)
def parse_zone(text: str) -> tzinfo:
    """A zone such as America/Chicago, CST or UTC-06:00. Any other is taken as UTC."""
    if not text:
        return UTC
    from zoneinfo import ZoneInfo

    if offset := re.search(r"(?<!/GMT)([+-])(\d\d?):?(\d\d)?", text):
        text = f"{offset[1]}{offset[2]:0>2}{offset[3] or '00'}"
    with suppress(ValueError, KeyError, OSError):
        return parsedate_to_datetime(f"1 Jan 2000 00:00 {text}").tzinfo or ZoneInfo(text)
    return UTC


def day_comes_first(dates: Iterable[str]) -> bool | None:
    """The order of day and month in a column, if its values show it."""
    votes = [
        int(found[1]) > 12
        for found in filter(None, (_NUMERIC.fullmatch(date.strip()) for date in dates))
        if len(found[1]) <= 2 and (int(found[1]) > 12) != (int(found[3]) > 12)
    ]
    return sum(votes) * 2 > len(votes) if votes else None


def _parse(text: str, day_first: bool | None) -> datetime:
    if _STANDARD.fullmatch(text):
        return parsedate_to_datetime(text.replace(":60 ", ":59 "))
    if _ISO.match(text):
        return datetime.fromisoformat(text)
    if _SERIAL.fullmatch(text):
        return datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86_400))
    if not (numeric := _NUMERIC.fullmatch(text)):
        at = clock.start() if (clock := _CLOCK.search(text)) else len(text)
        return parsedate_to_datetime(f"{text[:at].removesuffix('at ')} {_24_hours(text[at:])}")
    first, second, third = int(numeric[1]), int(numeric[3]), int(numeric[4])
    if len(numeric[1]) == 4:
        year, month, day = first, second, third
    else:
        if day_first is None and (numeric[2] == "." or max(first, second) > 12 or first == second):
            day_first = numeric[2] == "." or first > 12
        if day_first is None:
            raise ValueError("ambiguous")
        year, month, day = (third, second, first) if day_first else (third, first, second)
    time = parsedate_to_datetime(f"1 Jan {year:02} {_24_hours(numeric[5] or '')}")
    return time.replace(month=month, day=day)


def _offset(zone: re.Match[str]) -> str:
    if zone[1]:
        return f" {zone[1]}{zone[2]:0>2}{zone[3] or '00'}"
    return f" {_ZONES[zone[4]]}"


def _24_hours(clock: str) -> str:
    clock = _ODD_ZONE.sub(_offset, _FRACTION.sub("", clock), count=1)
    found = _CLOCK.fullmatch(clock)
    if not found or not found[4]:
        return clock or "00:00"
    hour = int(found[1]) % 12 + 12 * (found[4].upper() == "PM")
    return f"{hour}:{found[2]}:{found[3] or '00'} {found[5]}"
