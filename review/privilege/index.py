"""The hashes of all protected mail in memory, sorted, so that any email is looked up at once."""

import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from review.privilege.passages import ZONE_BITS, Hashes
from review.privilege.protected import Level
from review.privilege.zones import Zone
from review.storage.matter import Matter

Numbers = NDArray[np.int32]


@dataclass(frozen=True, slots=True)
class Source:
    number: int
    """Its row in `protected`."""
    email: int
    privileged: bool
    since: int


@dataclass(frozen=True, slots=True)
class Match:
    source: Source
    zone: Zone
    places: list[int]
    """Its positions among the hashes that were looked up."""


@dataclass(frozen=True)
class Index:
    """When several emails have the same hash, a lookup finds the first that was protected.

    Words that someone has checked therefore do not become new when more mail repeats them.
    """

    sources: dict[int, Source] = field(default_factory=dict)
    lengths: frozenset[int] = frozenset()
    hashes: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))
    owners: Numbers = field(default_factory=lambda: np.zeros(0, np.int32))

    def matches(self, wanted: Hashes, email: int) -> Iterator[Match]:
        """One match for each source and zone, leaving out the hashes of `email` itself."""
        if not len(self.hashes) or not len(wanted):
            return
        at = self.hashes.searchsorted(wanted)
        places = np.flatnonzero(self.hashes.take(at, mode="clip") & ~ZONE_BITS == wanted)
        if not len(places):
            return
        at = at[places]
        if (own := self._row_of.get(email)) is not None:
            at += self.owners[at] == own
            still = self.hashes.take(at, mode="clip") & ~ZONE_BITS == wanted[places]
            still &= at < len(self.hashes)
            at, places = at[still], places[still]
        zones = (self.hashes[at] & ZONE_BITS).astype(np.int64)
        keys = self.owners[at].astype(np.int64) * len(Zone) + zones
        order = np.argsort(keys, kind="stable")
        distinct, starts = np.unique(keys[order], return_index=True)
        for key, group in zip(distinct.tolist(), np.split(places[order], starts[1:]), strict=False):
            owner, zone = divmod(key, len(Zone))
            yield Match(self.sources[owner], Zone(zone), group.tolist())

    @cached_property
    def _row_of(self) -> dict[int, int]:
        return {source.email: number for number, source in self.sources.items()}

    def updated(self, matter: Matter, condition: str) -> "Index":
        """The index of the rows of `protected` that meet the condition now."""
        rows = matter.run(f"SELECT number, email, since, level FROM protected WHERE {condition}")
        now = {(number, email, since): level for number, email, since, level in rows}
        sources = {
            number: source
            for number, source in self.sources.items()
            if (number, source.email, source.since) in now
        }
        hashes, owners, lengths = self.hashes, self.owners, set(self.lengths)
        if gone := list(self.sources.keys() - sources.keys()):
            kept = ~np.isin(owners, gone)
            hashes, owners = hashes[kept], owners[kept]
        new = sorted(key for key in now if key[0] not in sources)
        pieces = []
        for number, email, since in new:
            is_privileged = now[number, email, since] == Level.PRIVILEGED
            sources[number] = Source(number, email, is_privileged, since)
            row = matter.run("SELECT * FROM protected WHERE number = ?", [number]).fetchone()
            lengths.update(json.loads(row["lengths"]))
            pieces.append(np.frombuffer(row["hashes"], "<u8"))
        if pieces:
            added = np.concatenate(pieces)
            theirs = np.repeat(np.array([key[0] for key in new], np.int32), list(map(len, pieces)))
            order = np.argsort(added, kind="stable")
            added, theirs = added[order], theirs[order]
            at = hashes.searchsorted(added, side="right")
            hashes, owners = np.insert(hashes, at, added), np.insert(owners, at, theirs)
        return Index(sources, frozenset(lengths), hashes, owners)


_LEVELS = (f"level = {Level.PRIVILEGED}", f"level < {Level.PRIVILEGED}")
_lock = threading.Lock()
_loaded: dict[tuple[Path, str], tuple[object, Index]] = {}


def current(matter: Matter) -> list[Index]:
    """The index of privileged mail and the index of unchecked mail. Call it within a snapshot.

    Each request has a connection of its own, so the indexes belong to the process, which keeps
    those of the matter that it used last.
    """
    found = []
    with _lock:
        if any(path != matter.path for path, _ in _loaded):
            _loaded.clear()
        for condition in _LEVELS:
            state = tuple(
                matter.run(
                    f"SELECT count(*), total(number), total(email + since) FROM protected "
                    f"WHERE {condition}"
                ).fetchone()
            )
            known, index = _loaded.get((matter.path, condition), (None, Index()))
            if known != state:
                index = index.updated(matter, condition)
                _loaded[matter.path, condition] = state, index
            found.append(index)
    return found


def added_after(matter: Matter, number: int) -> Index:
    """An index of only the mail that was protected after this row of `protected`."""
    return Index().updated(matter, f"number > {number}")
