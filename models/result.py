"""The verdict on one email, the same from the command line and over HTTP."""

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


def cells(result: Any) -> list[Any]:
    if "terms" in result:
        result = {**result, "terms": "; ".join(result["terms"])}
    return [result[name] for name in columns("terms" in result)]
