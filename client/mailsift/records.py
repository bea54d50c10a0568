"""What goes to the service, and what comes back."""

from dataclasses import dataclass
from typing import Any, Literal, TypedDict


class _Text(TypedDict):
    text: str


class Email(_Text, total=False):
    subject: str | None
    id: str | int | None


class Options(TypedDict, total=False):
    false_positive_rate: float | None
    threshold: float | None
    cutoff: float | None
    explain: bool
    model: str | None
    """A model's id. If another is being served, ModelChangedError is raised."""


class TableOptions(Options, total=False):
    text_column: str | None
    id_column: str | None
    columns: str | None
    encoding: str | None


@dataclass(frozen=True, slots=True)
class Result:
    id: str
    status: Literal["ok", "partial", "unreadable"]
    reason: str | None
    reconstruction_error: float
    outlier: bool
    score: float
    flagged: bool
    percentile: float | None
    terms: list[str] | None
    """None unless `explain` was asked for."""
    model: str


def results_of(reply: dict[str, Any]) -> list[Result]:
    """Fields that a later service adds are left out."""
    return [
        Result(
            each["id"],
            each["status"],
            each["reason"],
            each["reconstruction_error"],
            each["outlier"],
            each["score"],
            each["flagged"],
            each.get("percentile"),
            each.get("terms"),
            reply["model"],
        )
        for each in reply["results"]
    ]
