"""Fits the ranker, and places its cut-off by scores of mail that it was fitted without."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from models.calibration import Distribution
from models.card import Method
from models.ranker import Ranker
from models.vocabulary import Floats, Integers
from training.blending import SMALLEST_COLLECTION, Blend, Inputs, blend
from training.calibration import limit_for_recall
from training.corpus import NON_RESPONSIVE, RESPONSIVE, UNLABELLED
from training.settings import Settings
from training.splitting import FOLDS, deal

_NO_FOLD = -1
_COLLECTION_PER_PROBE = 4
_CLEAR_EVIDENCE = 2


@dataclass(frozen=True)
class FittedRanker:
    ranker: Ranker
    method: Method
    cutoff: float
    rule: Literal["false-positive-rate", "recall"]
    shares: dict[str, float]
    notes: tuple[str, ...]
    unseen: Floats
    """The scores of the non-responsive mail, each from a fit without it."""


def has_use_for_ranker(labels: Integers, settings: Settings) -> bool:
    enough = (labels == UNLABELLED).sum() >= SMALLEST_COLLECTION
    is_guided = bool(enough or settings.request or (labels == RESPONSIVE).any())
    return is_guided and settings.preset != "classic"


def fit_ranker(
    inputs: Inputs,
    labels: Integers,
    groups: Integers,
    settings: Settings,
    by_recall: bool,
) -> FittedRanker:
    non_responsive, responsive, collection = (
        np.flatnonzero(labels == label) for label in (NON_RESPONSIVE, RESPONSIVE, UNLABELLED)
    )
    by_recall = by_recall and len(responsive) > 0
    folds = deal(groups, labels, settings.seed)
    if not by_recall:
        # Their scores are not needed, and so few cannot be spared from any fit.
        folds[responsive] = _NO_FOLD
    unseen = np.zeros(len(labels))
    for fold in range(FOLDS):
        left_out = folds == fold
        kept_non_responsive = non_responsive[~left_out[non_responsive]]
        kept_responsive = responsive[~left_out[responsive]]
        # The model will score new mail, and also the collection, where an email can be lifted by
        # standing in wrongly or by being familiar to the student. So half of the fold is scored as
        # new mail, and half as part of the collection.
        probes = non_responsive[left_out[non_responsive]][::2]
        probes = probes[: len(collection) // _COLLECTION_PER_PROBE]
        fitted = blend(inputs, kept_non_responsive, kept_responsive, collection, probes)
        unseen[left_out] = fitted.scores_as_new[left_out]
        unseen[probes] = fitted.scores[probes]

    final = blend(inputs, non_responsive, responsive, collection, non_responsive[:0])
    if by_recall:
        cutoff = limit_for_recall(unseen[responsive], settings.recall)
    else:
        # The collection's emails also lift their own scores through the contrast, and new mail
        # does not. The cut-off lies midway.
        cutoff = Distribution.of(unseen[non_responsive]).limit(settings.rate)
        cutoff += final.own_lift / 2
    notes = _notes(final, inputs, settings)
    if len(collection):
        share = (final.scores[collection] > cutoff).mean()
        notes += (f"The saved model flags about {share:.0%} of the collection.",)
    return FittedRanker(
        final.ranker,
        "supervised" if len(responsive) or inputs.request is not None else "contrast",
        cutoff,
        "recall" if by_recall else "false-positive-rate",
        final.shares,
        notes,
        unseen[non_responsive],
    )


def _notes(final: Blend, inputs: Inputs, settings: Settings) -> tuple[str, ...]:
    notes = []
    if inputs.request is not None:
        expanded = ", and so did its best matches in the collection" if final.contrast else ""
        notes.append(f"The request guided the ranking{expanded}.")
    elif settings.request:
        notes.append("The request names no subject, so it was not used.")
    contrast = final.contrast
    if contrast and contrast.trust < 1:
        notes.append(
            "Much of the collection is unlike the known non-responsive mail. That is more likely "
            "other custodians' or other years' mail than responsive mail, so the contrast between "
            f"them was {'given less weight' if contrast.trust else 'not used'}. Non-responsive "
            "examples drawn at random from the collection would help."
        )
    elif contrast and contrast.evidence >= _CLEAR_EVIDENCE:
        notes.append("The collection holds a kind of mail that the non-responsive examples lack.")
    elif contrast:
        notes.append("The collection differs little from the non-responsive examples.")
    return tuple(notes)
