"""Chooses and fits the best ranker that the labels allow."""

from dataclasses import dataclass

import numpy as np

from models.card import Method
from models.ranker import Ranker
from models.vocabulary import Floats, Integers
from training.corpus import NON_RESPONSIVE, RESPONSIVE
from training.features import Features
from training.linear import separate
from training.splitting import FOLDS, deal


@dataclass(frozen=True)
class Ranked:
    ranker: Ranker
    method: Method
    unseen: Floats
    blend: dict[str, float]
    notes: tuple[str, ...]


def fit_ranker(
    features: Features,
    labels: Integers,
    groups: Integers,
    errors: Floats,
    request: Floats,
    seed: int,
) -> Ranked | None:
    if (labels == RESPONSIVE).sum() < 2:
        return None
    folds = deal(groups, labels, seed)
    unseen = np.zeros(len(labels))

    def fit(used: Integers) -> Floats:
        return separate(
            features, used[labels[used] == RESPONSIVE], used[labels[used] == NON_RESPONSIVE]
        )

    for fold in range(FOLDS):
        unseen[folds == fold] = (features.words @ fit(np.flatnonzero(folds != fold)))[folds == fold]
    ranker = Ranker(features.idf, fit(np.arange(len(labels))), 0.0, 0.0)
    return Ranked(ranker, "supervised", unseen, {"supervised": 1.0}, ())
