"""How well scores rank the positive rows first. A figure that is undefined is None."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.bool_]
Scores = NDArray[Any]
Interval = tuple[float, float]

Z = 1.959963984540054
"""Every interval here is a two-sided 95% one."""
FEWEST_TO_COMPARE = 5


@dataclass(frozen=True)
class Curve:
    """What is found by reading from the highest score down. Tied rows are read together.

    Entry i counts the rows that score above `limits[i]`; the last counts them all.
    """

    limits: NDArray[np.float64]
    found: NDArray[np.int64]
    false: NDArray[np.int64]

    @property
    def read(self) -> NDArray[np.int64]:
        return self.found + self.false

    def reaching(self, recall: float) -> int:
        """The first entry that finds this share of the positive rows."""
        return int(np.searchsorted(self.found, recall * self.found[-1] - 1e-9))


def curve(labels: Labels, scores: Scores) -> Curve:
    values, place = np.unique(scores, return_inverse=True)

    def running(chosen: Labels) -> NDArray[np.int64]:
        return np.append(0, np.bincount(place[chosen], minlength=len(values))[::-1].cumsum())

    return Curve(np.append(values[::-1], -np.inf), running(labels), running(~labels))


def auc(labels: Labels, scores: Scores) -> float | None:
    """The chance that a positive row outranks a negative one, with ties as half."""
    if labels.all() or not labels.any():
        return None
    steps = curve(labels, scores)
    return float(np.trapezoid(steps.found, steps.false) / (steps.found[-1] * steps.false[-1]))


def average_precision(labels: Labels, scores: Scores) -> float | None:
    if not labels.any():
        return None
    steps = curve(labels, scores)
    return float(np.diff(steps.found) @ (steps.found[1:] / steps.read[1:]) / steps.found[-1])


def log_loss(labels: Labels, probabilities: Scores) -> float:
    given = np.where(labels, probabilities, 1 - probabilities)
    return float(-np.log(np.maximum(given, np.finfo(float).eps)).mean())


def auc_interval(labels: Labels, scores: Scores) -> Interval | None:
    """The wider, at each end, of DeLong's interval (on the logit scale) and Newcombe's.

    DeLong's follows the data, but shrinks to nothing on a small or perfectly ranked sample.
    """
    area = auc(labels, scores)
    if area is None:
        return None
    positives, negatives = int(labels.sum()), int((~labels).sum())
    low, high = newcombe_interval(area, positives, negatives)
    if 0 < area < 1 and min(positives, negatives) > 1:
        spread = Z * _standard_error(*_placements(labels, scores)) / (area * (1 - area))
        odds = area / (1 - area)
        low = min(low, odds / (odds + math.exp(spread)))
        high = max(high, odds / (odds + math.exp(-spread)))
    return low, high


def newcombe_interval(area: float, positives: int, negatives: int) -> Interval:
    """A score interval for an AUC, from the size of the two classes alone."""
    others = (positives + negatives) / 2 - 1

    def end(outer: float) -> float:
        inner = area
        for _ in range(50):
            true = (inner + outer) / 2
            shape = 1 + others * ((1 - true) / (2 - true) + true / (1 + true))
            if (true - area) ** 2 * positives * negatives <= Z**2 * true * (1 - true) * shape:
                inner = true
            else:
                outer = true
        return inner

    return end(0.0), end(1.0)


def auc_gain(labels: Labels, scores: Scores, baseline: Scores) -> Interval | None:
    """DeLong's paired interval for the AUC of `scores` less that of `baseline`."""
    rarer = min(int(labels.sum()), int((~labels).sum()))
    if rarer < FEWEST_TO_COMPARE:
        return None
    ours, theirs = _placements(labels, scores), _placements(labels, baseline)
    positive, negative = ours[0] - theirs[0], ours[1] - theirs[1]
    # The variance rests on the rarer class, which may be small, so Student's t takes the place
    # of Z. This series for it spares the service the import of SciPy.
    freedom = rarer - 1
    t = Z + (Z**3 + Z) / (4 * freedom) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)
    gain, spread = float(positive.mean()), t * _standard_error(positive, negative)
    return max(gain - spread, -1.0), min(gain + spread, 1.0)


def share_interval(share: float, total: float) -> Interval:
    """Wilson's interval for a share seen among `total` rows."""
    centre = share * total + Z**2 / 2
    spread = Z * math.sqrt(total * share * (1 - share) + Z**2 / 4)
    return max((centre - spread) / (total + Z**2), 0), min((centre + spread) / (total + Z**2), 1)


def _placements(labels: Labels, scores: Scores) -> tuple[Scores, Scores]:
    """The share of negatives that each positive outranks, and of positives above each negative."""
    _, place = np.unique(scores, return_inverse=True)

    def share_below(chosen: Labels) -> Scores:
        counts = np.bincount(place[chosen], minlength=place.max() + 1)
        return np.asarray((counts.cumsum() - counts / 2) / counts.sum())

    return share_below(~labels)[place[labels]], 1 - share_below(labels)[place[~labels]]


def _standard_error(positive: Scores, negative: Scores) -> float:
    return math.sqrt(positive.var(ddof=1) / len(positive) + negative.var(ddof=1) / len(negative))
