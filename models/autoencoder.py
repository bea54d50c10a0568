"""The trained autoencoder in NumPy: how badly it reconstructs an email."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from models.vocabulary import Bags, Floats

BOTTLENECK = 32

Error = Literal["classic", "total", "relative"]

# An email of n terms has a squared length of n to this power. At 1, length would drown all else.
_LENGTH_POWER = {"total": 0.22, "relative": 0.0}


def network_inputs(bags: Bags, width: int, error: Error) -> Bags:
    """What the network sees: raw counts if classic, else which terms occur, at unit length.

    Terms outside the network's `width` count towards that length, so they end up as error.
    """
    known = bags.within(width)
    if error == "classic":
        return known
    share = np.maximum(bags.sizes, 1).astype(np.float32) ** -0.5
    return type(known)(known.starts, known.columns, share.repeat(known.sizes))


@dataclass(frozen=True)
class Autoencoder:
    """Keras's weights for a ReLU layer and a linear one, over a vocabulary's first terms."""

    error: Error
    encoder: Floats
    encoder_bias: Floats
    decoder: Floats
    decoder_bias: Floats

    def errors(self, bags: Bags) -> Floats:
        """The sum of squared errors of each email.

        The decoder is linear, so |x - y|² = |x|² - 2 x·y + |y|² needs only the email's own terms
        and a small Gram matrix, never the reconstruction y itself.
        """
        inputs = network_inputs(bags, len(self.encoder), self.error)
        code, overlap = self._encode(inputs)
        excess = np.vecdot(np.matvec(self._gram, code) - 2 * overlap, code)
        if self.error == "classic":
            errors = inputs.sums(inputs.values.astype(np.float64) ** 2) + excess
        else:
            sizes = bags.sizes
            errors = (1 + excess) * sizes ** _LENGTH_POWER[self.error] * (sizes > 0)
        result: Floats = np.maximum(errors, 0)
        return result

    def shares(self, bag: Bags) -> Floats:
        """For a single email, each entry's share of the error on its own terms."""
        inputs = network_inputs(bag, len(self.encoder), self.error)
        code, _ = self._encode(inputs)
        misses = np.full(len(bag.columns), 0 if self.error == "classic" else 1.0)
        misses /= max(len(misses), 1)
        rebuilt = self._decoder[inputs.columns] @ code[0]
        misses[: len(rebuilt)] = np.maximum(inputs.values - np.maximum(rebuilt, 0), 0) ** 2
        shares: Floats = misses / (misses.sum() or 1)
        return shares

    def _encode(self, inputs: Bags) -> tuple[Floats, Floats]:
        """Each email's code, with a last 1 for the bias, and its product with the decoder."""
        both = inputs.times(self._table)
        code = np.empty((len(both), BOTTLENECK + 1))
        code[:, -1] = 1
        np.maximum(both[:, :BOTTLENECK] + self.encoder_bias, 0, out=code[:, :-1])
        return code, both[:, BOTTLENECK:]

    @cached_property
    def _decoder(self) -> Floats:
        return np.column_stack([self.decoder.T, self.decoder_bias])

    @cached_property
    def _table(self) -> Floats:
        return np.ascontiguousarray(np.hstack([self.encoder, self._decoder]), np.float32)

    @cached_property
    def _gram(self) -> Floats:
        decoder = self._decoder.astype(np.float64)
        gram: Floats = np.einsum("ij,ik->jk", decoder, decoder)
        return gram
