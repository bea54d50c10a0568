"""Blends the autoencoder, the contrast and the labels into one ranker, each by its evidence.

Every part is linear, so here a part is one vector: the features' weights, then the error's weight.
A part's spread, the standard deviation of its scores, is how much say it has. docs/methods.md
says how the constants were chosen.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.ranker import Ranker
from models.vocabulary import Floats, Integers
from training.contrast import Contrast, find_contrast
from training.expansion import best_matches, query
from training.features import Features
from training.student import Student
from training.supervised import FOR_A_SAMPLE, Side, separate

SMALLEST_COLLECTION = 20

_LARGEST_CONTRAST = 4.0
_STAND_IN_SHARE, _MOST_STAND_INS, _STAND_INS_WORTH = 0.1, 1000, 50.0
_REQUEST_SAY, _MATCHES_WORTH = 6.0, 5.0


@dataclass(frozen=True)
class Material:
    """What every blend of one training run draws on."""

    features: Features
    student: Student
    """The features' meaning."""
    errors: Floats
    request: Floats | None

    @cached_property
    def themes(self) -> Floats:
        """Topics and meaning, side by side."""
        return np.hstack([self.features.topics, self.student.comparable], dtype=np.float32)


@dataclass(frozen=True)
class Blend:
    ranker: Ranker
    scores: Floats
    """Of every row of the features, in standard deviations from the average email."""
    as_new: Floats
    """The same, had the student not learned from that row."""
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

    def on_themes(self, weights: Floats) -> Floats:
        """A part with these weights for the topics and, if they go that far, for meaning."""
        part = np.append(self.features.by_block(0, 0, 0), 0)
        part[self.features.terms.shape[1] :][: len(weights)] = weights
        return part

    def fitted(self, high: Side, known: Integers) -> Floats:
        return np.append(separate(self.features, high, Side(known), FOR_A_SAMPLE), 0)


def blend(
    material: Material,
    known: Integers,
    responsive: Integers,
    collection: Integers,
    guests: Integers,
) -> Blend:
    """`guests` may be guessed to be responsive, as the collection may, but have no other part."""
    pool = np.concatenate([collection, guests])
    features, errors, request = material.features, material.errors, material.request
    background = np.concatenate([known, collection])
    scale = _Scale(features, errors, background)
    contrast = None
    if len(collection) >= SMALLEST_COLLECTION:
        strangeness = (errors - errors[background].mean()) / (errors[background].std() or 1)
        contrast = find_contrast(material.themes, strangeness, known, collection)

    parts, weight = {"autoencoder": _autoencoder_part(scale, known, collection, contrast)}, 0.0
    if contrast:
        parts["contrast"], weight = _contrast_part(scale, contrast, parts["autoencoder"])
    if len(responsive):
        fitted = scale.unit(scale.fitted(Side(responsive), known))
        parts["supervised"] = 1.75 * len(responsive) ** 0.7 * fitted
    if request is not None:
        so_far = np.sum(list(parts.values()), axis=0)
        asked = _REQUEST_SAY * _request_part(scale, request, so_far, known, pool)
        parts["supervised"] = parts.get("supervised", 0) + asked
    whole = np.sum(list(parts.values()), axis=0)

    if contrast and (say := _say_of_stand_ins(contrast, len(responsive), request is not None)):
        ranked = pool[np.argsort(-scale.scores(whole)[pool], kind="stable")]
        whole += say * scale.spread(whole) * _stand_in_part(scale, known, responsive, ranked)

    size = scale.spread(whole) or 1
    whole /= size
    scores = scale.scores(whole)
    bias = -float(scores[background].mean())
    spreads = {name: scale.spread(part) for name, part in parts.items()}
    weights = whole[:-1].astype(np.float32)
    return Blend(
        Ranker(features.space, material.student.in_words(weights), float(whole[-1]), bias),
        scores + bias,
        scores + bias - material.student.familiarity(weights),
        {name: spread / (sum(spreads.values()) or 1) for name, spread in spreads.items()},
        contrast,
        weight * contrast.own_lift / size if contrast else 0.0,
    )


def _autoencoder_part(
    scale: _Scale, known: Integers, collection: Integers, contrast: Contrast | None
) -> Floats:
    """The error, and since that is noisy from email to email, the topics that go with it."""
    errors, topics = scale.errors, scale.features.topics
    # Within each set, or a collection from other custodians would be learned as one strange topic.
    sets = [rows for rows in (known, collection) if len(rows)]
    trends = [(errors[rows] - errors[rows].mean()) @ topics[rows] for rows in sets]
    topical = scale.on_themes(np.sum(trends, axis=0))
    error = np.zeros_like(topical)
    error[-1] = 1
    weight = 0.5
    if contrast:
        weight = 0.1 + contrast.trust * float(np.interp(contrast.evidence, [1, 3], [0, 0.35]))
    return scale.unit(error) + weight * scale.unit(topical)


def _contrast_part(scale: _Scale, contrast: Contrast, autoencoder: Floats) -> tuple[Floats, float]:
    """The weighted contrast, and its weight."""
    part = scale.on_themes(contrast.weights)
    # It may add to the autoencoder's say but not cancel it, which is how a slight drift does harm.
    first, second = (scale.scores(each)[scale.background] for each in (autoencoder, part))
    part -= min(np.cov(first, second)[0, 1], 0) / (first.var() or 1) * autoencoder
    # Mail comes in threads and copies, so chance alone often gives evidence of 2.
    weight = float(np.interp(contrast.evidence, [0, 2, 4.5], [0.15, 0.4, 2.5]))
    weight = contrast.trust * min(weight, _LARGEST_CONTRAST / (scale.spread(part) or 1))
    return weight * part, weight


def _request_part(
    scale: _Scale, request: Floats, so_far: Floats, known: Integers, collection: Integers
) -> Floats:
    """Likeness to the request, and a fit to its best matches in the collection."""
    asked = scale.unit(np.append(query(scale.features, request), 0))
    matches = best_matches(scale.scores(asked + 0.3 * scale.unit(so_far)), collection)
    if not len(matches):
        return asked
    expanded = scale.fitted(Side(matches[:0], matches, _MATCHES_WORTH), known)
    return scale.unit(asked + scale.unit(expanded))


def _stand_in_part(
    scale: _Scale, known: Integers, responsive: Integers, ranked: Integers
) -> Floats:
    """A refit in which the top of the `ranked` collection stands in for unread responsive mail."""
    best = ranked[: min(int(_STAND_IN_SHARE * len(ranked)), _MOST_STAND_INS)]
    weights = scale.fitted(Side(responsive, best, _STAND_INS_WORTH), known)
    # Wrong guesses leave many weak terms, so with few labels the strong ones are raised further.
    terms = weights[: scale.features.terms.shape[1]]
    strength = np.abs(terms) / (np.quantile(np.abs(terms), 0.999) or 1)
    terms *= 1 + 1.5 * strength / (1 + len(responsive) / 8)
    return scale.unit(weights)


def _say_of_stand_ins(contrast: Contrast, responsive: int, has_request: bool) -> float:
    """Guesses are worth learning from only if labels, a request or clear evidence guided them."""
    by_evidence = float(np.interp(contrast.evidence, [3, 5.5], [0, 2]))
    return contrast.trust * (4.0 if responsive else 1.0 if has_request else by_evidence)
