"""Terms to columns, and emails to bags of words."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.lookup import Integers as Integers
from models.lookup import Lookup
from models.tokens import LONGEST_WORD, Tokeniser

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

BATCH = 256
"""Emails to bag at once: enough to spread NumPy's cost per call, few enough to stay in cache."""

_REMEMBERED_WORDS = 200_000
_UNKNOWN = 1 << 30
_IGNORED = (1 << 31) - 1
# One sortable integer holds a word's email, column and position.
_POSITION_BITS, _COLUMN_BITS = 20, 31
_LAST_POSITION = (1 << _POSITION_BITS) - 1


@dataclass(frozen=True)
class Bags:
    """A sparse matrix of emails by terms, in the layout of SciPy's CSR.

    It is not a SciPy matrix because building one costs more than scoring an email. A term outside
    the vocabulary keeps an entry of its own, at a column past the last.
    """

    starts: Integers
    columns: Integers
    values: Floats

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> Integers:
        return self.starts[1:] - self.starts[:-1]

    def sums(self, values: Floats) -> Floats:
        """Add up one number for each entry, email by email."""
        # reduceat needs every start to be in range, and gives an empty row its successor's value.
        padded = np.concatenate((values, np.zeros(1, values.dtype)))
        sums: Floats = np.add.reduceat(padded, self.starts)[:-1] * (self.sizes > 0)
        return sums

    def times(self, table: Floats) -> Floats:
        """The product with a table that has a row for each column."""
        product = np.empty((len(self), table.shape[1]), np.float32)
        # Row by row, so that no digit of an email's result depends on the rest of its batch.
        values, columns = self.values, self.columns
        for row, (start, end) in enumerate(pairwise(self.starts.tolist())):
            rows = table.take(columns[start:end], 0, mode="clip")  # Faster, and all are in range.
            values[start:end].dot(rows, product[row])
        return product

    def within(self, width: int) -> "Bags":
        """Only the first `width` columns."""
        kept = (self.columns < width).nonzero()[0]
        return Bags(kept.searchsorted(self.starts), self.columns[kept], self.values[kept])


class Vocabulary(dict[bytes, int]):
    """Numbers the terms. As a mapping, it is a bounded memo from a word to its column."""

    def __init__(self, tokeniser: Tokeniser, terms: Iterable[bytes] = (), growing: bool = False):
        self.tokeniser = tokeniser
        self.columns = {term: column for column, term in enumerate(terms)}
        self.growing = growing
        self._lookup = Lookup()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy for another process starts with empty memos."""
        return Vocabulary, (self.tokeniser, list(self.columns), self.growing)

    def __missing__(self, word: bytes) -> int:
        column = self.column(word)
        if len(self) >= _REMEMBERED_WORDS:
            self.clear()
        if len(word) <= LONGEST_WORD:
            self[word] = column
        return column

    def column(self, word: bytes) -> int:
        term = self.tokeniser.term(word)
        if term is None:
            return _IGNORED
        if self.growing:
            return self.columns.setdefault(term, len(self.columns))
        return self.columns.get(term, _UNKNOWN + (zlib.crc32(term) >> 3))

    def bags(self, texts: Sequence[str]) -> Bags:
        """Bag up to `BATCH` texts."""
        spaced = [self.tokeniser.spaced(text) for text in texts]
        starts, columns = self._lookup.words(b" ".join(spaced), self.__getitem__)
        bounds = starts.searchsorted([0, *accumulate(len(text) + 1 for text in spaced)])
        sizes = bounds[1:] - bounds[:-1]
        rows = np.arange(len(texts) + 1) << _COLUMN_BITS
        keys = columns + rows[:-1].repeat(sizes)
        keys <<= _POSITION_BITS
        positions = np.arange(len(keys)) - bounds[:-1].repeat(sizes)
        keys |= np.minimum(positions, _LAST_POSITION)
        keys.sort()

        cells = keys >> _POSITION_BITS
        edges = np.ones(len(keys) + 1, bool)
        np.not_equal(cells[1:], cells[:-1], out=edges[1:-1])
        firsts = edges.nonzero()[0]
        counts = (firsts[1:] - firsts[:-1]).astype(np.float32)
        keys = keys[firsts[:-1]]
        cells = keys >> _POSITION_BITS
        values = counts if self.tokeniser.classic else _emphasis(counts, keys & _LAST_POSITION)
        return Bags(cells.searchsorted(rows), cells & _IGNORED, values).within(_IGNORED)


def _emphasis(counts: Floats, first_positions: Integers) -> Floats:
    """Repeats count for less and less, and the subject and opening for up to three times more."""
    emphasis: Floats = (1 + np.log(counts)) * (1 + 400 / (200 + first_positions.astype(np.float32)))
    return emphasis
