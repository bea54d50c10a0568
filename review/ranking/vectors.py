"""The ranker's copy of a matter's vectors, which keeps up with the encoder."""

import time

import numpy as np

from review.storage import embeddings
from review.storage.matter import Matter

_PAUSE_SECONDS, _EMAILS_TO_DOUBLE_PAUSE = 2, 50_000


class VectorCopy:
    def __init__(self, size: int) -> None:
        self.table = np.zeros((size, 0), np.float32)
        """A row for each of the first `size` emails, of zeros if it has no vector."""
        self.maker: str | None = None
        """The digest of the encoder that made the vectors."""
        self.last = 0
        """The last vector that has been copied, in the order in which they were saved."""
        self._due = 0.0

    def catch_up(self, matter: Matter) -> None:
        """Every change costs a refit, so in a large matter they are taken in less often."""
        if time.monotonic() < self._due:
            return
        size = len(self.table)
        with matter.snapshot():
            maker, last = embeddings.maker(matter), embeddings.last(matter)
            if (maker, last) == (self.maker, self.last):
                return
            if maker != self.maker or last < self.last:
                self.table, self.last = np.zeros((size, 0), np.float32), 0
            for numbers, vectors in embeddings.blocks(matter, self.last, last):
                if not self.table.shape[1]:
                    self.table = np.zeros((size, vectors.shape[1]), np.float32)
                self.table[numbers[numbers <= size] - 1] = vectors[numbers <= size]
        self.maker, self.last = maker, last
        self._due = time.monotonic() + _PAUSE_SECONDS * (1 + size / _EMAILS_TO_DOUBLE_PAUSE)
