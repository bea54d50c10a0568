"""The trained ranker: a weighted sum of an email's terms, its topics and its error."""

from dataclasses import dataclass

import numpy as np

from models.vocabulary import Bags, Floats

_TINY = 1e-12


def tf_idf(bags: Bags, idf: Floats) -> Bags:
    """Each email's terms, weighted by rarity, at unit length.

    The last column stands for every unknown term. They take up their share of the length, so that
    new mail scores like the mail that the vocabulary came from.
    """
    columns = np.minimum(bags.columns, len(idf) - 1)
    values = bags.values * idf.take(columns)
    values /= np.sqrt(bags.sums(values * values) + _TINY).astype(np.float32).repeat(bags.sizes)
    return type(bags)(bags.starts, columns, values)


@dataclass(frozen=True)
class Space:
    """Where the ranker places an email: by its terms, and by the topics that they form."""

    idf: Floats
    basis: Floats
    """From latent semantic analysis: a row for each of the first terms, and a column a topic."""
    centre: Floats

    def topics(self, terms: Bags) -> tuple[Floats, Floats]:
        """Each email's direction from the average email, and its distance."""
        offsets = terms.within(len(self.basis)).times(self.basis) - self.centre
        distances = np.sqrt(np.square(offsets).sum(1, keepdims=True) + _TINY)
        return offsets / distances, distances


@dataclass(frozen=True)
class Ranker:
    space: Space
    weights: Floats
    """One for each term, then one for each topic."""
    error_weight: float = 0.0
    bias: float = 0.0

    def scores(self, bags: Bags, errors: Floats) -> Floats:
        terms = tf_idf(bags, self.space.idf)
        topics, _ = self.space.topics(terms)
        by_terms = terms.sums(terms.values * self.weights.take(terms.columns))
        by_topics = (topics * self.weights[len(self.space.idf) :]).sum(1)
        scores: Floats = self.error_weight * errors + self.bias + by_terms + by_topics
        return scores

    def contributions(self, bag: Bags) -> Floats:
        """For a single email, what each entry adds to the score, directly and through topics."""
        terms = tf_idf(bag, self.space.idf)
        _, distance = self.space.topics(terms)
        weights = self.weights[terms.columns]
        topical = terms.columns[terms.columns < len(self.space.basis)]
        through_topics = self.space.basis[topical] @ self.weights[len(self.space.idf) :]
        weights[: len(topical)] += through_topics / distance.item()
        contributions: Floats = terms.values * weights
        return contributions
