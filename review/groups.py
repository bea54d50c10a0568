"""Groups threads and near-duplicates. Nothing is dropped: a group only links its emails."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal

import numpy as np

from review import keys, store
from review.matter import Matter

SIMILAR = 0.8
"""The share of their three-word runs (Jaccard) that makes two emails near-duplicates."""

Kind = Literal["thread", "near"]
_ROWS_AT_ONCE = 5_000


def behind(matter: Matter) -> bool:
    return bool(matter.setting("grouped", 0) < matter.size())


def catch_up(matter: Matter) -> None:
    """Group the mail added since the last time. Safe to repeat, and beside another process."""
    done, last = matter.setting("grouped", 0), matter.size()
    if done >= last:
        return

    @lru_cache(maxsize=4_096)
    def shingles(number: int) -> keys.Hashes:
        return keys.shingles(store.content(matter, number))

    def similar(one: int, other: int) -> bool:
        ours, theirs = shingles(one), shingles(other)
        shared = len(np.intersect1d(ours, theirs, assume_unique=True))
        return shared >= SIMILAR * (len(ours) + len(theirs) - shared)

    _group(matter, "thread", done, last, lambda one, other: True)
    _group(matter, "near", done, last, similar)
    with matter.writing():
        matter.set("grouped", max(last, matter.setting("grouped", 0)))


def _group(
    matter: Matter, kind: Kind, done: int, last: int, belong: Callable[[int, int], bool]
) -> None:
    before = [
        0,
        *matter.column(f"SELECT {kind} FROM emails WHERE number <= ? ORDER BY number", [last]),
    ]
    parent = before.copy()

    def root(number: int) -> int:
        while parent[number] != number:
            parent[number] = parent[parent[number]]
            number = parent[number]
        return int(number)

    # Pairs that were joined before a crash are joined again, since only some may have been saved.
    for new, earlier in _candidates(matter, kind, done, last):
        low, high = sorted((root(new), root(earlier)))
        if low != high and belong(new, earlier):
            parent[high] = low
    moved = [(root(n), n) for n in range(1, last + 1) if root(n) != before[n]]
    for start in range(0, len(moved), _ROWS_AT_ONCE):
        with matter.writing(durable=False):
            matter.run_many(
                f"UPDATE emails SET {kind} = min({kind}, ?) WHERE number = ?",
                moved[start : start + _ROWS_AT_ONCE],
            )


def _candidates(matter: Matter, kind: Kind, done: int, last: int) -> Iterator[tuple[int, int]]:
    """Each new email, paired with the first email to have each of its keys."""
    blobs = matter.column(f"SELECT {kind} FROM keys WHERE email <= ? ORDER BY email", [last])
    owners = np.repeat(np.arange(1, last + 1), [len(blob) // 8 for blob in blobs])
    hashes = np.frombuffer(b"".join(blobs), "<u8")
    _, first, which = np.unique(hashes, return_index=True, return_inverse=True)
    earliest = owners[first][which]
    wanted = (owners > done) & (earliest < owners)
    for pair in np.unique(owners[wanted] * (last + 1) + earliest[wanted]).tolist():
        yield divmod(pair, last + 1)
