"""Blends the autoencoder, the contrast and the labels into one ranker, each by its evidence.

Every part is linear, so here a part is one vector: a ranker's weights, then the error's weight.
A part's spread, the standard deviation of its scores, is how much say it has. docs/methods.md
says how the constants were chosen.
"""

from dataclasses import dataclass

import numpy as np

from models.ranker import Ranker
from models.vocabulary import Floats, Integers
from training.contrast import Contrast, find_contrast
from training.features import Features
from training.supervised import Side, examples, separate

SMALLEST_COLLECTION = 20

_LARGEST_CONTRAST = 4.0
_STAND_IN_SHARE, _MOST_STAND_INS, _STAND_INS_WORTH = 0.1, 1000, 50.0


@dataclass(frozen=True)
class Blend:
    ranker: Ranker
    scores: Floats
    """Of every row of the features, in standard deviations from the average email."""
    shares: dict[str, float]
    contrast: Contrast | None
    own_lift: float


@dataclass(frozen=True)
class _Scale:
    """Measures parts on the background: the known non-responsive mail and the collection."""

    features: Features
    errors: Floats
    background: Integers

    def scores(self, part: Floats) -> Floats:
        scores: Floats = self.features.scores(part[:-1]) + part[-1] * self.errors
        return scores

    def spread(self, part: Floats) -> float:
        return float(self.scores(part)[self.background].std())

    def unit(self, part: Floats) -> Floats:
        return part / (self.spread(part) or 1)

    def on_topics(self, weights: Floats) -> Floats:
        return np.concatenate([np.zeros(self.features.terms.shape[1]), weights, [0]])


def blend(
    features: Features, errors: Floats, known: Integers, responsive: Integers, collection: Integers
) -> Blend:
    background = np.concatenate([known, collection])
    scale = _Scale(features, errors, background)
    contrast = None
    if len(collection) >= SMALLEST_COLLECTION:
        strangeness = (errors - errors[background].mean()) / (errors[background].std() or 1)
        contrast = find_contrast(features.topics, strangeness, known, collection)

    trust = contrast.trust if contrast else 1
    parts, weight = {"autoencoder": _autoencoder_part(scale, known, collection, trust)}, 0.0
    if contrast:
        parts["contrast"], weight = _contrast_part(scale, contrast, parts["autoencoder"])
    if count := examples(features, responsive):
        fitted = separate(features, Side(responsive), Side(known))
        parts["supervised"] = 1.75 * count**0.7 * scale.unit(np.append(fitted, 0))
    whole = np.sum(list(parts.values()), axis=0)

    if contrast and (say := _say_of_stand_ins(contrast, len(responsive))):
        ranked = collection[np.argsort(-scale.scores(whole)[collection], kind="stable")]
        whole += say * scale.spread(whole) * _stand_in_part(scale, known, responsive, ranked)

    size = scale.spread(whole) or 1
    whole /= size
    scores = scale.scores(whole)
    bias = -float(scores[background].mean())
    spreads = {name: scale.spread(part) for name, part in parts.items()}
    return Blend(
        Ranker(features.space, whole[:-1].astype(np.float32), float(whole[-1]), bias),
        scores + bias,
        {name: spread / (sum(spreads.values()) or 1) for name, spread in spreads.items()},
        contrast,
        weight * contrast.own_lift / size if contrast else 0.0,
    )


def _autoencoder_part(scale: _Scale, known: Integers, collection: Integers, trust: float) -> Floats:
    """The error, and since that is noisy from email to email, the topics that go with it."""
    errors, topics = scale.errors, scale.features.topics
    # Within each set, or a collection from other custodians would be learned as one strange topic.
    sets = [rows for rows in (known, collection) if len(rows)]
    trends = [(errors[rows] - errors[rows].mean()) @ topics[rows] for rows in sets]
    topical = scale.on_topics(np.sum(trends, axis=0))
    error = np.zeros_like(topical)
    error[-1] = 1
    return scale.unit(error) + (0.2 + 0.3 * trust) * scale.unit(topical)


def _contrast_part(scale: _Scale, contrast: Contrast, autoencoder: Floats) -> tuple[Floats, float]:
    """The weighted contrast, and its weight."""
    part = scale.on_topics(contrast.weights)
    # It may add to the autoencoder's say but not cancel it, which is how a slight drift does harm.
    first, second = (scale.scores(each)[scale.background] for each in (autoencoder, part))
    part -= min(np.cov(first, second)[0, 1], 0) / (first.var() or 1) * autoencoder
    weight = float(np.interp(contrast.evidence, [-0.8, 2.7], [0.4, 2.5]))
    weight = contrast.trust * min(weight, _LARGEST_CONTRAST / (scale.spread(part) or 1))
    return weight * part, weight


def _stand_in_part(
    scale: _Scale, known: Integers, responsive: Integers, ranked: Integers
) -> Floats:
    """A refit in which the top of the `ranked` collection stands in for unread responsive mail."""
    best = ranked[: min(int(_STAND_IN_SHARE * len(ranked)), _MOST_STAND_INS)]
    weights = separate(scale.features, Side(responsive, best, _STAND_INS_WORTH), Side(known))
    # Wrong guesses leave many weak terms, so with few labels the strong ones are raised further.
    terms = weights[: scale.features.terms.shape[1]]
    strength = np.abs(terms) / (np.quantile(np.abs(terms), 0.999) or 1)
    terms *= 1 + 1.5 * strength / (1 + len(responsive) / 8)
    return scale.unit(np.append(weights, 0))


def _say_of_stand_ins(contrast: Contrast, responsive: int) -> float:
    """Guesses are worth learning from only if labels or clear evidence have guided them."""
    guided = 4.0 if responsive else float(np.interp(contrast.evidence, [0.7, 2.7], [0, 2]))
    return contrast.trust * guided
