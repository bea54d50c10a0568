"""Mail tokenised once, as a sparse matrix that every later step shares."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

import numpy as np
from scipy.sparse import csr_array, vstack

from models.tokens import Tokeniser
from models.vocabulary import BATCH, Bags, Integers, Vocabulary

RESPONSIVE, NON_RESPONSIVE, UNLABELLED = 1, 0, -1

# Rows to convert at a time, which bounds the memory that temporaries take.
_BLOCK = 8192


def as_matrix(bags: Bags, width: int) -> csr_array:
    layout = (bags.values, bags.columns.astype(np.int32), bags.starts.astype(np.int32))
    return csr_array(layout, shape=(len(bags), width))


class Corpus:
    def __init__(self, tokeniser: Tokeniser) -> None:
        self.vocabulary = Vocabulary(tokeniser, growing=True)
        self.matrix: csr_array = csr_array(np.zeros((0, 0), np.float32))
        self.groups: Integers = np.zeros(0, np.int64)
        """Equal for emails with the same words, which the models cannot tell apart."""

    def extend(self, texts: Iterable[str]) -> None:
        parts, groups, remaining = [self.matrix], [self.groups], iter(texts)
        while batch := list(islice(remaining, BATCH)):
            bags = self.vocabulary.bags(batch)
            parts.append(as_matrix(bags, len(self.vocabulary.columns)))
            groups.append(_fingerprints(bags))
        width = len(self.vocabulary.columns)
        widened = [
            csr_array((p.data, p.indices, p.indptr), shape=(p.shape[0], width)) for p in parts
        ]
        self.matrix = vstack(widened, format="csr")
        self.groups = np.concatenate(groups)

    def terms(self, columns: Integers) -> list[bytes]:
        terms = list(self.vocabulary.columns)
        return [terms[column] for column in columns.tolist()]

    def vocabulary_of(self, columns: Integers) -> Vocabulary:
        """The vocabulary of a model that knows `columns`, in that order."""
        return Vocabulary(self.vocabulary.tokeniser, self.terms(columns))

    def with_words(self, rows: Integers) -> Integers:
        kept: Integers = rows[np.diff(self.matrix.indptr)[rows] > 0]
        return kept

    def frequencies(self, rows: Integers) -> Integers:
        """In how many of `rows` each term occurs."""
        counts = np.zeros(len(self.vocabulary.columns), np.int64)
        for block in self._blocks(rows):
            counts += np.bincount(block.indices, minlength=len(counts))
        return counts

    def bags(self, rows: Integers, columns: Integers) -> Iterator[Bags]:
        """Blocks of `rows` as a model whose vocabulary is `columns` would bag them."""
        width = len(self.vocabulary.columns)
        renumbered = np.arange(len(columns), len(columns) + width, dtype=np.int32)
        renumbered[columns] = np.arange(len(columns))
        for block in self._blocks(rows):
            layout = (block.data, renumbered[block.indices], block.indptr)
            moved = csr_array(layout, shape=(block.shape[0], len(columns) + width))
            moved.sort_indices()
            yield Bags(moved.indptr, moved.indices, moved.data)

    def _blocks(self, rows: Integers) -> Iterator[csr_array]:
        for start in range(0, max(len(rows), 1), _BLOCK):
            yield self.matrix[rows[start : start + _BLOCK]]


def _fingerprints(bags: Bags) -> Integers:
    digests = [
        hashlib.sha1(bags.columns[start:end].tobytes(), usedforsecurity=False).digest()[:8]
        for start, end in pairwise(bags.starts.tolist())
    ]
    return np.frombuffer(b"".join(digests), "<i8")
