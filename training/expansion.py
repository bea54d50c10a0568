"""A request's best matches, which say more about what it wants than its own few words do."""

import numpy as np

from models.vocabulary import Floats, Integers
from training.features import Features

_MATCHES = 25
_LARGEST_SHARE = 0.1
"""The matches are at most this share of the mail, which matters in a small collection."""
_TOPIC_WEIGHT, _MEANING_WEIGHT = 0.3, 2
"""In an email's likeness to the request, where its terms have a weight of 1."""


def query(features: Features, request: Floats) -> Floats:
    """Weights that score mail by its likeness to a placed request."""
    return request * features.by_block(terms=1, topics=_TOPIC_WEIGHT, meaning=_MEANING_WEIGHT)


def best_matches(likeness: Floats, among: Integers) -> Integers:
    count = min(_MATCHES, int(_LARGEST_SHARE * len(among)))
    best: Integers = among[np.argpartition(-likeness[among], count)[:count]] if count else among[:0]
    return best[likeness[best] > 0]
