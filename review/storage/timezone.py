"""The one time zone in which a matter's filters, pages and exports tell the time."""

from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo, available_timezones

from sources.errors import InputError

if TYPE_CHECKING:
    from review.storage.matter import Matter

DEFAULT = "UTC"


def of(matter: "Matter") -> ZoneInfo:
    return ZoneInfo(matter.setting("timezone", DEFAULT))


@cache
def names() -> list[str]:
    # "localtime" would mean something else on every machine that opens the matter.
    return sorted(available_timezones() - {"localtime", "Factory"})


def checked(name: str) -> str:
    wanted = name.strip().replace(" ", "_").casefold()
    for known in names():
        if known.casefold() == wanted:
            return known
    raise InputError("That is not a known time zone. Name one like America/Chicago, or UTC.")


def local(moment: datetime | str, zone: ZoneInfo) -> datetime:
    """An email's date, or a time from the log, as a clock in the zone showed it."""
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    if moment.tzinfo is None or bare_day(moment):
        return moment.replace(tzinfo=zone)
    try:
        return moment.astimezone(zone)
    except OverflowError:
        return moment


def stamp(moment: datetime | str, zone: ZoneInfo) -> str:
    """The moment as an exported table gives it."""
    return local(moment, zone).isoformat()


def day(moment: datetime | str, zone: ZoneInfo) -> str:
    return local(moment, zone).date().isoformat()


def clock(moment: datetime | str, zone: ZoneInfo) -> str:
    """The moment as a page shows it. A date that had no time of day is given none."""
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return f"{local(moment, zone):%a %d %b %Y{'' if bare_day(moment) else ', %H:%M %Z'}}"


def stored(moment: datetime | None) -> tuple[float | None, str | None]:
    """The columns `sent` and `day` of an email."""
    if moment is None:
        return None, None
    bare = bare_day(moment)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), str(bare) if bare else None


def bare_day(moment: datetime) -> date | None:
    """The day of a date that had no time of day.

    The reader makes such a date midnight UTC, which further west would slip to the day before.
    """
    return moment.date() if moment.time() == time.min and not moment.utcoffset() else None


def seconds(first: date, last: date, zone: ZoneInfo) -> tuple[float, float]:
    """The Unix times at which the first day begins and the day after the last begins."""
    after = last if last == date.max else last + timedelta(days=1)
    start, end = (datetime.combine(day, time.min, zone).timestamp() for day in (first, after))
    return start, end
