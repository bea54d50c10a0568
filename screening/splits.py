"""Stratified splits, and the cut-off that is chosen inside the training part of one."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from reports.metrics import Scores
from screening.frame import UNKNOWN, Known

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Split:
    """A model is handed `known` alone, so it cannot see the labels of the rows it is to score."""

    known: Known
    test: Rows

    @property
    def train(self) -> Rows:
        return np.flatnonzero(self.known != UNKNOWN)


@dataclass(frozen=True)
class Predictions:
    """The probabilities of a split's test rows. Those above the cut-off are flagged."""

    scores: Scores
    cutoff: float = 0.5


def stratified(known: Known, folds: int, count: int, seed: int) -> Iterator[Split]:
    """The first `count` splits of repeated k-fold: each run of `folds` tests every row once."""

    def endless() -> Iterator[Split]:
        random = np.random.default_rng(seed)
        while True:
            rows = random.permutation(np.flatnonzero(known != UNKNOWN))
            rows = rows[np.argsort(-known[rows], kind="stable")]
            for fold in range(folds):
                test, hidden = np.sort(rows[fold::folds]), known.copy()
                hidden[test] = UNKNOWN
                yield Split(hidden, test)

    return (split for split in islice(endless(), count) if len(split.test))


def best_cutoff(probabilities: Scores) -> float:
    """The cut-off with the best expected F1, which is half of that F1.

    It is steadier than the best observed F1, which turns on a handful of positive rows.
    With no signal the best F1 flags everyone, so the cut-off stays well above the usual rate.
    """
    expected = np.sort(probabilities)[::-1].cumsum()
    best = (expected / (np.arange(1, len(expected) + 1) + expected[-1])).max()
    usual = probabilities.mean()
    return float(max(best, usual + usual * (1 - usual) / 4))
