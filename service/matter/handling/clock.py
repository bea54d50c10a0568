"""The filters `day` and `when`, by which a page tells the time in the matter's time zone."""

from contextvars import ContextVar
from datetime import datetime
from zoneinfo import ZoneInfo

from review.storage import timezone
from service.rendering import templates

# An imported macro cannot see the variables of the page that calls it.
ZONE = ContextVar("zone", default=ZoneInfo(timezone.DEFAULT))  # noqa: B039


def _day(moment: datetime | str | None) -> str:
    return timezone.day(moment, ZONE.get()) if moment else ""


def _when(moment: datetime | str) -> str:
    return timezone.clock(moment, ZONE.get())


templates.filters.update(day=_day, when=_when)
