"""Blind random samples. Their codes stay sealed, out of every count and list, until they end."""

import math
import random
import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from review.errors import ConflictError
from review.storage import bulk_actions, log
from review.storage.matter import Matter

Kind = Literal["validation", "second look"]
State = Literal["open", "finished", "abandoned"]
Code = Literal["responsive", "not responsive", "undecidable"]

SEALED = (
    "SELECT email FROM sampled WHERE sample = (SELECT number FROM samples WHERE state = 'open')"
)
"""SQL for the emails of the open sample."""
SEALED_KINDS = {"request": "sampled request", "tag": "sampled tag"}
"""The kinds of code under which its requests and tags are kept until it ends."""

_DECOY_SHARE = 0.25


@dataclass(frozen=True)
class Sample:
    number: int
    kind: Kind
    state: State
    reviewer: str
    drawn_at: str
    seed: int
    log: int
    """The last row of the log at the draw."""
    emails: int
    """The last control number at the draw."""
    found: int
    population: int
    size: int
    target: float | None
    assumed: float | None
    scope: str
    """The scope's fingerprint at the draw."""
    served: bool

    @property
    def via(self) -> str:
        """What the log calls the decisions that this sample's codes became."""
        return f"sample {self.number}"


@dataclass(frozen=True)
class Frozen:
    """What a draw puts on record besides its population."""

    found: int
    scope: str = ""
    target: float | None = None
    assumed: float | None = None


def code_for(responsive: bool) -> Code:
    return "responsive" if responsive else "not responsive"


def every(matter: Matter, kind: Kind) -> list[Sample]:
    rows = matter.run("SELECT * FROM samples WHERE kind = ? ORDER BY number", [kind])
    return [Sample(*row) for row in rows]


def current(matter: Matter) -> Sample | None:
    row = matter.run("SELECT * FROM samples WHERE state = 'open'").fetchone()
    return Sample(*row) if row else None


def last_draw(matter: Matter) -> int:
    """The last row of the log before the latest sample, or -1."""
    return int(matter.value("SELECT coalesce(max(log), -1) FROM samples"))


def holds(matter: Matter, number: int) -> bool:
    return bool(matter.value(f"{SEALED} AND email = ?", [number]))


def coder(matter: Matter, number: int) -> str | None:
    """Who has coded this email in the open sample."""
    name: str | None = matter.value(
        "SELECT coder FROM sampled JOIN samples ON number = sample "
        "WHERE state = 'open' AND email = ?",
        [number],
    )
    return name


def codes(matter: Matter, sample: Sample) -> Counter[Code | None]:
    return Counter(matter.column("SELECT code FROM sampled WHERE sample = ?", [sample.number]))


def coded(matter: Matter, sample: Sample) -> tuple[int, int]:
    """How many are coded, and how many there are to code."""
    done, total = matter.run(
        "SELECT count(code), count(*) FROM sampled WHERE sample = ?", [sample.number]
    ).fetchone()
    return done, total


def draw(
    matter: Matter,
    reviewer: str,
    kind: Kind,
    population: Sequence[int],
    size: int,
    frozen: Frozen,
    decoys: Sequence[int] = (),
) -> None:
    """Draw a sample, within the caller's transaction.

    Nobody chooses the seed, and the report gives it. Some of the `decoys` are mixed in, so that a
    reviewer cannot tell how an email was decided from its being in the sample.
    """
    if sample := current(matter):
        raise ConflictError(f"A {sample.kind} sample is open. Finish or abandon it first.")
    if bulk_actions.unfinished(matter):
        raise ConflictError(
            "Many emails are being coded at once. Wait for the server to finish that, then draw."
        )
    seed = secrets.randbits(48)
    chance = random.Random(seed)
    drawn = chance.sample(sorted(population), size)
    drawn += chance.sample(sorted(decoys), min(len(decoys), math.ceil(size * _DECOY_SHARE)))
    chance.shuffle(drawn)
    counts = [log.last(matter), matter.size(), frozen.found, len(population), size]
    number = matter.run(
        "INSERT INTO samples VALUES (NULL, ?, 'open', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
        [kind, reviewer, log.now(), seed, *counts, frozen.target, frozen.assumed, frozen.scope],
    ).lastrowid
    for position, email in enumerate(drawn):
        decided = log.latest(matter, email, "responsive")
        earlier = (decided["value"], decided["reviewer"]) if decided else (None, None)
        matter.run(
            "INSERT INTO sampled VALUES (?, ?, ?, ?, ?, NULL, NULL)",
            [number, email, position, *earlier],
        )
    log.begin(matter, reviewer, "setup").record(None, kind, None, "open")
    finish_if_coded(matter, reviewer)


def note_served(matter: Matter) -> None:
    """Call it before showing a sampled email. From then on, abandoning costs confidence."""
    if (sample := current(matter)) and not sample.served:
        with matter.writing():
            matter.run("UPDATE samples SET served = 1 WHERE number = ?", [sample.number])


def finish(matter: Matter, reviewer: str) -> None:
    """End a sample that was kept open after its last code, unless a colleague just has."""
    with matter.writing():
        finish_if_coded(matter, reviewer)
        if current(matter):
            raise ConflictError("Some emails of the sample have no code yet.")


def finish_if_coded(matter: Matter, reviewer: str) -> None:
    sample = current(matter)
    if sample and not matter.value(f"{SEALED} AND code IS NULL LIMIT 1"):
        _end(matter, reviewer, sample, "finished")


def abandon(matter: Matter, reviewer: str) -> None:
    """Give up the open sample. It stays in the report, and its codes become decisions."""
    with matter.writing():
        sample = current(matter)
        if sample is None:
            raise ConflictError("No sample is open.")
        _end(matter, reviewer, sample, "abandoned")


def _end(matter: Matter, reviewer: str, sample: Sample, state: State) -> None:
    matter.run("UPDATE samples SET state = ? WHERE number = ?", [state, sample.number])
    log.begin(matter, reviewer, "setup").record(None, sample.kind, "open", state)
    # A decoy was responsive already. It is there to hide the others, and its code changes nothing.
    for email, code, coder in matter.run(
        "SELECT email, code, coder FROM sampled "
        "WHERE sample = ? AND code IS NOT NULL AND earlier IS NOT 1 ORDER BY position",
        [sample.number],
    ).fetchall():
        action = log.begin(matter, coder, sample.via)
        if code == "undecidable":
            action.change(email, "responsive", None)
            action.change(email, "skipped", log.current(matter, email, "skipped") or 1)
        else:
            action.change(email, "responsive", code == "responsive")
    _unseal_codes(matter, sample)
    matter.run("DELETE FROM leases WHERE queue = 'sample'")


def _unseal_codes(matter: Matter, sample: Sample) -> None:
    for kind, sealed in SEALED_KINDS.items():
        for email, value, coder, answers in matter.run(
            "SELECT email, value, coalesce(coder, ?), code = 'responsive' AND earlier IS NOT 1 "
            "FROM codes JOIN sampled USING (email) WHERE kind = ? AND sample = ?",
            [sample.reviewer, sealed, sample.number],
        ).fetchall():
            if kind == "tag" or answers:
                log.begin(matter, coder, sample.via).code(email, kind, value)
        matter.run("DELETE FROM codes WHERE kind = ?", [sealed])
