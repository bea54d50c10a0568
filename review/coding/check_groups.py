"""The emails that await a privilege check together with one, laid out to be read in one go."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from review.coding import related_mail
from review.privilege import evidence, marks, protected, screening
from review.search.selection import UNSEALED
from review.search.summaries import flag
from review.storage import log, samples, store
from review.storage.folding import folded
from review.storage.matter import Matter
from review.storage.rows import Header
from sources.record import Email

Kind = Literal["thread", "near-duplicates", "same source"]

MOST_EMAILS = 500
MOST_CHARACTERS = 2_000_000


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
    """The size of each of its groups that has other mail to check, counted up to one page."""
    counts = {
        kind: matter.value(f"SELECT count(*) FROM ({_awaiting(number, kind)} LIMIT {MOST_EMAILS})")
        for kind in get_args(Kind)
    }
    return {kind: count for kind, count in counts.items() if count > 1}


def group(matter: Matter, number: int, kind: Kind) -> Group:
    """The group's emails that await a check: the oldest first, and as many as one page holds."""
    if samples.holds(matter, number):
        return Group(log.last(matter), 0, [])
    kin = f"SELECT e.number FROM emails e WHERE {_together(number, kind)}"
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
            found = marks.of(matter, each)
            members.append(
                Member(
                    number=each,
                    email=email,
                    repeated_lines=repeated,
                    responsive=flag(responsive),
                    marks=found.lines,
                    evidence=evidence.unseen(matter, each, found),
                    others=store.other_people(matter, each),
                )
            )
    return Group(version, len(rows), members)


def _together(number: int, kind: Kind) -> str:
    """SQL that holds for each email `e` of this one's group."""
    if kind != "same source":
        return related_mail.together(number, kind)
    ties = f"FROM marks WHERE kind IN {protected.TIES}"
    sources = f"SELECT detail {ties} AND email = {number}"
    return f"e.number IN (SELECT email {ties} AND detail IN ({sources}))"


def _awaiting(number: int, kind: Kind) -> str:
    return (
        f"SELECT e.number, e.responsive FROM emails e WHERE {_together(number, kind)} "
        f"AND {UNSEALED} AND {marks.AWAITING}"
    )


def _without(shown: set[str], email: Email) -> tuple[Email, int]:
    """The email with each stretch that was `shown` cut to one line, and how many lines went."""
    repeated = 0

    def new(text: str) -> str:
        nonlocal repeated
        kept, run = [], 0
        for line in text.splitlines():
            said = " ".join(folded(line).split())
            if said:
                run = run + 1 if said in shown else 0
                shown.add(said)
            if run <= 1:
                kept.append(line)
            elif said:
                kept += ["[…]"] * (run == 2)
                repeated += 1
        return "\n".join(kept)

    text = new(email.text)
    attachments = tuple(replace(each, text=new(each.text)) for each in email.attachments)
    return replace(email, text=text, attachments=attachments), repeated
