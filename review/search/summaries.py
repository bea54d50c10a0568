"""An email as one line of a list."""

import sqlite3
from dataclasses import dataclass

from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from sources.record import Status

_OPENING = 200
"""How many characters of the body a list shows."""


@dataclass(frozen=True)
class Summary:
    control_number: str
    subject: str
    sender: str
    date: str | None
    opening: str
    status: Status
    responsive: bool | None
    privileged: bool | None


SUMMARY = (
    f"e.number, subject, sender, date, substr(contents.text, 1, {2 * _OPENING}) AS opening, "
    "status, responsive, privileged"
)
"""The columns that `summary` needs, from `emails e` and `contents`."""


def of(matter: Matter, number: int) -> Summary | None:
    """None if the email has been removed."""
    sql = f"SELECT {SUMMARY} FROM emails e JOIN contents ON email = e.number WHERE e.number = ?"
    row = matter.run(sql, [number]).fetchone()
    return None if row is None else summary(row)


def summary(row: sqlite3.Row) -> Summary:
    return Summary(
        control_number(row["number"]),
        row["subject"],
        row["sender"],
        row["date"],
        " ".join(row["opening"].split())[:_OPENING],
        row["status"],
        flag(row["responsive"]),
        flag(row["privileged"]),
    )


def flag(value: int | None) -> bool | None:
    return None if value is None else bool(value)
