"""Fits a ranker's weights to examples of both classes."""

import numpy as np
from scipy.sparse import csr_array, hstack, vstack
from sklearn.linear_model import Ridge

from models.vocabulary import Floats, Integers
from training.features import Features

_TOPIC_SCALE = 0.5
_PENALTY = 1.2
_REQUEST_WORTH = 0.5
"""How many responsive emails the request's own words count as."""


def examples(features: Features, responsive: int) -> float:
    return responsive + (0 if features.request is None else _REQUEST_WORTH)


def separate(
    features: Features, high: Integers, low: Integers, worth: Floats | None = None
) -> Floats:
    """Weights that score the request and the rows in `high` above the rows in `low`.

    This is ridge regression with the classes balanced. It ranked as well as logistic regression
    and linear SVMs, in less time. A row of `high` counts as `worth` examples, one by default.
    """
    rows = np.concatenate([low, high])
    design = hstack([features.terms[rows], csr_array(features.topics[rows])], format="csr")
    worth = np.ones(len(high)) if worth is None else worth
    if features.request is not None:
        design = vstack([design, csr_array(features.request[None])], format="csr")
        worth = np.append(worth, _REQUEST_WORTH)
    scale = np.repeat(
        np.float32([1, _TOPIC_SCALE]), [features.terms.shape[1], features.topics.shape[1]]
    )
    design.data *= scale[design.indices]
    target = np.repeat([0.0, 1.0], [len(low), len(worth)])
    importance = np.concatenate([np.full(len(low), worth.sum() / len(low)), worth])
    ridge = Ridge(_PENALTY, solver="lsqr", tol=1e-3, copy_X=False).fit(design, target, importance)
    weights: Floats = ridge.coef_ * scale
    return weights
