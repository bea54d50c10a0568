"""Encoded mail as features: each email's direction from the average email."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from models.vocabulary import Flags, Floats, Integers


class Meaning(Protocol):
    @property
    def width(self) -> int: ...

    def rows(self, rows: Integers) -> Floats:
        """The vectors of these emails, which a fit learns from."""

    def scores(self, weights: Floats) -> Floats:
        """What the fitted weights then add to each email's score."""


@dataclass(frozen=True)
class Vectors:
    """The vectors are centred as they are used, since the average moves as a matter is encoded."""

    encoded: Floats
    """The encoder's own rows, and zeros for mail that it has not read."""
    centre: Floats
    scales: Floats
    """What brings each centred vector to length 1. It is 0 for mail that is not encoded."""

    @classmethod
    def of(cls, encoded: Floats) -> "Vectors":
        squares = np.einsum("ij,ij->i", encoded, encoded)
        is_encoded = squares > 0
        centre = is_encoded.astype(np.float32) @ encoded / np.float32(max(is_encoded.sum(), 1))
        distances = np.sqrt(np.maximum(squares - 2 * (encoded @ centre) + centre @ centre, 1e-4))
        return cls(encoded, centre, is_encoded / distances)

    @classmethod
    def none(cls, count: int) -> "Vectors":
        return cls.of(np.zeros((count, 0), np.float32))

    @property
    def width(self) -> int:
        return int(self.encoded.shape[1])

    @property
    def is_encoded(self) -> Flags:
        return self.scales > 0

    def rows(self, rows: Integers) -> Floats:
        centred: Floats = (self.encoded[rows] - self.centre) * self.scales[rows, None]
        return centred

    def scores(self, weights: Floats) -> Floats:
        scores: Floats = (self.encoded @ weights - self.centre @ weights) * self.scales
        return scores
