"""Finds the emails that a query matches.

It knows nothing of the scope or the blind sample, so lists of emails must come from `selection`.
"""

from collections.abc import Sequence
from functools import reduce
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import ArrayLike, NDArray

from review.search import exchange_headers, fields
from review.search.index import Index, integers
from review.search.query import (
    Address,
    AllOf,
    AnyOf,
    Days,
    Near,
    Node,
    Not,
    Phrase,
    Value,
    walk,
)
from review.storage import timezone
from review.storage.matter import Matter

Mask = NDArray[np.bool_]
"""Indexed by email number. A number that no email has may be true, so join it to `emails`."""


def matches(
    matter: Matter, node: Node, undated: bool = False, zone: ZoneInfo | None = None
) -> Mask:
    """Call it within a snapshot. With `undated`, mail with no date matches any range of days."""
    return _Matcher(matter, undated, zone or timezone.of(matter)).mask(node)


def mask_of(matter: Matter, numbers: ArrayLike) -> Mask:
    mask = np.zeros(matter.size() + 1, np.bool_)
    mask[np.asarray(numbers, np.int64)] = True
    return mask


def holding(matter: Matter, condition: str) -> Mask:
    """The emails `e` for which the SQL holds."""
    sql = f"SELECT group_concat(e.number) FROM emails e WHERE {condition}"
    return mask_of(matter, integers(matter.value(sql)))


class _Matcher:
    def __init__(self, matter: Matter, undated: bool, zone: ZoneInfo) -> None:
        self._matter = matter
        self._index = Index(matter)
        self._undated = undated
        self._zone = zone

    def mask(self, node: Node) -> Mask:
        match node:
            case AllOf(parts):
                return self._all(parts)
            case Address():
                return self._all([node])
            case AnyOf(parts):
                return reduce(np.logical_or, map(self.mask, parts))
            case Not(part):
                return ~self.mask(part)
            case Days():
                sent = fields.sent_in(node, self._zone)
                return holding(self._matter, f"coalesce({sent}, {self._undated})")
        return mask_of(self._matter, self._numbers(node))

    def _all(self, parts: Sequence[Node]) -> Mask:
        """An address is checked in each email's headers, so the rest narrows those down first."""
        addresses = [part for part in parts if isinstance(part, Address)]
        rest = [part for part in parts if not isinstance(part, Address)]
        rest += [phrase for address in addresses for phrase in fields.address_phrases(address)]
        mask = reduce(np.logical_and, map(self.mask, rest), ~mask_of(self._matter, []))
        for address in addresses:
            found = fields.addressed(self._matter, address, np.flatnonzero(mask).tolist())
            mask = mask_of(self._matter, list(found))
        return mask

    def _numbers(self, node: Phrase | Near | Value) -> ArrayLike:
        if isinstance(node, Value):
            return [number for number in fields.valued(self._matter, node) if number]
        if any(isinstance(each, Phrase) and each.field == "note" for each in walk(node)):
            return fields.noted(self._matter, node)
        indexed = self._index.emails(node)
        named = exchange_headers.emails(self._matter, self._index, node, indexed)
        return np.concatenate([indexed, np.fromiter(named, np.int64)])
