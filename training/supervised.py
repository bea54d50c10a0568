"""Fits a ranker's weights to examples of both classes."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack, vstack
from sklearn.linear_model import Ridge

from models.vocabulary import Floats, Integers
from training.features import Features

_REQUEST_WORTH = 0.5
"""How many responsive emails the request's own words count as."""
_MOST_ROWS = 25_000
"""Of one class. Past this a fit takes longer and ranks no better, so it uses an even sample."""


@dataclass(frozen=True)
class Tuning:
    topic_scale: float
    penalty: float
    balance: float
    """From 0, where every email counts the same, to 1, where both classes do."""


FOR_A_SAMPLE = Tuning(topic_scale=0.55, penalty=0.7, balance=1)
# In a review, emails are read because they looked responsive. The classes then share their topics
# and differ in single words, and each rejection says more than a random email would.
FOR_A_REVIEW = Tuning(topic_scale=0.3, penalty=1.2, balance=0.4)


@dataclass(frozen=True)
class Side:
    """One class: the rows known to be in it, and rows that stand in for more of it."""

    rows: Integers
    stand_ins: Integers | None = None
    stand_ins_worth: float = 0.0
    """How many known rows the stand-ins count as, all together."""

    def weighted(self) -> tuple[Integers, Floats]:
        rows = self.rows
        if len(rows) > _MOST_ROWS:
            rows = rows[np.linspace(0, len(rows) - 1, _MOST_ROWS).astype(int)]
        guessed = rows[:0] if self.stand_ins is None else self.stand_ins
        each = self.stand_ins_worth / max(len(guessed), 1)
        return np.concatenate([rows, guessed]), np.repeat([1.0, each], [len(rows), len(guessed)])


def examples(features: Features, responsive: Integers) -> float:
    """How many responsive examples there are, the request included."""
    return len(responsive) + (0 if features.request is None else _REQUEST_WORTH)


def separate(features: Features, high: Side, low: Side, tuning: Tuning = FOR_A_SAMPLE) -> Floats:
    """Weights that score `high` and the request above `low`.

    This is ridge regression, which ranks as well as logistic regression and linear SVMs do, in
    less time.
    """
    (high_rows, high_worth), (low_rows, low_worth) = high.weighted(), low.weighted()
    rows = np.concatenate([low_rows, high_rows])
    design = hstack([features.terms[rows], csr_array(features.topics[rows])], format="csr")
    if features.request is not None:
        design = vstack([design, csr_array(features.request[None])], format="csr")
        high_worth = np.append(high_worth, _REQUEST_WORTH)
    scale = np.ones(design.shape[1], np.float32)
    scale[features.terms.shape[1] :] = tuning.topic_scale
    design.data *= scale[design.indices]
    target = np.repeat([0.0, 1.0], [len(low_worth), len(high_worth)])
    low_worth = low_worth * (high_worth.sum() / low_worth.sum()) ** tuning.balance
    worth = np.concatenate([low_worth, high_worth])
    ridge = Ridge(tuning.penalty, solver="lsqr", tol=1e-3, copy_X=False).fit(design, target, worth)
    weights: Floats = ridge.coef_ * scale
    return weights
