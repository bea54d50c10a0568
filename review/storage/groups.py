"""Groups threads and near-duplicates. Nothing is dropped: a group only links its emails."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from review.storage import keys, log
from review.storage.matter import Matter

SIMILAR = 0.8
"""The share of their three-word runs (Jaccard) that makes two emails near-duplicates."""

Kind = Literal["thread", "near"]
Pairs = NDArray[np.int64]

# Eight bands of four values find 98% of the pairs that are similar enough.
_BANDS_BYTES = 8 * 4 * 2
_ROWS_AT_ONCE = 5_000


def behind(matter: Matter) -> bool:
    return bool(matter.setting("grouped", 0) < matter.size())


def catch_up(matter: Matter) -> None:
    """Group the mail added since the last time. Safe to repeat, and beside another process."""
    done, last = matter.setting("grouped", 0), matter.size()
    if done >= last:
        return
    threaded = _sharing_a_key(_keys(matter, "thread", last), done)
    _join(matter, "thread", done, last, threaded.tolist())
    _join(matter, "near", done, last, list(_similar(_keys(matter, "near", last), done)))
    with matter.writing():
        matter.set("grouped", max(last, matter.setting("grouped", 0)))


def _keys(matter: Matter, kind: Kind, last: int) -> list[bytes]:
    """Each email's keys, at the index of its number. There is no email 0."""
    found = [b""] * (last + 1)
    for number, key in matter.run(f"SELECT email, {kind} FROM keys WHERE email <= ?", [last]):
        found[number] = key
    return found


def _sharing_a_key(blobs: list[bytes], done: int) -> Pairs:
    """Each email after `done`, paired with the first email to have each of its 8-byte keys."""
    owners = np.repeat(np.arange(len(blobs)), [len(blob) // 8 for blob in blobs])
    hashes = np.frombuffer(b"".join(blobs), "<u8")
    _, first, which = np.unique(hashes, return_index=True, return_inverse=True)
    earliest = owners[first][which]
    wanted = (owners > done) & (earliest < owners)
    pairs = np.unique(owners[wanted] * len(blobs) + earliest[wanted])
    return np.column_stack(np.divmod(pairs, len(blobs)))


def _similar(sketches: list[bytes], done: int) -> Iterator[list[int]]:
    candidates = _sharing_a_key([sketch[:_BANDS_BYTES] for sketch in sketches], done)
    for start in range(0, len(candidates), _ROWS_AT_ONCE):
        pairs = candidates[start : start + _ROWS_AT_ONCE]
        values = np.frombuffer(b"".join(sketches[n] for n in pairs.ravel().tolist()), "<u2")
        ours, theirs = values.reshape(-1, 2, keys.SKETCH).swapaxes(0, 1)
        yield from pairs[(ours == theirs).mean(axis=1) >= SIMILAR].tolist()


def _join(matter: Matter, kind: Kind, done: int, last: int, pairs: list[list[int]]) -> None:
    if not pairs:
        return
    # SciPy is slow to import, and most commands find nothing to group.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    before = list(range(last + 1))
    for number, group in matter.run(
        f"SELECT number, {kind} FROM emails WHERE number <= ? AND {kind} != number", [last]
    ):
        before[number] = group
    # Pairs that were joined before a crash are joined again, since only some may have been saved.
    links = np.concatenate([np.array(pairs), np.column_stack([before, np.arange(last + 1)])])
    graph = coo_array((np.ones(len(links), bool), links.T), shape=(last + 1, last + 1))
    components = connected_components(graph, directed=False)[1]
    firsts = np.unique(components, return_index=True)[1][components]
    moved = [(int(firsts[n]), n) for n in np.flatnonzero(firsts != before).tolist()]
    decided = set(matter.column("SELECT number FROM emails WHERE privileged IS NOT NULL"))
    for start in range(0, len(moved), _ROWS_AT_ONCE):
        batch = moved[start : start + _ROWS_AT_ONCE]
        with matter.writing_slice():
            matter.run_many(f"UPDATE emails SET {kind} = min({kind}, ?) WHERE number = ?", batch)
            _renew_ties(matter, kind, {group for group, n in batch if n <= done or n in decided})


def _renew_ties(matter: Matter, kind: Kind, joined: set[int]) -> None:
    """A check made before two groups were joined did not see the other's privileged mail."""
    for group in joined:
        privileged = f"{kind} = {group} AND privileged = 1"
        if matter.value(f"SELECT 1 FROM emails WHERE {privileged}"):
            now = log.tick(matter, "new mail joined two groups")
            matter.run(f"UPDATE emails SET privileged_at = ? WHERE {privileged}", [now])
