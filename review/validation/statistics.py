"""Recall from a random sample of what is left, the size of that sample, and when to draw it."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

RISK = 0.05
POWER = 0.8
SMALLEST_SAMPLE = 30
_WINDOWS = 300


@dataclass(frozen=True)
class Recall:
    estimate: float
    lower_bound: float
    """One-sided and exact, at 95% confidence."""
    most_missed: int
    """The most responsive emails that the undecided ones can plausibly have held."""
    estimate_after: float
    lower_bound_after: float
    """The same two, once the responsive emails that the sample turned up count as found."""


def recall(found: int, undecided: int, size: int, responsive: int, undecidable: int = 0) -> Recall:
    """Recall, given `responsive` and `undecidable` emails in a sample of the `undecided`.

    An undecidable email counts against the review twice over: as missed, and never as found.
    """
    missed = responsive + undecidable
    likely = undecided * missed / size if size else 0
    most = most_held(undecided, size, missed)
    return Recall(
        estimate=found / (found + likely),
        lower_bound=found / (found + most),
        most_missed=most,
        estimate_after=(found + responsive) / (found + likely),
        lower_bound_after=(found + responsive) / (found + most),
    )


def most_held(population: int, size: int, seen: int) -> int:
    """The exact one-sided 95% upper bound on the hits in a population, from those in a sample."""
    return -1 + bisect_left(
        range(population + 1), True, key=lambda held: _cdf(seen, population, held, size) <= RISK
    )


def missed_at(found: int, share: float) -> Fraction:
    """How many responsive emails are missed if recall is `share`. A float could round wrongly."""
    return found / Fraction(str(share)) - found


def allowed(found: int, undecided: int, size: int, target: float) -> int:
    """The most responsive emails that a sample can hold and still pass; -1 if it cannot pass."""
    too_many = _too_many(found, target)
    if too_many > undecided:
        return size
    return -1 + bisect_left(
        range(size + 1), True, key=lambda seen: _cdf(seen, undecided, too_many, size) > RISK
    )


def chance(found: int, undecided: int, size: int, target: float, assumed: float) -> float:
    """The chance that the bound reaches `target` if recall is really `assumed`."""
    held = min(undecided, math.floor(missed_at(found, assumed)))
    return _cdf(allowed(found, undecided, size, target), undecided, held, size)


def sample_size(found: int, undecided: int, target: float, assumed: float) -> int:
    """The smallest sample, to 1%, with an 80% chance of passing if recall is `assumed`."""
    too_many = _too_many(found, target)
    held = min(undecided, math.floor(missed_at(found, assumed)))
    size = min(SMALLEST_SAMPLE, undecided)
    most = allowed(found, undecided, size, target)
    # The chance is a sawtooth in the size, with a peak wherever one more responsive is allowed.
    # So each turn allows one more, or 1% more, and finds the smallest sample that does so.
    while size < undecided and _cdf(most, undecided, held, size) < POWER:
        most += 1 + (most + 1) // 100
        size = bisect_left(
            range(undecided),
            True,
            lo=size,
            key=lambda n: _cdf(most, undecided, too_many, n) <= RISK,
        )
    return size


def stopping_p(read: Sequence[bool], found: int, unread: int, target: float) -> float:
    """Callaghan and Müller-Hansen's p-value for "recall is under the target".

    `read` is the latest decisions in reading order; `found` counts every responsive email.
    """
    # Of the stretches that end now and hold k responsive emails, the longest gives the least p.
    lengths = [*np.flatnonzero(np.asarray(read, dtype=bool)[::-1]).tolist(), len(read)]
    too_many = _too_many(found, target)
    # Looking at fewer stretches can only raise p.
    counts = {round(k) for k in np.geomspace(1, len(lengths), _WINDOWS) - 1}
    return min(
        _cdf(k, unread + lengths[k], too_many + k, lengths[k]) if too_many <= unread else 0.0
        for k in (counts if len(lengths) > _WINDOWS else range(len(lengths)))
    )


def _too_many(found: int, target: float) -> int:
    """The fewest missed emails that would put recall under the target."""
    return math.floor(missed_at(found, target)) + 1


def _cdf(seen: int, population: int, held: int, size: int) -> float:
    """The chance of at most `seen` hits in `size` draws from `population`, `held` of them hits."""
    least, most = max(0, size + held - population), min(size, held)
    if not least <= seen < most:
        return float(seen >= most)
    # SciPy takes most of a second to import, and a review that has found nothing never needs it.
    from scipy.stats import hypergeom

    return float(hypergeom.cdf(seen, population, held, size))
