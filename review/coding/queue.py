"""Hands each reviewer the next email, and never the same one to two at once."""

import time
from dataclasses import dataclass
from typing import Literal

from review.privilege import marks as privilege
from review.privilege import screening
from review.search.scope import IN_SCOPE
from review.search.selection import UNSEALED
from review.storage import disclosures, samples
from review.storage.matter import Matter

Queue = Literal["review", "unreadable", "skipped", "privilege", "sample"]

LEASE_SECONDS = 600
"""An email returns to its queue if its reviewer is silent for this long."""

MEMBERS: dict[Queue, str] = {
    "review": f"e.responsive IS NULL AND e.status = 'ok' AND e.skipped = 0 AND {IN_SCOPE}",
    "unreadable": "e.responsive IS NULL AND e.status IN ('partial', 'unreadable')",
    "skipped": f"e.responsive IS NULL AND e.status = 'ok' AND e.skipped > 0 AND {IN_SCOPE}",
    "privilege": (
        f"(e.responsive = 1 AND {IN_SCOPE} OR {disclosures.PRODUCED}) AND {privilege.AWAITING}"
    ),
    "sample": f"e.number IN ({samples.SEALED} AND code IS NULL)",
}
"""SQL that holds for an email `e` in each queue. Mail not read whole is always in the scope."""

_FREE = "e.number NOT IN (SELECT email FROM leases)"


@dataclass(frozen=True)
class Served:
    queue: Queue
    number: int | None
    """None if the queue is empty, or all that is left in it is with other reviewers."""


def serve(matter: Matter, reviewer: str, queue: Queue = "review") -> Served:
    """The email that the reviewer already holds in this queue, else the next free one.

    While a sample is open it takes the place of every queue that decides responsiveness, since
    one more such decision would make it stale.
    """
    if queue != "privilege":
        return _serve(matter, reviewer, queue)
    # Screening all responsive mail can wait until the marks that are known have run out.
    while True:
        screening.catch_up_sources(matter)
        served = _serve(matter, reviewer, queue)
        which = f"e.number = {served.number}" if served.number else screening.OUTGOING
        screening.catch_up(matter, which)
        if served.number is None:
            return _serve(matter, reviewer, queue)
        if privilege.awaiting(matter, served.number):
            return served


def _serve(matter: Matter, reviewer: str, queue: Queue) -> Served:
    with matter.writing(durable=False):
        if queue != "privilege" and samples.current(matter):
            queue = "sample"
        number = matter.value(
            "SELECT e.number FROM leases CROSS JOIN emails e ON e.number = leases.email "
            f"WHERE reviewer = ? AND queue = ? AND {MEMBERS[queue]}",
            [reviewer, queue],
        )
        if number is None:
            matter.run(
                "DELETE FROM leases WHERE reviewer = ? OR expires < ?", [reviewer, time.time()]
            )
            number = _next(matter, reviewer, queue)
        if number is not None:
            lease(matter, reviewer, queue, number)
    return Served(queue, number)


def lease(matter: Matter, reviewer: str, queue: str, number: int) -> None:
    expires = time.time() + LEASE_SECONDS
    matter.run("REPLACE INTO leases VALUES (?, ?, ?, ?)", [number, reviewer, queue, expires])


def renew(matter: Matter, reviewer: str) -> None:
    with matter.writing(durable=False):
        expires = time.time() + LEASE_SECONDS
        matter.run("UPDATE leases SET expires = ? WHERE reviewer = ?", [expires, reviewer])


def release(matter: Matter, reviewer: str) -> None:
    with matter.writing(durable=False):
        matter.run("DELETE FROM leases WHERE reviewer = ?", [reviewer])


def holder(matter: Matter, number: int) -> str | None:
    sql = "SELECT reviewer FROM leases WHERE email = ? AND expires >= ?"
    name: str | None = matter.value(sql, [number, time.time()])
    return name


def waiting(matter: Matter, queue: Queue) -> tuple[int, int]:
    """How many of a queue's emails are with reviewers, and how many the open sample holds back."""
    sealed = "0" if queue == "sample" else f"e.number IN ({samples.SEALED})"
    count = f"SELECT count(*) FROM emails e WHERE {MEMBERS[queue]}"
    return (
        matter.value(f"{count} AND e.number IN (SELECT email FROM leases) AND NOT {sealed}"),
        matter.value(f"{count} AND {sealed}"),
    )


def length(matter: Matter, queue: Queue) -> int:
    return int(matter.value(f"SELECT count(*) FROM emails e WHERE {MEMBERS[queue]}"))


def _next(matter: Matter, reviewer: str, queue: Queue) -> int | None:
    wanted = f"{MEMBERS[queue]} AND {_FREE}"
    free_by = f"emails e WHERE {wanted} AND {UNSEALED} ORDER BY"
    if queue == "sample":
        # The order is the draw's. A second look goes to someone else where there is a choice.
        orderings = [
            "sampled CROSS JOIN emails e ON e.number = email "
            "WHERE sample = (SELECT number FROM samples WHERE state = 'open') AND code IS NULL "
            f"AND {_FREE} ORDER BY e.skipped, decider IS :reviewer, position"
        ]
    elif queue == "review":
        orderings = [
            f"ranking CROSS JOIN emails e ON e.number = email WHERE {wanted} ORDER BY position",
            f"{free_by} e.number",
        ]
    elif queue == "privilege":
        # Each privileged email can call for second checks, so those wait until the first are done.
        orderings = [f"{free_by} e.skipped, e.privileged IS NOT NULL, e.number"]
    else:
        orderings = [f"{free_by} e.skipped, e.number"]
    for ordering in orderings:
        if number := matter.value(
            f"SELECT e.number FROM {ordering} LIMIT 1", {"reviewer": reviewer}
        ):
            return int(number)
    return None
