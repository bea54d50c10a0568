"""Finds the words of a text and their columns in NumPy, with no Python object for each word."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]

_KEY_BYTES = 16
_PIECE_BYTES = 1 << 18
"""Looked up at once: the working arrays take a hundred bytes for each word."""
_WORTH_REMEMBERING = 12
"""Fewer new words than this cost less to look up again than to store."""
_SLOT_BITS = 19
_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
# By a word's length, the mask that keeps its bytes and clears what follows it.
_MASKS = (np.tri(_KEY_BYTES + 1, _KEY_BYTES, -1, np.uint8) * 255).view(np.uint64)


class Lookup:
    """A memo with one word to a slot. A word's own bytes are its key, so it is exact."""

    def __init__(self) -> None:
        self._keys = np.zeros((1 << _SLOT_BITS, 2), np.uint64)
        self._columns = np.zeros(1 << _SLOT_BITS, np.int32)
        self._lock = threading.Lock()

    def words(self, spaced: bytes, column: Callable[[bytes], int]) -> tuple[Integers, Integers]:
        """Where each word starts, and its column. Spaces, and nothing else, part the words."""
        pieces, start = [], 0
        while (end := spaced.find(b" ", start + _PIECE_BYTES)) >= 0:
            pieces.append(self._piece(spaced[start:end], start, column))
            start = end
        last = self._piece(spaced[start:], start, column)
        if not pieces:
            return last
        starts, columns = zip(*pieces, last, strict=True)
        return np.concatenate(starts), np.concatenate(columns)

    def _piece(
        self, spaced: bytes, offset: int, column: Callable[[bytes], int]
    ) -> tuple[Integers, Integers]:
        text = b"".join((b" ", spaced, b" " * _KEY_BYTES))
        letters = np.frombuffer(text, np.uint8) != ord(" ")
        edges = (letters[1:] != letters[:-1]).nonzero()[0]
        starts, ends = edges[::2], edges[1::2]
        lengths = ends - starts
        windows = np.ndarray(len(spaced), f"V{_KEY_BYTES}", text, offset=1, strides=(1,))
        keys = windows[starts].view(np.uint64).reshape(-1, 2)
        keys &= _MASKS.take(lengths, 0, mode="clip")
        mixed = keys[:, 0] * _MIXERS[0] + keys[:, 1] * _MIXERS[1]
        slots = (mixed >> (64 - _SLOT_BITS)).view(np.int64)
        with self._lock:
            differs = self._keys.take(slots, 0) != keys
            columns = self._columns.take(slots)
        missed = (differs.view(np.uint16).ravel() | (lengths > _KEY_BYTES)).nonzero()[0]
        if len(missed):
            places = zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
            columns[missed] = [column(spaced[start:end]) for start, end in places]
        if len(missed) >= _WORTH_REMEMBERING:
            kept = missed[lengths[missed] <= _KEY_BYTES]
            self._remember(slots[kept], keys[kept], columns[kept])
        return starts + offset, columns

    def _remember(self, slots: Integers, keys: Integers, columns: Integers) -> None:
        with self._lock:
            self._keys[slots] = keys
            # Two new words may share a slot, and NumPy does not promise which of them stays.
            stayed = (self._keys[slots] == keys).all(1)
            self._columns[slots[stayed]] = columns[stayed]
