"""Finds the words of a text and their columns in NumPy, with no Python object for each word."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]

_KEY_BYTES = 16
PIECE_BYTES = 1 << 18
"""How much text is looked up at once, since the working arrays take 100 bytes for each word."""
_WORTH_REMEMBERING = 12
"""Fewer new words than this cost less to look up again than to store."""
_SLOT_BITS = 19
_SHIFT = np.uint64(64 - _SLOT_BITS)
_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
# By a word's length, the mask that keeps its bytes and clears what follows it.
_MASKS = (np.tri(_KEY_BYTES + 1, _KEY_BYTES, -1, np.uint8) * 255).view(np.uint64)


class Lookup:
    """A hash table that remembers the columns of words. Each word may be in one of two slots.

    A word's own bytes are its key, so a collision costs time but never gives a wrong column.
    """

    def __init__(self) -> None:
        # One block is large enough for NumPy to ask for huge pages, which are quicker to reach.
        block = np.zeros(5 << _SLOT_BITS, np.int32)
        self._keys = block[: 4 << _SLOT_BITS].view(np.uint64).reshape(-1, 2)
        self._columns = block[4 << _SLOT_BITS :]
        self._lock = threading.Lock()

    def words(self, spaced: bytes, column: Callable[[bytes], int]) -> tuple[Integers, Integers]:
        """Where each word starts, and its column. Spaces, and nothing else, part the words."""
        pieces, start = [], 0
        while (end := spaced.find(b" ", start + PIECE_BYTES)) >= 0:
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
        mixed = keys[:, 0] * _MIXERS[0]
        mixed += keys[:, 1] * _MIXERS[1]
        slots = (mixed >> _SHIFT).view(np.int64)
        columns, missed = self._find(slots, keys)
        if len(missed) >= _WORTH_REMEMBERING:
            columns[missed], again = self._find(slots[missed] ^ 1, keys[missed])
            missed = missed[again]
        if len(missed):
            places = zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
            columns[missed] = [column(spaced[start:end]) for start, end in places]
        if len(missed) >= _WORTH_REMEMBERING:
            # A stored key ends in a zero byte, so a longer word can never match one.
            kept = missed[lengths[missed] < _KEY_BYTES]
            self._remember(slots[kept], keys[kept], columns[kept])
        return starts + offset if offset else starts, columns

    def _find(self, slots: Integers, keys: Integers) -> tuple[Integers, Integers]:
        """The column in each slot, and the places at which that is another word's."""
        with self._lock:
            differs = self._keys.take(slots, 0, mode="clip") != keys
            columns = self._columns.take(slots, mode="clip")
        return columns, differs.view(np.uint16).astype(bool).ravel().nonzero()[0]

    def _remember(self, slots: Integers, keys: Integers, columns: Integers) -> None:
        with self._lock:
            slots = slots ^ (self._keys[slots, 0] != 0)
            self._keys[slots] = keys
            # Two new words may share a slot, and NumPy does not promise which of them stays.
            stayed = (self._keys[slots] != keys).view(np.uint16).ravel() == 0
            self._columns[slots[stayed]] = columns[stayed]
