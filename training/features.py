"""Learns the ranker's space from a collection, and places its emails in it."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.utils.extmath import randomized_svd

from models.ranker import Space, tf_idf
from models.vocabulary import Bags, Floats, Integers, Vocabulary
from training.corpus import Corpus, as_matrix
from training.meaning.vectors import Meaning, Vectors
from training.request import keywords, subject_of

_MOST_TERMS = 60_000
_TOPICAL_TERMS = 8_000
_TOPICS = 64
_TOPIC_SAMPLE = 20_000


@dataclass(frozen=True)
class Features:
    """Weights for these are laid out as terms, then topics, then meaning."""

    columns: Integers
    """The corpus's columns that the ranker knows, in the ranker's order."""
    vocabulary: Vocabulary
    space: Space
    terms: csr_array
    topics: Floats
    meaning: Meaning
    """Its width is 0 where there is no encoder."""

    def by_block(self, terms: float, topics: float, meaning: float) -> Floats:
        """An array that is laid out like weights, with one value throughout each block."""
        widths = self.terms.shape[1], self.topics.shape[1], self.meaning.width
        return np.repeat(np.array([terms, topics, meaning], np.float32), widths)

    def place(self, request: str, vector: Floats | None = None) -> Floats | None:
        """A request and its encoding, laid out like weights. None if there is nothing to go by."""
        terms = _weighted(self.vocabulary.bags([keywords(subject_of(request))]), self.space.idf)
        placed = self.by_block(0, 0, 0)
        if terms.nnz:
            words = np.concatenate([terms.toarray()[0], _topics(self.space, terms)[0]])
            placed[: len(words)] = words
        if vector is not None and self.meaning.width:
            placed[-self.meaning.width :] = vector
        return placed if placed.any() else None

    def scores(self, weights: Floats) -> Floats:
        weights = weights.astype(np.float32)  # Else SciPy would copy the matrix to widen it.
        ends = np.cumsum([self.terms.shape[1], self.topics.shape[1]])
        terms, topics, meaning = np.split(weights, ends)
        scores: Floats = self.terms @ terms + self.topics @ topics + self.meaning.scores(meaning)
        return scores


def build_features(
    corpus: Corpus, rows: Integers, first: Integers, wanted: Integers, request: str, seed: int
) -> Features:
    """Features of `rows`. The columns in `first` lead, and those in `wanted` stay however rare."""
    asked = corpus.vocabulary.bags([keywords(subject_of(request))]).columns
    frequencies = corpus.frequencies(rows)
    useful = np.union1d(np.flatnonzero(frequencies >= 2), wanted)
    common = useful[np.argsort(-frequencies[useful], kind="stable")[:_MOST_TERMS]]
    rest = np.concatenate([common, np.setdiff1d(asked, common)])
    columns = np.concatenate([first, rest[~np.isin(rest, first)]])
    counts = np.maximum(np.append(frequencies[columns], 0), 1)
    idf = (np.log((len(rows) + 1) / (counts + 1)) + 1).astype(np.float32)
    sample = np.sort(np.random.default_rng(seed).permutation(rows)[:_TOPIC_SAMPLE])
    sampled = vstack([_weighted(bags, idf) for bags in corpus.bags(sample, columns)], format="csr")
    space = _find_topics(sampled[:, :_TOPICAL_TERMS], idf, seed)
    blocks = [_weighted(bags, idf) for bags in corpus.bags(rows, columns)]
    topics = np.concatenate([_topics(space, block) for block in blocks])
    terms = vstack(blocks, format="csr")
    vocabulary = corpus.vocabulary_of(columns)
    return Features(columns, vocabulary, space, terms, topics, Vectors.none(len(rows)))


def _weighted(bags: Bags, idf: Floats) -> csr_array:
    return as_matrix(tf_idf(bags, idf).within(len(idf) - 1), len(idf))


def _topics(space: Space, terms: csr_array) -> Floats:
    return space.topics(Bags(terms.indptr, terms.indices, terms.data))[0]


def _find_topics(terms: csr_array, idf: Floats, seed: int) -> Space:
    if not terms.nnz:
        return Space(idf, np.zeros((1, 1), np.float32), np.zeros(1, np.float32))
    _, _, directions = randomized_svd(
        terms, min(_TOPICS, *terms.shape), n_iter=4, random_state=seed
    )
    places = terms @ directions.T
    # The topics are scaled halfway to equal variance, or the broadest would drown the others.
    basis = np.ascontiguousarray(directions.T / np.sqrt(places.std(0) + 1e-3), np.float32)
    return Space(idf, basis, (terms @ basis).mean(0))
