"""Blends the autoencoder, the contrast and the labels into one ranker, each by its evidence.

Every part is linear, so here a part is one vector: the features' weights, then the error's weight.
A part's spread, the standard deviation of its scores, measures how much it counts in the blend.
docs/methods.md says how the constants were chosen.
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
from training.supervised import FOR_A_SAMPLE, Examples, separate

SMALLEST_COLLECTION = 20

# The spreads of the parts, where the autoencoder's error has a spread of 1.
_ONE_EXAMPLE_SPREAD = 1.75
_EXAMPLES_POWER = 0.7
"""The supervised part grows with the number of responsive examples, to this power."""
_REQUEST_SPREAD = 6.0
_LARGEST_CONTRAST_SPREAD = 4.0
_TOPICAL_SPREAD, _TOPICAL_SPREAD_WITH_CONTRAST = 0.5, 0.1

# Weights that rise with the contrast's evidence, each as the evidence and the weight at that point.
# Mail comes in threads and copies, so chance alone often gives evidence of 2.
_CONTRAST_WEIGHT = (0, 2, 4.5), (0.15, 0.4, 2.5)
_FURTHER_TOPICAL_SPREAD = (1, 3), (0, 0.35)
_STAND_IN_WEIGHT = (3, 5.5), (0, 2)
_STAND_IN_WEIGHT_WITH_LABELS, _STAND_IN_WEIGHT_WITH_REQUEST = 4.0, 1.0

_STAND_IN_SHARE, _MOST_STAND_INS, _STAND_INS_WORTH = 0.1, 1000, 50.0
_STRONG_TERM_QUANTILE, _STRONG_TERM_BOOST, _EXAMPLES_TO_HALVE_BOOST = 0.999, 1.5, 8
_MATCHES_WORTH = 5.0
_OTHER_PARTS_IN_MATCHING = 0.3
"""How much the other parts count, beside the request, when its best matches are picked."""


@dataclass(frozen=True)
class Inputs:
    """What is known of each email, and of the request. It is the same in every fold."""

    features: Features
    student: Student
    """The same object as the features' meaning."""
    errors: Floats
    request: Floats | None

    @cached_property
    def topics_and_meaning(self) -> Floats:
        return np.hstack([self.features.topics, self.student.comparable], dtype=np.float32)


@dataclass(frozen=True)
class Blend:
    ranker: Ranker
    scores: Floats
    """The score of every email, in standard deviations from the average email."""
    scores_as_new: Floats
    """What each score would be if the student had not learned from that email."""
    shares: dict[str, float]
    contrast: Contrast | None
    own_lift: float
    """What an email of the collection gains, on average, from being part of the contrast."""


@dataclass(frozen=True)
class _Parts:
    """Makes parts, and measures them on the non-responsive mail and the collection together."""

    features: Features
    errors: Floats
    non_responsive: Integers
    collection: Integers

    @cached_property
    def background(self) -> Integers:
        return np.concatenate([self.non_responsive, self.collection])

    def scores(self, part: Floats) -> Floats:
        scores: Floats = self.features.scores(part[:-1]) + part[-1] * self.errors
        return scores

    def spread(self, part: Floats) -> float:
        return float(self.scores(part)[self.background].std())

    def unit(self, part: Floats) -> Floats:
        return part / (self.spread(part) or 1)

    def without_terms(self, weights: Floats) -> Floats:
        """A part with these weights for the topics and, if there are that many, for meaning."""
        part = np.append(self.features.by_block(0, 0, 0), 0)
        part[self.features.terms.shape[1] :][: len(weights)] = weights
        return part

    def fitted(self, responsive: Examples) -> Floats:
        weights = separate(self.features, responsive, Examples(self.non_responsive), FOR_A_SAMPLE)
        return np.append(weights, 0)


