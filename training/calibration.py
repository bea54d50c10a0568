"""Estimates what a model will meet in new mail: the limit for a recall, and unknown words."""

import math

import numpy as np

from models.vocabulary import Floats, Integers
from training.corpus import Corpus


def limit_for_recall(responsive: Floats, recall: float) -> float:
    """A value that `recall` of responsive mail exceeds, with half a standard error to spare."""
    count = len(responsive)
    missed = int((1 - recall) * (count + 1) - math.sqrt(count * recall * (1 - recall)) / 2)
    return float(np.nextafter(np.sort(responsive)[max(missed - 1, 0)], -np.inf))


def unknown_share(
    corpus: Corpus,
    non_responsive: Integers,
    responsive: Integers,
    learned: Integers,
    columns: Integers,
) -> float:
    """The share of each non-responsive email's terms that a vocabulary made without it lacks.

    The vocabulary, `columns`, took terms from the rows in `learned`. One that only this email had
    would be gone. So would one shared with a single other, if no term is kept for less.
    """

    def frequencies(rows: Integers) -> Integers:
        return corpus.frequencies(rows[np.unique(corpus.groups[rows], return_index=True)[1]])

    own, overall, wanted = map(frequencies, (non_responsive, learned, responsive))
    is_known = np.zeros(len(own), bool)
    is_known[columns] = True
    fewest = 1 if is_known[overall == 1].all() else 2
    stays = is_known & ((overall > fewest) | (wanted > 0))
    return float(own[~stays].sum() / own.sum())
