"""Terms to columns, and emails to bags of words."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.lookup import PIECE_BYTES, Lookup
from models.lookup import Integers as Integers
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

    def row(self, row: int) -> "Bags":
        start, end = self.starts[row : row + 2].tolist()
        return Bag.of(self.columns[start:end], self.values[start:end])


class Bag(Bags):
    """A single email, with some entries, in rising order of column.

    NumPy's cost for each call is most of what one email costs. These give the same digits as a
    batch does, in fewer calls.
    """

    @staticmethod
    def of(columns: Integers, values: Floats) -> Bags:
        return (Bag if len(columns) else Bags)(np.array((0, len(columns))), columns, values)

    @property
    def sizes(self) -> Integers:
        return self.starts[1:]

    def sums(self, values: Floats) -> Floats:
        sums: Floats = np.add.reduceat(values, self.starts[:1])
        return sums

    def times(self, table: Floats) -> Floats:
        product: Floats = self.values.dot(table.take(self.columns, 0, mode="clip"))[None]
        return product

    def within(self, width: int) -> Bags:
        end = self.columns.searchsorted(width)
        return Bag.of(self.columns[:end], self.values[:end])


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

    def words(self, spaced: bytes) -> tuple[Integers, Integers]:
        """Where each word of a tokenised text starts, and its column."""
        return self._lookup.words(spaced, self.__getitem__)

    def bags(self, texts: Sequence[str]) -> Bags:
        """Bag up to `BATCH` texts."""
        if len(texts) == 1:
            _, columns = self.words(self.tokeniser.spaced(texts[0]))
            positions = np.arange(len(columns))
            return Bag.of(*self._entries(columns.astype(np.int64), positions)).within(_IGNORED)
        pieces = [self._piece(piece) for piece in _pieces(map(self.tokeniser.spaced, texts))]
        sizes, columns, values = map(np.concatenate, zip(*pieces, strict=True))
        return Bags(np.append(0, sizes.cumsum()), columns, values)

    def _piece(self, spaced: list[bytes]) -> tuple[Integers, Integers, Floats]:
        starts, columns = self.words(b" ".join(spaced))
        bounds = starts.searchsorted([0, *accumulate(len(text) + 1 for text in spaced)])
        sizes = bounds[1:] - bounds[:-1]
        rows = np.arange(len(spaced) + 1) << _COLUMN_BITS
        cells: Integers = rows[:-1].repeat(sizes)
        cells += columns
        positions = np.arange(len(cells))
        positions -= bounds[:-1].repeat(sizes)
        cells, values = self._entries(cells, positions)
        bags = Bags(cells.searchsorted(rows), cells & _IGNORED, values).within(_IGNORED)
        return bags.sizes, bags.columns, bags.values

    def _entries(self, keys: Integers, positions: Integers) -> tuple[Integers, Floats]:
        """The different cells in `keys`, and the value of each. `keys` is overwritten."""
        keys <<= _POSITION_BITS
        keys |= np.minimum(positions, _LAST_POSITION) if len(keys) > _LAST_POSITION else positions
        keys.sort()
        cells = keys >> _POSITION_BITS
        edges = np.empty(len(keys) + 1, bool)
        edges[0] = edges[-1] = True
        np.not_equal(cells[1:], cells[:-1], out=edges[1:-1])
        firsts = edges.nonzero()[0]
        counts = (firsts[1:] - firsts[:-1]).astype(np.float32)
        keys = keys.take(firsts[:-1])
        values = counts if self.tokeniser.classic else _emphasis(counts, keys & _LAST_POSITION)
        return keys >> _POSITION_BITS, values


def _pieces(texts: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Groups that are small enough for their working arrays to stay in the processor's cache."""
    piece: list[bytes] = []
    size = 0
    for text in texts:
        if piece and size + len(text) > PIECE_BYTES:
            yield piece
            piece, size = [], 0
        piece.append(text)
        size += len(text) + 1
    yield piece


def _emphasis(counts: Floats, first_positions: Integers) -> Floats:
    """Repeats count for less and less, and the subject and opening for up to three times more."""
    emphasis: Floats = (1 + np.log(counts)) * (1 + 400 / (200 + first_positions.astype(np.float32)))
    return emphasis
