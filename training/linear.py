"""Fits one weight for each term, to tell two sets of emails apart."""

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import Ridge

from models.vocabulary import Floats, Integers
from training.features import Features

_TOPIC_WEIGHT = 1.4
_PENALTY = 5.0


def separate(features: Features, high: Integers, low: Integers) -> Floats:
    """Weights that score the rows in `high` above those in `low`."""
    rows = np.concatenate([high, low])
    design = hstack(
        [features.words[rows], csr_array(_TOPIC_WEIGHT * features.topics[rows])], format="csr"
    )
    target = np.repeat([1.0, -1.0], [len(high), len(low)])
    weight = np.repeat([0.5 / len(high), 0.5 / len(low)], [len(high), len(low)]) * len(rows)
    fitted = Ridge(_PENALTY, solver="lsqr", tol=1e-3).fit(design, target, weight).coef_
    width = features.words.shape[1]
    weights: Floats = fitted[:width] + _TOPIC_WEIGHT * (features.basis @ fitted[width:])
    return weights.astype(np.float32)
