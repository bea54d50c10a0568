"""Fits the ranker, and places its cut-off by scores of mail that it was fitted without."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from models.card import Method
from models.ranker import Ranker
from models.vocabulary import Floats, Integers
from training import calibration
from training.blending import SMALLEST_COLLECTION, Blend, Material, blend
from training.corpus import NON_RESPONSIVE, RESPONSIVE, UNLABELLED
from training.settings import Settings
from training.splitting import FOLDS, deal


@dataclass(frozen=True)
class Ranked:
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
    material: Material,
    labels: Integers,
    groups: Integers,
    settings: Settings,
    by_recall: bool,
) -> Ranked:
    known, responsive, collection = (
        np.flatnonzero(labels == label) for label in (NON_RESPONSIVE, RESPONSIVE, UNLABELLED)
    )
    by_recall = by_recall and len(responsive) > 0
    folds = deal(groups, labels, settings.seed)
    if not by_recall:
        folds[responsive] = -1  # Their scores are not needed, and so few cannot be spared.
    unseen = np.zeros(len(labels))
    for fold in range(FOLDS):
        left_out = folds == fold
        some_known, some_responsive = known[~left_out[known]], responsive[~left_out[responsive]]
        # The model will score new mail, and also the collection, where a wrong guess or the
        # student's memory can lift an email. So some of the fold is treated as each.
        guests = known[left_out[known]][::2][: len(collection) // 4]
        fitted = blend(material, some_known, some_responsive, collection, guests)
        unseen[left_out] = fitted.as_new[left_out]
        unseen[guests] = fitted.scores[guests]

    final = blend(material, known, responsive, collection, known[:0])
    if by_recall:
        cutoff = calibration.limit_for_recall(unseen[responsive], settings.recall)
    else:
        # The collection's emails also lift their own scores through the contrast, and new mail
        # does not. The cut-off lies midway.
        cutoff = calibration.limit_for_false_positives(unseen[known], settings.rate)
        cutoff += final.own_lift / 2
    notes = _notes(final, material, settings)
    if len(collection):
        share = (final.scores[collection] > cutoff).mean()
        notes += (f"The saved model flags about {share:.0%} of the collection.",)
    return Ranked(
        final.ranker,
        "supervised" if len(responsive) or material.request is not None else "contrast",
        cutoff,
        "recall" if by_recall else "false-positive-rate",
        final.shares,
        notes,
        unseen[known],
    )


def _notes(final: Blend, material: Material, settings: Settings) -> tuple[str, ...]:
    notes = []
    if material.request is not None:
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
    elif contrast and contrast.evidence >= 2:
        notes.append("The collection holds a kind of mail that the non-responsive examples lack.")
    elif contrast:
        notes.append("The collection differs little from the non-responsive examples.")
    return tuple(notes)
