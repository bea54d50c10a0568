"""Encoded mail as features: each email's direction from the average email."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from models.vocabulary import Flags, Floats, Integers


class Meaning(Protocol):
    @property
    def width(self) -> int: ...

    def rows(self, rows: Integers) -> Floats:
        """What a fit learns from."""

    def scores(self, weights: Floats) -> Floats:
        """What the fitted weights then add to each email's score."""


@dataclass(frozen=True)
class Vectors:
    """Centred as they are used, since the average moves while a matter is being encoded."""

    encoded: Floats
    """The encoder's own rows, and zeros for mail that it has not read."""
    centre: Floats
    scales: Floats

    @classmethod
    def of(cls, encoded: Floats) -> "Vectors":
        squares = np.einsum("ij,ij->i", encoded, encoded)
        known = squares > 0
        centre = known.astype(np.float32) @ encoded / np.float32(max(known.sum(), 1))
        distances = np.sqrt(np.maximum(squares - 2 * (encoded @ centre) + centre @ centre, 1e-4))
        return cls(encoded, centre, known / distances)

    @classmethod
    def none(cls, count: int) -> "Vectors":
        return cls.of(np.zeros((count, 0), np.float32))

    @property
    def width(self) -> int:
        return int(self.encoded.shape[1])

    @property
    def known(self) -> Flags:
        return self.scales > 0

    def rows(self, rows: Integers) -> Floats:
        centred: Floats = (self.encoded[rows] - self.centre) * self.scales[rows, None]
        return centred

    def scores(self, weights: Floats) -> Floats:
        scores: Floats = (self.encoded @ weights - self.centre @ weights) * self.scales
        return scores
