"""The emails that await a privilege check together with one, laid out to be read in one go."""

from dataclasses import dataclass, replace
from typing import Literal

from review.privilege import evidence, marks, protected, screening
from review.search.selection import UNSEALED
from review.storage import log, samples, store
from review.storage.folding import folded
from review.storage.matter import Matter
from review.storage.rows import Header
from sources.record import Email

Kind = Literal["thread", "near-duplicates", "same source"]

MOST_EMAILS = 500
MOST_CHARACTERS = 2_000_000

_OF_ONE = "(SELECT {0} FROM emails WHERE number = {{number}}) = e.{0}"
_TIED = f"SELECT {{}} FROM marks WHERE kind IN {protected.TIES}"
_MEMBERS: dict[Kind, str] = {
    "thread": _OF_ONE.format("thread"),
    "near-duplicates": _OF_ONE.format("near"),
    "same source": (
        f"e.number IN ({_TIED.format('email')} "
        f"AND detail IN ({_TIED.format('detail')} AND email = {{number}}))"
    ),
}


@dataclass(frozen=True)
class Member:
    number: int
    email: Email
    """Its texts lack the lines that an earlier member has shown."""
    repeated_lines: int
    responsive: bool | None
    marks: list[str]
    evidence: list[str]
    others: list[Header]


@dataclass(frozen=True)
class Group:
    version: int
    total: int
    members: list[Member]


def sizes(matter: Matter, number: int) -> dict[Kind, int]:
    """Those of its groups that hold other mail to check, with their sizes up to a page's."""
    counts = {
        kind: matter.value(f"SELECT count(*) FROM ({_awaiting(number, kind)} LIMIT {MOST_EMAILS})")
        for kind in _MEMBERS
    }
    return {kind: count for kind, count in counts.items() if count > 1}


def group(matter: Matter, number: int, kind: Kind) -> Group:
    """The oldest first, as many as one page holds."""
    if samples.holds(matter, number):
        return Group(log.last(matter), 0, [])
    kin = f"SELECT e.number FROM emails e WHERE {_MEMBERS[kind].format(number=number)}"
    version = screening.for_reading(matter, matter.column(kin))
    with matter.snapshot():
        rows = matter.run(
            f"SELECT number, responsive FROM ({_awaiting(number, kind)}) "
            "JOIN contents ON email = number ORDER BY julianday(date), number"
        ).fetchall()
        members: list[Member] = []
        shown: set[str] = set()
        room = MOST_CHARACTERS
        for each, responsive in rows[:MOST_EMAILS]:
            email, repeated = _without(shown, store.email(matter, each))
            if (room := room - len(email.content)) < 0 and members:
                break
            decided = None if responsive is None else bool(responsive)
            found = marks.of(matter, each)
            shown_with = (
                found.lines,
                evidence.unseen(matter, each, found),
                store.other_people(matter, each),
            )
            members.append(Member(each, email, repeated, decided, *shown_with))
    return Group(version, len(rows), members)


def _awaiting(number: int, kind: Kind) -> str:
    return (
        f"SELECT e.number, e.responsive FROM emails e WHERE {_MEMBERS[kind].format(number=number)} "
        f"AND {UNSEALED} AND {marks.AWAITING}"
    )


def _without(shown: set[str], email: Email) -> tuple[Email, int]:
    """Replies quote what came before. A repeated stretch is cut down to its first line."""
    repeated = 0

    def new(text: str) -> str:
        nonlocal repeated
        kept, run = [], 0
        for line in text.splitlines():
            said = " ".join(folded(line).split())
            run = run + 1 if said in shown else run if not said else 0
            if run <= 1:
                kept.append(line)
            elif said:
                kept += ["[…]"] * (run == 2)
                repeated += 1
            shown.update([said] if said else [])
        return "\n".join(kept)

    text = new(email.text)
    attachments = tuple(replace(each, text=new(each.text)) for each in email.attachments)
    return replace(email, text=text, attachments=attachments), repeated
