"""Teaches words to stand in for the encoder, so that a saved model has no need of it.

A fit with the encoder's vectors is the teacher. The student is a ridge regression from words to
the teacher's scores. Those are linear in the vectors, so the regression is solved once, for the
vectors themselves, and serves every teacher. It sees no label, and so cannot leak one into a fold.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import inv
from sklearn.utils.extmath import safe_sparse_dot

from models.vocabulary import Floats, Integers
from training.features import Features
from training.meaning.sample import Encoded
from training.meaning.vectors import Vectors

_TOPIC_WEIGHT = 0.1
_PENALTY = 0.3


@dataclass(frozen=True)
class Student:
    translation: Floats
    """The weights that turn terms and topics into the encoder's dimensions."""
    predicted: Floats
    """Every email's vector, as predicted from its words."""
    places: Integers
    """Each email's row of the next two tables. Mail that was not encoded has the last, of zeros."""
    residuals: Floats
    """What the prediction lacks of the encoder's vector."""
    remembered: Floats
    """What the prediction owes to the student's having learned from that very email."""

    @classmethod
    def untaught(cls, features: Features) -> "Student":
        """With no encoder, meaning has no dimensions and changes nothing."""
        count, width = len(features.topics), features.terms.shape[1] + features.topics.shape[1]
        translation, predicted, last = (np.zeros((n, 0), np.float32) for n in (width, count, 1))
        return cls(translation, predicted, np.full(count, -1), last, last)

    @property
    def width(self) -> int:
        return int(self.predicted.shape[1])

    def rows(self, rows: Integers) -> Floats:
        vectors: Floats = self.predicted[rows] + self.residuals[self.places[rows]]
        return vectors

    def scores(self, weights: Floats) -> Floats:
        return self.predicted @ weights

    @cached_property
    def comparable(self) -> Floats:
        """The encoder's vectors if it read all the mail, and otherwise predictions for all of it.

        A mixture of the two would pass for a real difference between two sets of mail.
        """
        if (self.places >= 0).all():
            return self.rows(np.arange(len(self.places)))
        return self.predicted - self.remembered[self.places]

    def in_words(self, weights: Floats) -> Floats:
        """Weights for terms and topics alone that give the same scores."""
        words, meaning = np.split(weights, [len(self.translation)])
        return words + self.translation @ meaning

    def familiarity(self, weights: Floats) -> Floats:
        """How much higher each email scores than it would as new mail."""
        gains: Floats = (self.remembered @ weights[len(self.translation) :])[self.places]
        return gains


def teach(features: Features, rows: Integers, encoded: Encoded) -> Student:
    """`rows` are those of the training mail that the features hold."""
    _, taught, among = np.intersect1d(rows, encoded.rows, return_indices=True)
    vectors = Vectors.of(encoded.vectors[among]).rows(np.arange(len(among)))
    terms, topics = features.terms[taught], features.topics[taught].astype(np.float32)
    kernel = safe_sparse_dot(terms, terms.T, dense_output=True) + _TOPIC_WEIGHT * topics @ topics.T
    kernel[np.diag_indices_from(kernel)] += _PENALTY
    inverse = inv(kernel, overwrite_a=True, check_finite=False)
    duals = inverse @ vectors
    by_terms, by_topics = terms.T @ duals, _TOPIC_WEIGHT * topics.T @ duals
    predicted = features.terms @ by_terms
    predicted += features.topics @ by_topics
    places = np.full(len(rows), -1)
    places[taught] = np.arange(len(taught))
    # Ridge regression gives the prediction without each email in closed form.
    residuals, residuals_if_new = _PENALTY * duals, duals / inverse.diagonal()[:, None]
    tables = (
        np.pad(table, ((0, 1), (0, 0))) for table in (residuals, residuals_if_new - residuals)
    )
    return Student(np.vstack([by_terms, by_topics]), predicted, places, *tables)
