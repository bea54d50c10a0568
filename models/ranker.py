"""The trained ranker: a weight for each term, and one for the autoencoder's error."""

from dataclasses import dataclass

import numpy as np

from models.vocabulary import Bags, Floats

EXPLAINING_TERMS = 10


def tf_idf(bags: Bags, idf: Floats) -> Bags:
    """The ranker's view of each email: its known terms, weighted by rarity, at unit length."""
    known = bags.within(len(idf))
    values = known.values * idf[known.columns]
    values /= np.sqrt(np.maximum(known.sums(values * values), 1e-12)).repeat(known.sizes)
    return Bags(known.starts, known.columns, values)


@dataclass(frozen=True)
class Ranker:
    idf: Floats
    weights: Floats
    error_weight: float
    bias: float

    def scores(self, bags: Bags, errors: Floats) -> Floats:
        features = tf_idf(bags, self.idf)
        words = features.sums(features.values * self.weights[features.columns])
        return words + self.error_weight * errors + self.bias

    def contributions(self, bag: Bags) -> Floats:
        """For a single email, what each entry adds to the score."""
        features = tf_idf(bag, self.idf)
        contributions = np.zeros(len(bag.columns))
        contributions[: len(features.columns)] = features.values * self.weights[features.columns]
        return contributions


def heaviest(bag: Bags, contributions: Floats) -> list[int]:
    """The columns that raise a single email's score most. Ties go to early and repeated terms."""
    order = np.lexsort((-bag.values, -contributions))[:EXPLAINING_TERMS]
    columns: list[int] = bag.columns[order[contributions[order] > 0]].tolist()
    return columns
