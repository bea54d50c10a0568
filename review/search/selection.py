"""The one way to choose emails: a query, filters, the scope and the blind sample's seal, as SQL.

Every condition here is about a row `emails e`, and takes no parameters.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from review.privilege import marks as privilege
from review.privilege import screening
from review.search import matching, scope, vocabulary
from review.search.parsing import parse
from review.search.query import Days, Query, QueryError
from review.search.scope import IN_SCOPE
from review.storage import samples
from review.storage.conditions import among
from review.storage.control_numbers import named
from review.storage.matter import Matter

SCREENING_SECONDS = 30

UNSEALED = f"e.number NOT IN ({samples.SEALED})"
"""The email is not in the open blind sample."""
OPEN = f"{IN_SCOPE} AND {UNSEALED}"
"""Whatever lists, serves or codes emails keeps to this."""

State = Literal[
    "undecided", "responsive", "not responsive", "coded unread", "privileged", "marked for a check"
]

STATES: dict[State, str] = {
    "undecided": "e.responsive IS NULL",
    "responsive": "e.responsive = 1",
    "not responsive": "e.responsive = 0",
    "coded unread": "e.in_bulk",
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
    """Take mail outside the scope as well. The open sample's mail is never taken."""

    @property
    def days(self) -> Days | None:
        given = self.since or self.until
        return Days(self.since or date.min, self.until or date.max) if given else None


def read(matter: Matter, selection: Selection) -> tuple[Query | None, list[int]]:
    """The parsed query, and the emails that its whole text names by control number or id."""
    text = selection.q.strip()
    exact = named(matter, text) if text else []
    try:
        return parse(selection.q) if text else None, exact
    except QueryError:
        if exact:
            return None, exact
        raise


@contextmanager
def snapshot(matter: Matter, selection: Selection) -> Iterator[int]:
    """One moment of the matter, at which all that the selection rests on is up to date.

    Yields how many emails there was no time to screen, if it asks for privilege marks.
    """
    query, _ = read(matter, selection)
    vocabulary.prepare(matter, [query] if query else [])
    scope.catch_up(matter)
    unscreened = 0
    if selection.state == "marked for a check":
        screening.catch_up(matter)
        unscreened = screening.catch_up(matter, "1", seconds=SCREENING_SECONDS)
    with matter.snapshot():
        yield unscreened


def where(matter: Matter, selection: Selection, undated: bool = False) -> str:
    """SQL for the selected emails. With `undated`, mail with no date passes any date filter."""
    query, exact = read(matter, selection)
    conditions = [UNSEALED, scoped(selection, exact)]
    if selection.state:
        conditions.append(STATES[selection.state])
    with matter.snapshot():
        masks = []
        if query or exact:
            masks.append(matching.mask_of(matter, exact))
        if query:
            masks[0] |= matching.matches(matter, query.root, undated)
        if days := selection.days:
            masks.append(matching.matches(matter, days, undated))
        if selection.custodian:
            held = "SELECT email FROM copies WHERE custodian = ?"
            masks.append(matching.mask_of(matter, matter.column(held, [selection.custodian])))
    if masks:
        conditions.append(among(np.flatnonzero(np.all(masks, axis=0)).tolist()))
    return " AND ".join(conditions)


def scoped(selection: Selection, exact: list[int]) -> str:
    """Whoever asks for an email by name gets it, in the scope or not."""
    return "1" if selection.outside else f"({IN_SCOPE} OR {among(exact)})"


def numbers(matter: Matter, selection: Selection) -> list[int]:
    with snapshot(matter, selection):
        return matter.column(
            f"SELECT e.number FROM emails e WHERE {where(matter, selection)} ORDER BY e.number"
        )
