"""An email as one line of a list."""

import sqlite3
from dataclasses import dataclass

from review.storage.control_numbers import control_number
from sources.record import Status


@dataclass(frozen=True)
class Summary:
    """A line of a list of emails."""

    control_number: str
    subject: str
    sender: str
    date: str | None
    opening: str
    status: Status
    responsive: bool | None
    privileged: bool | None


SUMMARY = (
    "e.number, subject, sender, date, substr(contents.text, 1, 400) AS opening, "
    "status, responsive, privileged"
)
"""The columns that `summary` needs, from `emails e` and `contents`."""


def summary(row: sqlite3.Row) -> Summary:
    return Summary(
        control_number(row["number"]),
        row["subject"],
        row["sender"],
        row["date"],
        " ".join(row["opening"].split())[:200],
        row["status"],
        flag(row["responsive"]),
        flag(row["privileged"]),
    )


def flag(value: int | None) -> bool | None:
    return None if value is None else bool(value)
