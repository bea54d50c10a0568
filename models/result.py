"""The verdict on one email, the same from the command line and over HTTP."""

from operator import itemgetter
from typing import Any, NotRequired, TypedDict

from sources.record import Status


class Result(TypedDict):
    id: str
    status: Status
    reason: str | None
    reconstruction_error: float
    outlier: bool
    score: float
    flagged: bool
    percentile: float | None
    terms: NotRequired[list[str]]


def columns(explain: bool) -> list[str]:
    """A table's header. New columns go last, since a program may read by position."""
    first = ["id", "status", "reason", "reconstruction_error", "outlier", "score", "flagged"]
    return [*first, "terms", "percentile"] if explain else [*first, "percentile"]


_plain, _explained = itemgetter(*columns(False)), itemgetter(*columns(True))


def cells(result: Result) -> tuple[Any, ...]:
    if "terms" in result:
        return tuple(_explained({**result, "terms": "; ".join(result["terms"])}))
    return tuple(_plain(result))
