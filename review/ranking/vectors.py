"""The ranker's copy of a matter's vectors, which keeps up with the encoder."""

import time

import numpy as np

from review.storage import embeddings
from review.storage.matter import Matter

_PAUSE_SECONDS = 2


class VectorCopy:
    def __init__(self, size: int) -> None:
        self.table = np.zeros((size, 0), np.float32)
        """A row for each of the first `size` emails, of zeros if it has no vector."""
        self.state: tuple[str | None, int] = None, 0
        self._due = 0.0

    def catch_up(self, matter: Matter) -> None:
        """Every change costs a refit, so a large matter's are taken in less often."""
        if time.monotonic() < self._due:
            return
        size = len(self.table)
        with matter.snapshot():
            state = embeddings.maker(matter), embeddings.last(matter)
            if state == self.state:
                return
            if state[0] != self.state[0] or state[1] < self.state[1]:
                self.table, self.state = np.zeros((size, 0), np.float32), (None, 0)
            for numbers, vectors in embeddings.blocks(matter, self.state[1], state[1]):
                if not self.table.shape[1]:
                    self.table = np.zeros((size, vectors.shape[1]), np.float32)
                self.table[numbers[numbers <= size] - 1] = vectors[numbers <= size]
        self.state = state
        self._due = time.monotonic() + _PAUSE_SECONDS * (1 + size / 50_000)
