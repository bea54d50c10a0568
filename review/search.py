"""Full-text search, with filters. The emails of an open sample are left out."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from review import privilege, samples, view, words
from review.matter import Matter
from review.numbers import named

PAGE = 50

State = Literal["undecided", "responsive", "not responsive", "privileged", "marked for a check"]

STATES: dict[State, str] = {
    "undecided": "e.responsive IS NULL",
    "responsive": "e.responsive = 1",
    "not responsive": "e.responsive = 0",
    "privileged": "e.privileged = 1",
    "marked for a check": privilege.AWAITING,
}


@dataclass(frozen=True)
class Hits:
    total: int
    emails: list[view.Summary]
    undated: int
    """Emails that match but for having no date, which a date filter leaves out."""
    sample_left_out: bool


def search(
    matter: Matter,
    text: str = "",
    custodian: str | None = None,
    first: date | None = None,
    last: date | None = None,
    state: State | None = None,
    page: int = 1,
) -> Hits:
    """The best matches first. A control number or an original id finds that email."""
    text, source, order = text.strip(), "emails e", "e.number"
    conditions = [f"e.number NOT IN ({samples.SEALED})"]
    values = {"custodian": custodian, "query": words.query(text)}
    with matter.snapshot():
        if text:
            source, order = _matching(named(matter, text), values["query"]), "best, e.number"
        if custodian:
            conditions.append("e.number IN (SELECT email FROM copies WHERE custodian = :custodian)")
        if state:
            conditions.append(STATES[state])
        found = matter.run(
            f"SELECT e.number, day FROM {source} WHERE {' AND '.join(conditions)} ORDER BY {order}",
            values,
        ).fetchall()
        numbers, undated = [row[0] for row in found], 0
        if first or last:
            low, high = (first or date.min).isoformat(), (last or date.max).isoformat()
            numbers = [number for number, day in found if day and low <= day <= high]
            undated = sum(day is None for _, day in found)
        return Hits(
            total=len(numbers),
            emails=[
                _summary(matter, number) for number in numbers[(page - 1) * PAGE : page * PAGE]
            ],
            undated=undated,
            sample_left_out=samples.current(matter) is not None,
        )


def custodians(matter: Matter) -> dict[str, int]:
    """Each custodian, with the number of distinct emails that they hold."""
    rows = matter.run("SELECT custodian, count(DISTINCT email) FROM copies GROUP BY custodian")
    return {name: count for name, count in rows if name}


def _matching(numbers: list[int], query: str | None) -> str:
    """SQL for the emails `e` that a search finds, each with its rank as `best`."""
    listed = ", ".join(map(str, numbers))
    hits = f"SELECT number AS hit, -1e9 AS rank FROM emails WHERE number IN ({listed})"
    if query:
        hits += " UNION ALL SELECT rowid, rank FROM words WHERE words MATCH :query"
    best = f"SELECT hit, min(rank) AS best FROM ({hits}) GROUP BY hit"
    return f"({best}) CROSS JOIN emails e ON e.number = hit"


def _summary(matter: Matter, number: int) -> view.Summary:
    sql = f"SELECT {view.SUMMARY} FROM emails e JOIN contents ON email = number WHERE number = ?"
    return view.summary(matter.run(sql, [number]).fetchone())
