"""A search's hits as they stood, so that coding them does not move them under the reviewer."""

import json
import secrets
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from review.search import selection
from review.search.hits import PAGE, Found
from review.storage import log
from review.storage.matter import Matter

KEPT = 20
"""How many lists are kept for each reviewer. The search of an older one is run again."""


@dataclass(frozen=True)
class Kept:
    at: str
    found: Found


@dataclass(frozen=True)
class Place:
    """Where an email stands in a list."""

    position: int
    total: int
    previous: int | None
    next: int | None

    @property
    def page(self) -> int:
        return (self.position - 1) // PAGE + 1


def keep(matter: Matter, reviewer: str, search: Mapping[str, object], found: Found) -> str:
    """Save the list, and give its key."""
    key, facts = secrets.token_hex(6), vars(found).copy()
    numbers = zlib.compress(np.asarray(facts.pop("numbers"), "<u4").tobytes(), 1)
    with matter.writing(durable=False):
        matter.run(
            "INSERT INTO hit_lists VALUES (?, ?, ?, ?, ?, ?)",
            [key, reviewer, log.now(), json.dumps(search), json.dumps(facts), numbers],
        )
        matter.run(
            "DELETE FROM hit_lists WHERE rowid IN (SELECT rowid FROM hit_lists "
            "WHERE reviewer = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
            [reviewer, KEPT],
        )
    return key


def kept(matter: Matter, key: str, search: Mapping[str, object]) -> Kept | None:
    """None unless the list is still there, and is of this very search."""
    sql = "SELECT at, facts, numbers FROM hit_lists WHERE key = ? AND search = ?"
    row = matter.run(sql, [key, json.dumps(search)]).fetchone()
    if row is None:
        return None
    numbers = np.frombuffer(zlib.decompress(row["numbers"]), "<u4").tolist()
    return Kept(row["at"], Found(numbers, **json.loads(row["facts"])))


def place(matter: Matter, found: Found, number: int) -> Place | None:
    if number not in found.numbers:
        return None
    at = found.numbers.index(number)
    sql = f"SELECT 1 FROM emails e WHERE e.number = ? AND {selection.UNSEALED}"
    previous, following = (
        next((each for each in onward if matter.value(sql, [each])), None)
        for onward in (reversed(found.numbers[:at]), islice(found.numbers, at + 1, None))
    )
    return Place(at + 1, len(found.numbers), previous, following)
