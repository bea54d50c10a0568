"""Full-text search, with filters. The emails of an open sample are left out."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from review.privilege import marks as privilege
from review.privilege import screening
from review.search import summaries
from review.storage import samples, words
from review.storage.matter import Matter
from review.storage.numbers import named

PAGE = 50
SCREENING_SECONDS = 30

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
    emails: list[summaries.Summary]
    undated: int
    """Emails that match but for having no date, which a date filter leaves out."""
    sample_left_out: bool
    unscreened: int
    """Emails not yet compared with privileged mail, when marked mail is asked for."""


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
    text = text.strip()
    values = {
        "query": words.query(text),
        "custodian": custodian,
        "first": (first or date.min).isoformat(),
        "last": (last or date.max).isoformat(),
    }
    conditions = [f"e.number NOT IN ({samples.SEALED})"]
    if custodian:
        conditions.append("e.number IN (SELECT email FROM copies WHERE custodian = :custodian)")
    if state:
        conditions.append(STATES[state])
    where = " AND ".join(conditions)
    in_range = "day BETWEEN :first AND :last" if first or last else "1"
    unscreened = 0
    if state == "marked for a check":
        screening.catch_up(matter)
        unscreened = screening.catch_up(matter, "1", seconds=SCREENING_SECONDS)
    with matter.snapshot():
        counted = ranked = "emails e"
        if text:
            exact = named(matter, text)
            # Ranking is the slow part, and counting does not need it.
            counted, ranked = (_matching(exact, values["query"], by) for by in ("0", "rank"))
        total, undated = matter.run(
            f"SELECT count(*) FILTER (WHERE {in_range}), count(*) - count({in_range}) "
            f"FROM {counted} WHERE {where}",
            values,
        ).fetchone()
        numbers = matter.column(
            f"SELECT e.number FROM {ranked} WHERE {where} AND {in_range} "
            f"ORDER BY {'best, ' if text else ''}e.number LIMIT {PAGE} OFFSET :before",
            {**values, "before": min(total, (page - 1) * PAGE)},
        )
        emails = [_summary(matter, number) for number in numbers]
        return Hits(total, emails, undated, samples.current(matter) is not None, unscreened)


def custodians(matter: Matter) -> dict[str, int]:
    """Each custodian, with the number of distinct emails that they hold."""
    rows = matter.run("SELECT custodian, count(DISTINCT email) FROM copies GROUP BY custodian")
    return {name: count for name, count in rows if name}


def _matching(numbers: list[int], query: str | None, rank: str) -> str:
    """SQL for the emails `e` that a search finds, each with its `rank` as `best`."""
    listed = ", ".join(map(str, numbers))
    hits = f"SELECT number AS hit, -1e9 AS best FROM emails WHERE number IN ({listed})"
    if query:
        hits += (
            f" UNION ALL SELECT rowid, {rank} FROM words "
            f"WHERE words MATCH :query AND +rowid NOT IN ({listed})"
        )
    return f"({hits}) CROSS JOIN emails e ON e.number = hit"


def _summary(matter: Matter, number: int) -> summaries.Summary:
    sql = (
        f"SELECT {summaries.SUMMARY} FROM emails e JOIN contents ON email = number WHERE number = ?"
    )
    return summaries.summary(matter.run(sql, [number]).fetchone())
