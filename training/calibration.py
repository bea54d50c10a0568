"""Turns scores of unseen mail into a limit that holds for further unseen mail.

A new score is equally likely to fall in any of the n + 1 gaps between n earlier ones. Limits are
therefore placed by (n + 1), which keeps them right on average even when n is small.
"""

import numpy as np

from models.vocabulary import Floats


def limit_for_false_positives(non_responsive: Floats, rate: float) -> float:
    """The value that `rate` of non-responsive mail exceeds."""
    return float(np.quantile(non_responsive, 1 - rate, method="weibull"))


def can_estimate_recall(responsive: int, recall: float) -> bool:
    """Whether there are enough responsive emails for the lowest of them to reach `recall`."""
    return responsive >= 5 and responsive / (responsive + 1) >= min(recall, 0.95)


def limit_for_recall(responsive: Floats, recall: float) -> float:
    """A value that at least `recall` of responsive mail exceeds, on average."""
    missed = int((1 - recall) * (len(responsive) + 1) + 1e-9)
    return float(np.nextafter(np.sort(responsive)[max(missed - 1, 0)], -np.inf))