def blend(
    inputs: Inputs,
    non_responsive: Integers,
    responsive: Integers,
    collection: Integers,
    probes: Integers,
) -> Blend:
    """Fit a ranker to these rows.

    `probes` are left-out emails that may be picked as stand-ins, as the collection's may. They
    take no other part in the fit, so their scores show what a wrong pick does to an email.
    """
    candidates = np.concatenate([collection, probes])
    features, errors, request = inputs.features, inputs.errors, inputs.request
    maker = _Parts(features, errors, non_responsive, collection)
    background = maker.background
    contrast = None
    if len(collection) >= SMALLEST_COLLECTION:
        strangeness = (errors - errors[background].mean()) / (errors[background].std() or 1)
        contrast = find_contrast(inputs.topics_and_meaning, strangeness, non_responsive, collection)

    parts, contrast_weight = {"autoencoder": _autoencoder_part(maker, contrast)}, 0.0
    if contrast:
        parts["contrast"], contrast_weight = _contrast_part(maker, contrast, parts["autoencoder"])
    if len(responsive):
        spread = _ONE_EXAMPLE_SPREAD * len(responsive) ** _EXAMPLES_POWER
        parts["supervised"] = spread * maker.unit(maker.fitted(Examples(responsive)))
    if request is not None:
        others = np.sum(list(parts.values()), axis=0)
        asked = _REQUEST_SPREAD * _request_part(maker, request, others, candidates)
        parts["supervised"] = parts.get("supervised", 0) + asked
    whole = np.sum(list(parts.values()), axis=0)

    if contrast and (weight := _stand_in_weight(contrast, len(responsive), request is not None)):
        ranked = candidates[np.argsort(-maker.scores(whole)[candidates], kind="stable")]
        whole += weight * maker.spread(whole) * _stand_in_part(maker, responsive, ranked)

    size = maker.spread(whole) or 1
    whole /= size
    scores = maker.scores(whole)
    bias = -float(scores[background].mean())
    spreads = {name: maker.spread(part) for name, part in parts.items()}
    weights = whole[:-1].astype(np.float32)
    return Blend(
        ranker=Ranker(features.space, inputs.student.in_words(weights), float(whole[-1]), bias),
        scores=scores + bias,
        scores_as_new=scores + bias - inputs.student.familiarity(weights),
        shares={name: spread / (sum(spreads.values()) or 1) for name, spread in spreads.items()},
        contrast=contrast,
        own_lift=contrast_weight * contrast.own_lift / size if contrast else 0.0,
    )


def _autoencoder_part(maker: _Parts, contrast: Contrast | None) -> Floats:
    """The error, and since that is noisy from email to email, the topics that go with it."""
    errors, topics = maker.errors, maker.features.topics
    # Each set is centred by itself. Otherwise a collection from other custodians would be learned
    # as one strange topic.
    sets = [rows for rows in (maker.non_responsive, maker.collection) if len(rows)]
    trends = [(errors[rows] - errors[rows].mean()) @ topics[rows] for rows in sets]
    topical = maker.without_terms(np.sum(trends, axis=0))
    error = np.zeros_like(topical)
    error[-1] = 1
    spread = _TOPICAL_SPREAD
    if contrast:
        further = float(np.interp(contrast.evidence, *_FURTHER_TOPICAL_SPREAD))
        spread = _TOPICAL_SPREAD_WITH_CONTRAST + contrast.trust * further
    return maker.unit(error) + spread * maker.unit(topical)


def _contrast_part(maker: _Parts, contrast: Contrast, autoencoder: Floats) -> tuple[Floats, float]:
    """The weighted contrast, and its weight."""
    part = maker.without_terms(contrast.weights)
    # A slight drift between the two sets does harm by cancelling the autoencoder's part, so
    # whatever runs against that part is taken out.
    first, second = (maker.scores(each)[maker.background] for each in (autoencoder, part))
    part -= min(np.cov(first, second)[0, 1], 0) / (first.var() or 1) * autoencoder
    weight = float(np.interp(contrast.evidence, *_CONTRAST_WEIGHT))
    weight = contrast.trust * min(weight, _LARGEST_CONTRAST_SPREAD / (maker.spread(part) or 1))
    return weight * part, weight


def _request_part(maker: _Parts, request: Floats, others: Floats, candidates: Integers) -> Floats:
    """Likeness to the request, and a fit to its best matches among `candidates`."""
    asked = maker.unit(np.append(query(maker.features, request), 0))
    likeness = maker.scores(asked + _OTHER_PARTS_IN_MATCHING * maker.unit(others))
    matches = best_matches(likeness, candidates)
    if not len(matches):
        return asked
    expanded = maker.fitted(Examples(matches[:0], matches, _MATCHES_WORTH))
    return maker.unit(asked + maker.unit(expanded))


def _stand_in_part(maker: _Parts, responsive: Integers, ranked: Integers) -> Floats:
    """A refit in which the top of the `ranked` collection stands in for unread responsive mail."""
    best = ranked[: min(int(_STAND_IN_SHARE * len(ranked)), _MOST_STAND_INS)]
    weights = maker.fitted(Examples(responsive, best, _STAND_INS_WORTH))
    # Wrong stand-ins leave many weak terms, so with few labels the strong ones are raised further.
    terms = weights[: maker.features.terms.shape[1]]
    strength = np.abs(terms) / (np.quantile(np.abs(terms), _STRONG_TERM_QUANTILE) or 1)
    terms *= 1 + _STRONG_TERM_BOOST * strength / (1 + len(responsive) / _EXAMPLES_TO_HALVE_BOOST)
    return maker.unit(weights)


def _stand_in_weight(contrast: Contrast, responsive: int, has_request: bool) -> float:
    """Stand-ins are worth learning from only if labels, a request or clear evidence chose them."""
    if responsive:
        return contrast.trust * _STAND_IN_WEIGHT_WITH_LABELS
    if has_request:
        return contrast.trust * _STAND_IN_WEIGHT_WITH_REQUEST
    return contrast.trust * float(np.interp(contrast.evidence, *_STAND_IN_WEIGHT))
