"""The verdict on one email, the same from the command line and over HTTP."""

from typing import NotRequired, TypedDict

from sources.record import Status


class Result(TypedDict):
    id: str
    status: Status
    reason: str | None
    reconstruction_error: float
    outlier: bool
    score: float
    flagged: bool
    terms: NotRequired[list[str]]
