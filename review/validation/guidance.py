"""Advice on when to validate. It supports no claim."""

from collections.abc import Sequence
from dataclasses import dataclass

from review.storage import samples
from review.storage.matter import Matter
from review.validation import elusion, statistics

ADVISE_AT = 0.05
_RECENT = 100


@dataclass(frozen=True)
class Guidance:
    target: float
    p: float | None
    """The p-value of "recall is under the target". None until something responsive is found."""
    recent: int
    """How many of the queue's latest decisions are counted, which is at most a hundred."""
    recently_found: int
    time_to_validate: bool


def start(matter: Matter, made: Sequence[elusion.Attempt]) -> int:
    """The row of the log after which the queue's decisions count.

    What was read before new mail or a new scope says nothing of the mail that they brought, and
    what was read before a failed validation has been shown to mislead.
    """
    drawn = zip(made, samples.every(matter, "validation"), strict=True)
    failed = [sample.log for attempt, sample in drawn if attempt.passed is False]
    scoped = matter.value("SELECT max(number) FROM log WHERE email IS NULL AND field = 'scope'")
    return int(max(matter.setting("mail_added", 0), scoped or 0, *failed))


def guidance(
    read: Sequence[bool],
    found: int,
    undecided: int,
    target: float,
    latest: elusion.Attempt | None,
) -> Guidance:
    """`read` is what the ranked queue has served since `start`, in order."""
    p = statistics.stopping_p(read, found, undecided, target) if found else None
    just_failed = latest is not None and latest.passed is False and not latest.stale
    due = p is not None and p < ADVISE_AT and not just_failed
    return Guidance(target, p, len(read[-_RECENT:]), sum(read[-_RECENT:]), due)
