"""Turns scores of unseen mail into a limit that holds for further unseen mail."""

import math

import numpy as np

from models.calibration import Distribution
from models.vocabulary import Floats


def limit_for_false_positives(non_responsive: Floats, rate: float) -> float:
    """The value that `rate` of non-responsive mail exceeds."""
    return Distribution.of(non_responsive).limit(rate)


def limit_for_recall(responsive: Floats, recall: float) -> float:
    """A value that `recall` of responsive mail exceeds, with half a standard error to spare."""
    count = len(responsive)
    missed = int((1 - recall) * (count + 1) - math.sqrt(count * recall * (1 - recall)) / 2)
    return float(np.nextafter(np.sort(responsive)[max(missed - 1, 0)], -np.inf))
