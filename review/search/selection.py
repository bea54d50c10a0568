"""The one way to choose emails: a query, filters, the scope and the blind sample's seal, as SQL.

Every condition here is about a row `emails e`, and takes no parameters.
"""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from review.privilege import marks as privilege
from review.storage import samples, words
from review.storage.matter import Matter
from review.storage.numbers import named

IN_SCOPE = "1"
"""For counts, samples and productions."""
UNSEALED = f"e.number NOT IN ({samples.SEALED})"
"""Not in the open blind sample."""
OPEN = f"{IN_SCOPE} AND {UNSEALED}"
"""For whatever lists, serves or codes emails."""

State = Literal["undecided", "responsive", "not responsive", "privileged", "marked for a check"]

STATES: dict[State, str] = {
    "undecided": "e.responsive IS NULL",
    "responsive": "e.responsive = 1",
    "not responsive": "e.responsive = 0",
    "privileged": "e.privileged = 1",
    "marked for a check": privilege.AWAITING,
}


@dataclass(frozen=True)
class Selection:
    q: str = ""
    custodian: str | None = None
    since: date | None = None
    until: date | None = None
    state: State | None = None
    outside: bool = False
    """Take mail outside the scope as well. Nothing takes the open sample's."""


def where(matter: Matter, selection: Selection) -> str:
    conditions = [UNSEALED if selection.outside else OPEN]
    if text := selection.q.strip():
        hits = named(matter, text)
        if query := words.query(text):
            hits += matter.column("SELECT rowid FROM words WHERE words MATCH ?", [query])
        conditions.append(_among(hits))
    if selection.custodian:
        held = "SELECT email FROM copies WHERE custodian = ?"
        conditions.append(_among(matter.column(held, [selection.custodian])))
    if selection.since or selection.until:
        first, last = selection.since or date.min, selection.until or date.max
        conditions.append(f"e.day BETWEEN '{first}' AND '{last}'")
    if selection.state:
        conditions.append(STATES[selection.state])
    return " AND ".join(conditions)


def numbers(matter: Matter, selection: Selection) -> list[int]:
    with matter.snapshot():
        return matter.column(
            f"SELECT e.number FROM emails e WHERE {where(matter, selection)} ORDER BY e.number"
        )


def _among(hits: list[int]) -> str:
    return f"e.number IN (SELECT value FROM json_each('{hits}'))"
