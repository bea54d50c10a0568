"""How a model scores non-responsive mail that it has not seen, which gives a score its meaning.

A new score is equally likely to fall in any of the n + 1 gaps between n earlier ones. Shares are
therefore counted in (n + 1), which keeps them right on average even when n is small.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.vocabulary import Floats


@dataclass(frozen=True)
class Distribution:
    values: Floats
    """In rising order."""

    @classmethod
    def of(cls, values: Floats) -> "Distribution":
        return cls(np.sort(values.astype(np.float64)))

    def percentiles(self, values: Floats) -> Floats:
        """The share of non-responsive mail below each value, from 0 to 100."""
        return np.interp(values, self.values, self._percentiles, 0.0, 100.0)

    def limit(self, rate: float) -> float:
        """The value that `rate` of non-responsive mail exceeds."""
        return float(np.interp(100 * (1 - rate), self._percentiles, self.values))

    def rate(self, limit: float) -> float:
        """The share of non-responsive mail that exceeds `limit`."""
        return 1 - float(self.percentiles(np.array(limit))) / 100

    def nearest_rate(self, rate: float) -> float:
        """No limit can be placed beyond the lowest and the highest value that were seen."""
        step = 1 / (len(self.values) + 1)
        return min(max(rate, step), 1 - step)

    @cached_property
    def _percentiles(self) -> Floats:
        return np.linspace(0, 100, len(self.values) + 2)[1:-1]


@dataclass(frozen=True)
class Calibration:
    errors: Distribution
    scores: Distribution
