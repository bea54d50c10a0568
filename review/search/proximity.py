"""Phrases and proximity, worked out from the places at which words stand.

A place is one integer: the email's number, then the field, then the word's position in it. So
places in different emails or fields are always too far apart to match.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import translate
from typing import Protocol

import numpy as np
import Stemmer
from numpy.typing import NDArray

from review.search.query import ANY_WORD, HEADERS, AnyOf, Near, Node, Phrase, is_plain
from review.storage import folding

Places = NDArray[np.int64]

FIELD_SHIFT = 31
EMAIL_SHIFT = 35
NOWHERE: Places = np.zeros(0, np.int64)
_FAR = 1 << 62
"""Beyond every place."""


class Source(Protocol):
    def places(self, word: str, field: str | None) -> Places:
        """Where a word of a query stands, in ascending order."""

    def boundaries(self) -> Places:
        """The places, in ascending order, that part one attachment from the next."""


@dataclass(frozen=True)
class Spans:
    """The places of each match's first and last words."""

    starts: Places
    ends: Places

    def only(self, chosen: NDArray[np.bool_]) -> "Spans":
        return Spans(self.starts[chosen], self.ends[chosen])


def spans(node: Node, source: Source) -> Spans:
    """A proximity gives the matches of both its sides, or of its left side if it is negated."""
    if isinstance(node, Phrase):
        return _phrase(node, source)
    if isinstance(node, AnyOf):
        return joined(spans(part, source) for part in node.parts)
    assert isinstance(node, Near)
    left, right = spans(node.left, source), spans(node.right, source)
    reach, parts = node.distance, source.boundaries()
    lefts = _followed(left, right, reach, parts)
    if not node.ordered:
        lefts |= _preceded(left, right, reach, parts)
    if node.negated:
        return left.only(~lefts)
    left = left.only(lefts)
    rights = _preceded(right, left, reach, parts)
    if not node.ordered:
        rights |= _followed(right, left, reach, parts)
    return joined([left, right.only(rights)])


def joined(several: Iterable[Spans]) -> Spans:
    every = [Spans(NOWHERE, NOWHERE), *several]
    return Spans(
        np.concatenate([each.starts for each in every]),
        np.concatenate([each.ends for each in every]),
    )


def fitting(word: str, known: Sequence[str]) -> list[str]:
    """Those of the known words that a wildcard or a stem stands for."""
    if not word.endswith("~"):
        return list(filter(re.compile(translate(word)).match, known))
    # A stemmer keeps state, so threads cannot share one.
    stem, *stems = Stemmer.Stemmer("english", 0).stemWords([word[:-1], *known])
    return [each for each, its in zip(known, stems, strict=True) if its == stem]


def holds(node: Node, text: str, field: str | None) -> bool:
    return bool(len(spans(node, Text(text, field)).starts))


class Text:
    """A source for one text that is at hand, which stands in the given field of its email."""

    def __init__(self, text: str, field: str | None) -> None:
        words = folding.words(text)
        self._fields = {None, field, "anyone" if field in HEADERS else None}
        self._known = {word: index for index, word in enumerate(dict.fromkeys(words))}
        self._words = np.fromiter(map(self._known.__getitem__, words), np.int64, len(words))

    def places(self, word: str, field: str | None) -> Places:
        if field not in self._fields:
            return NOWHERE
        words = [word] if is_plain(word) else fitting(word, list(self._known))
        return np.flatnonzero(np.isin(self._words, [self._known.get(each, -1) for each in words]))

    def boundaries(self) -> Places:
        return NOWHERE


def _phrase(phrase: Phrase, source: Source) -> Spans:
    starts = source.places(phrase.words[0], phrase.field)
    for step, word in enumerate(phrase.words[1:], 1):
        if word != ANY_WORD and len(starts):
            following = _next(source.places(word, phrase.field), starts + step)
            starts = starts[following == starts + step]
    found = Spans(starts, starts + len(phrase.words) - 1)
    if ANY_WORD in phrase.words:
        return found.only(_unbroken(found.starts, found.ends, source.boundaries()))
    return found


def _followed(these: Spans, others: Spans, reach: int, parts: Places) -> NDArray[np.bool_]:
    nearest = _next(np.sort(others.starts, kind="stable"), these.ends + 1)
    return (nearest - these.ends <= reach) & _unbroken(these.ends, nearest, parts)


def _preceded(these: Spans, others: Spans, reach: int, parts: Places) -> NDArray[np.bool_]:
    ends = np.concatenate([[-_FAR], np.sort(others.ends, kind="stable")])
    nearest: Places = ends[np.searchsorted(ends, these.starts) - 1]
    return (these.starts - nearest <= reach) & _unbroken(nearest, these.starts, parts)


def _next(ascending: Places, wanted: Places) -> Places:
    """For each wanted place, the first of the others at or after it, or one far beyond all."""
    found: Places = np.append(ascending, _FAR)[np.searchsorted(ascending, wanted)]
    return found


def _unbroken(starts: Places, ends: Places, boundaries: Places) -> NDArray[np.bool_]:
    return _next(boundaries, starts) > ends
