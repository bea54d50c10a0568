"""The other emails of a thread or of a group of near-duplicates. None is of the open sample."""

from dataclasses import dataclass
from typing import Literal

from review.errors import ConflictError
from review.search.selection import UNSEALED
from review.search.summaries import SUMMARY, Summary, summary
from review.storage import samples
from review.storage.matter import Matter

Kind = Literal["thread", "near-duplicates"]

NEAREST = 30
PAGE = 100


@dataclass(frozen=True)
class Relatives:
    total: int
    emails: list[Summary]


def nearest(matter: Matter, number: int, kind: Kind) -> Relatives:
    """The group's other emails by date. A large group gives those added nearest to this one."""
    others = f"{together(number, kind)} AND e.number != {number} AND {UNSEALED}"
    chosen = f"SELECT number FROM emails e WHERE {others} ORDER BY abs(number - {number})"
    return _listed(matter, others, f"{chosen} LIMIT {NEAREST}")


def page_of(matter: Matter, number: int, kind: Kind, page: int) -> Relatives:
    """One page of the whole group by date, with this email among them."""
    members = f"{together(number, kind)} AND {UNSEALED}"
    with matter.snapshot():
        require_unsealed(matter, number)
        return _listed(
            matter,
            members,
            f"SELECT number FROM emails e CROSS JOIN contents ON email = e.number WHERE {members} "
            f"ORDER BY julianday(date), number LIMIT {PAGE} OFFSET {(page - 1) * PAGE}",
        )


def together(number: int, kind: Kind) -> str:
    """SQL that holds for each email `e` of this one's group."""
    column = "thread" if kind == "thread" else "near"
    return f"e.{column} = (SELECT {column} FROM emails WHERE number = {number})"


def require_unsealed(matter: Matter, number: int) -> None:
    if samples.holds(matter, number):
        raise ConflictError("An email of the open sample is read and coded by itself.")


def _listed(matter: Matter, members: str, chosen: str) -> Relatives:
    rows = matter.run(
        f"SELECT {SUMMARY} FROM ({chosen}) CROSS JOIN emails e USING (number) "
        "CROSS JOIN contents ON email = e.number ORDER BY julianday(date), e.number"
    )
    total = matter.value(f"SELECT count(*) FROM emails e WHERE {members}")
    return Relatives(total, [summary(row) for row in rows])
