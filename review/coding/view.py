"""An email as a reviewer may see it. An email of the open sample is shown blind on every route."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from review.privilege import marks as privilege
from review.search.summaries import SUMMARY, Summary, flag, summary
from review.storage import log, samples, store
from review.storage.matter import Matter
from sources.record import Email

RELATIVES = 30


@dataclass(frozen=True)
class Relatives:
    total: int
    emails: list[Summary]


_NOBODY = Relatives(0, [])


@dataclass(frozen=True)
class Entry:
    at: str
    reviewer: str
    field: str
    earlier: log.Value
    value: log.Value
    undone: bool

    @property
    def change(self) -> str:
        return log.described(self.field, self.value)


@dataclass(frozen=True)
class View:
    email: Email
    copies: list[store.Copy]
    version: int
    """The last row of the log, which tells a later decision what its maker could have seen."""
    history: list[Entry]
    blind: bool = False
    responsive: bool | None = None
    privileged: bool | None = None
    marks: Sequence[str] = ()
    awaiting_check: bool = False
    terms: Sequence[str] = ()
    thread: Relatives = _NOBODY
    near_duplicates: Relatives = _NOBODY

    @property
    def notes(self) -> list[Entry]:
        return [
            each for each in self.history if each.field == "note" and each.value and not each.undone
        ]


def view(matter: Matter, number: int) -> View:
    with matter.snapshot():
        row = matter.run("SELECT * FROM emails WHERE number = ?", [number]).fetchone()
        email, copies = store.email(matter, number), store.copies(matter, number)
        if (sample := samples.current(matter)) and samples.holds(matter, number):
            # Only responsive mail gets a privilege check, so one made earlier tells the answer.
            own = log.changed_since(matter, sample.log, number, "privileged")
            return View(
                email,
                copies,
                log.last(matter),
                _history(matter, number, after=sample.log),
                blind=True,
                privileged=flag(row["privileged"]) if own else None,
            )
        return View(
            email,
            copies,
            log.last(matter),
            _history(matter, number, after=0),
            responsive=flag(row["responsive"]),
            privileged=flag(row["privileged"]),
            marks=privilege.marks(matter, number).lines,
            awaiting_check=privilege.awaiting(matter, number),
            terms=_terms(matter, number),
            thread=_relatives(matter, row, "thread"),
            near_duplicates=_relatives(matter, row, "near"),
        )


def _terms(matter: Matter, number: int) -> list[str]:
    """The words that put this email where it is, else those that did so for the queue's head."""
    own: list[str] = json.loads(
        matter.value("SELECT terms FROM ranking WHERE email = ?", [number]) or "[]"
    )
    if own:
        return own
    head = matter.column("SELECT terms FROM ranking ORDER BY position LIMIT 10")
    return list(dict.fromkeys(term for terms in head for term in json.loads(terms)[:3]))


def _relatives(matter: Matter, email: sqlite3.Row, kind: str) -> Relatives:
    """The others of its group, by date. Of a large group, those added nearest to it."""
    others = f"{kind} = :group AND number != :own AND number NOT IN ({samples.SEALED})"
    values = {"group": email[kind], "own": email["number"], "most": RELATIVES}
    rows = matter.run(
        f"SELECT {SUMMARY} FROM (SELECT number FROM emails WHERE {others} "
        "ORDER BY abs(number - :own) LIMIT :most) CROSS JOIN emails e USING (number) "
        "CROSS JOIN contents ON email = e.number ORDER BY julianday(date), e.number",
        values,
    )
    total = matter.value(f"SELECT count(*) FROM emails WHERE {others}", values)
    return Relatives(total, [summary(row) for row in rows])


def _history(matter: Matter, number: int, after: int) -> list[Entry]:
    rows = matter.run(
        "SELECT *, EXISTS (SELECT 1 FROM log u WHERE u.undoes = log.action) AS undone FROM log "
        "WHERE email = ? AND number > ? ORDER BY number",
        [number, after],
    )
    return [
        Entry(
            row["at"],
            row["reviewer"],
            row["field"],
            log.shown(row["field"], row["earlier"]),
            log.shown(row["field"], row["value"]),
            bool(row["undone"]),
        )
        for row in rows
    ]
