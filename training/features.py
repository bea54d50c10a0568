"""The ranker's features: tf-idf of single terms, and the topics that they form."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.utils.extmath import randomized_svd

from models.ranker import tf_idf
from models.vocabulary import Floats, Integers
from training.corpus import Corpus, as_matrix

_MOST_TERMS = 60_000
_TOPICS = 64
_TOPIC_SAMPLE = 10_000


@dataclass(frozen=True)
class Features:
    columns: Integers
    """The corpus's columns that the ranker knows, in the ranker's order."""
    idf: Floats
    words: csr_array
    basis: Floats
    """Terms by topics, from latent semantic analysis."""
    topics: Floats


def build_features(corpus: Corpus, rows: Integers, first: Integers, seed: int) -> Features:
    """Features of `rows`, with the columns in `first` ahead of the rest."""
    frequencies = corpus.frequencies(rows)
    common = np.argsort(-frequencies, kind="stable")[:_MOST_TERMS]
    common = common[frequencies[common] >= 2]
    columns = np.concatenate([first, common[~np.isin(common, first)]])
    idf = (np.log((len(rows) + 1) / (frequencies[columns] + 1)) + 1).astype(np.float32)
    blocks = [as_matrix(tf_idf(bags, idf), len(idf)) for bags in corpus.bags(rows, columns)]
    words = vstack(blocks, format="csr")
    sample = words[np.random.default_rng(seed).permutation(len(rows))[:_TOPIC_SAMPLE]]
    count = min(_TOPICS, *sample.shape)
    basis = np.zeros((len(idf), 0), np.float32)
    if count:
        basis = np.ascontiguousarray(
            randomized_svd(sample, count, n_iter=3, random_state=seed)[2].T
        )
    return Features(columns, idf, words, basis, words @ basis)
