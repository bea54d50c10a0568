"""Blends the autoencoder, the contrast and the labels into one ranker, each by its evidence."""

from dataclasses import dataclass

import numpy as np

from models.ranker import Ranker
from models.vocabulary import Floats, Integers
from training.contrast import Contrast, find_contrast
from training.features import Features
from training.supervised import examples, separate

SMALLEST_COLLECTION = 20
_STAND_IN_SHARE, _MOST_STAND_INS, _STAND_INS_WORTH = 0.1, 1000, 10.0
K = dict(sm=0.5, w0=0.7, w1=0.6, un=1.0, k0=1.0, pw=0.7, em=2.0, pr=0.5, em0=1.0)


@dataclass(frozen=True)
class Blend:
    ranker: Ranker
    scores: Floats
    """Of every row of the features, in standard deviations from the average email."""
    shares: dict[str, float]
    contrast: Contrast | None
    own_lift: float


def blend(
    features: Features, errors: Floats, known: Integers, responsive: Integers, collection: Integers
) -> Blend:
    """Fit to the given rows. Here a ranker is one vector: its weights, then that of the error."""
    background = np.concatenate([known, collection])

    def scores(vector: Floats) -> Floats:
        return features.scores(vector[:-1]) + vector[-1] * errors

    def spread(vector: Floats) -> float:
        return float(scores(vector)[background].std()) or 1.0

    def unit(weights: Floats, error_weight: float = 0) -> Floats:
        vector = np.append(weights, error_weight)
        return vector / spread(vector)

    # The error is noisy from email to email, so the topics that go with it get a say too.
    strangeness = (errors - errors[background].mean()) / (errors[background].std() or 1)
    topical = strangeness[background] @ features.topics[background]
    nothing = features.on_topics(0 * topical)
    parts = {"autoencoder": unit(nothing, 1) + K["sm"] * unit(features.on_topics(topical))}

    contrast, evidence, weight = None, 0.0, 0.0
    if len(collection) >= SMALLEST_COLLECTION:
        contrast = find_contrast(features.topics, strangeness, known, collection)
        evidence = float(np.clip(contrast.evidence + 0.3, -0.5, 3))
        direction = np.append(features.on_topics(contrast.weights), 0)
        # However large the collection, the autoencoder keeps a share.
        weight = contrast.trust * min(K["w0"] + K["w1"] * evidence, 4 / spread(direction))
        parts["contrast"] = weight * direction

    count = examples(features, len(responsive))
    if count:
        size = spread(sum(parts.values(), np.array(0.0)))
        parts["supervised"] = (
            size * count ** K["pw"] / K["un"] * unit(separate(features, responsive, known))
        )
    vector = sum(parts.values(), np.array(0.0))
    sizes = {name: spread(part) if part.any() else 0.0 for name, part in parts.items()}

    if contrast and (
        sure := contrast.trust
        * (K["em"] if len(responsive) else K["em0"] * max(evidence - 1, 0) / 2)
    ):
        # The collection's best guesses stand in for the responsive mail that nobody has read yet.
        most = min(int(_STAND_IN_SHARE * len(collection)), _MOST_STAND_INS)
        stand_ins = collection[np.argsort(-scores(vector)[collection], kind="stable")[:most]]
        worth = np.repeat([1, _STAND_INS_WORTH / most], [len(responsive), most])
        refit = separate(features, np.concatenate([responsive, stand_ins]), known, worth)
        vector = vector + sure * spread(vector) * unit(refit)

    size = spread(vector)
    vector /= size
    raw = scores(vector)
    bias = -float(raw[background].mean())
    total = sum(sizes.values()) or 1.0
    return Blend(
        Ranker(features.space, vector[:-1].astype(np.float32), float(vector[-1]), bias),
        raw + bias,
        {name: part / total for name, part in sizes.items()},
        contrast,
        weight * contrast.own_lift / size if contrast else 0.0,
    )
