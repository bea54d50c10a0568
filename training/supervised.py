"""Fits a ranker's weights to examples of both classes."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.sparse.linalg import LinearOperator, lsqr

from models.vocabulary import Floats, Integers
from training.features import Features

_REQUEST_WORTH = 0.5
"""How many responsive emails the request's own words count as."""
_MOST_ROWS = 25_000
"""A larger class is sampled evenly, since more rows take longer and rank no better."""


@dataclass(frozen=True)
class Tuning:
    topic_scale: float
    meaning_scale: float
    penalty: float
    balance: float
    """At 0 every email counts the same, and at 1 both classes do."""


@dataclass(frozen=True)
class Tunings:
    words_alone: Tuning
    with_meaning: Tuning


FOR_A_SAMPLE = Tunings(
    Tuning(topic_scale=0.55, meaning_scale=0, penalty=0.7, balance=1),
    Tuning(topic_scale=0.55, meaning_scale=1.15, penalty=3.5, balance=1),
)
# In a review, emails are read because they looked responsive. The classes then share their topics
# and differ in single words, and each rejection says more than a random email would.
FOR_A_REVIEW = Tunings(
    Tuning(topic_scale=0.3, meaning_scale=0, penalty=1.2, balance=0.4),
    Tuning(topic_scale=0.39, meaning_scale=0.55, penalty=3, balance=1),
)


@dataclass(frozen=True)
class Examples:
    """One class: the rows known to be in it, and rows that stand in for more of it."""

    rows: Integers
    stand_ins: Integers | None = None
    stand_ins_worth: float = 0.0
    """How many known rows the stand-ins count as, all together."""

    def __len__(self) -> int:
        return len(self.rows) + (0 if self.stand_ins is None else len(self.stand_ins))

    def weighted(self, most: int = _MOST_ROWS) -> tuple[Integers, Floats]:
        """Up to `most` known rows, then the stand-ins, and what each is worth."""
        rows = self.rows
        if len(rows) > most:
            rows = rows[np.linspace(0, len(rows) - 1, most).astype(int)]
        stand_ins = rows[:0] if self.stand_ins is None else self.stand_ins
        each = self.stand_ins_worth / max(len(stand_ins), 1)
        return np.concatenate([rows, stand_ins]), np.repeat(
            [1.0, each], [len(rows), len(stand_ins)]
        )


def separate(
    features: Features,
    high: Examples,
    low: Examples,
    tunings: Tunings,
    request: Floats | None = None,
) -> Floats:
    """Weights that score `high`, and a placed request, above `low`.

    This is ridge regression, which ranks as well as logistic regression and linear SVMs do, in
    less time.
    """
    tuning = tunings.with_meaning if features.meaning.width else tunings.words_alone
    (high_rows, high_worth), (low_rows, low_worth) = high.weighted(), low.weighted()
    rows, width = np.concatenate([low_rows, high_rows]), features.terms.shape[1]
    terms = features.terms[rows]
    dense = np.hstack([features.topics[rows], features.meaning.rows(rows)], dtype=np.float32)
    if request is not None:
        terms = vstack([terms, csr_array(request[None, :width])], format="csr")
        dense = np.vstack([dense, request[width:]])
        high_worth = np.append(high_worth, _REQUEST_WORTH)
    scale = features.by_block(1, tuning.topic_scale, tuning.meaning_scale)
    dense *= scale[width:]
    target = np.repeat([0.0, 1.0], [len(low_worth), len(high_worth)])
    low_worth = low_worth * (high_worth.sum() / low_worth.sum()) ** tuning.balance
    worth = np.concatenate([low_worth, high_worth])
    return _ridge(terms, dense, target, worth, tuning.penalty) * scale


def _ridge(
    terms: csr_array, dense: Floats, target: Floats, worth: Floats, penalty: float
) -> Floats:
    """Weighted ridge regression with a free intercept.

    scikit-learn's takes one matrix, and the dense columns would be slow as part of a sparse one.
    """
    roots, shares = np.sqrt(worth, dtype=np.float32), (worth / worth.sum()).astype(np.float32)
    width, transposed = terms.shape[1], terms.T

    def forwards(weights: Floats) -> Floats:
        weights = weights.astype(np.float32, copy=False)
        scores: Floats = terms @ weights[:width] + dense @ weights[width:]
        centred: Floats = roots * (scores - shares @ scores)
        return centred

    def backwards(residuals: Floats) -> Floats:
        pulls = roots * residuals.astype(np.float32, copy=False)
        pulls -= shares * pulls.sum()
        return np.concatenate([transposed @ pulls, pulls @ dense])

    shape = len(target), width + dense.shape[1]
    design = LinearOperator(shape, forwards, backwards, dtype=np.float32)  # type: ignore[call-overload]
    centred = roots * (target - shares @ target)
    weights: Floats = lsqr(design, centred, damp=penalty**0.5, atol=1e-3, btol=1e-3)[0]
    return weights.astype(np.float32)
