"""The protected mail that an email quotes, or shares a file with."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from review.privilege.index import Index, Match, Source
from review.privilege.passages import Hashes, Runs
from review.privilege.zones import Zone
from review.storage.matter import Matter

WIDESPREAD = 100
"""Words in more threads than this are a footer or a form, unless their source came first."""
COMMON = 5
"""A signature or a courtesy in more threads than this tells nothing."""
NAMED = 3

_HOLDERS = 600
_LONGEST_STRETCH = 32
_ABOUT = """
    SELECT e.number, thread, near, julianday(date) AS sent,
        EXISTS (SELECT 1 FROM protected WHERE protected.email = e.number) AS is_protected
    FROM ({}) CROSS JOIN emails e ON e.number = holder CROSS JOIN contents ON email = e.number
"""


@dataclass(frozen=True)
class Tie:
    kind: str
    source: Source


@dataclass(frozen=True)
class _Spread:
    """How far a passage or a file has spread through the matter."""

    threads: int
    first: float | None
    """The earliest time, of mail that is not itself protected."""
    first_protected: float | None


class Ties:
    """Remembers how common each passage is, so use it for one pass over the mail."""

    def __init__(self, matter: Matter, indexes: Sequence[Index]) -> None:
        self._matter = matter
        self._indexes = indexes
        self._spreads: dict[str | int, _Spread] = {}
        self._facts: dict[int, dict[str, Any]] = {}

    def of(self, number: int, runs: Runs, files: Hashes) -> Iterator[Tie]:
        """For each kind of tie, the sources that were last to be protected."""
        for index in self._indexes:
            by_text = [
                (match, length)
                for length in sorted(index.lengths, reverse=True)
                for match in index.matches(runs.hashes(length), number)
            ]
            by_file = [(match, 0) for match in index.matches(files, number)]
            for kind, matches in (("passage", by_text), ("file", by_file)):
                matches.sort(key=lambda each: (-each[0].source.since, each[0].source.number))
                found = 0
                for source, own in groupby(matches, lambda each: each[0].source):
                    if found < (NAMED if source.privileged else 1) and any(
                        self._tells(number, match, length, runs, files)
                        for match, length in sorted(own, key=lambda each: each[0].zone)
                    ):
                        found += 1
                        yield Tie(kind if source.privileged else f"unchecked {kind}", source)

    def _tells(self, number: int, match: Match, length: int, runs: Runs, files: Hashes) -> bool:
        """Whether the match may be a quotation, rather than something that much mail has."""
        if match.zone == Zone.OWN and not length:
            return True
        ours, theirs = self._about(number), self._about(match.source.email)
        # Its thread marks it anyway, so nothing would be gained by asking.
        if match.source.privileged and ours["thread"] == theirs["thread"]:
            return True
        if not length:
            spreads = (self._of_file(int(files[place])) for place in match.places)
            return not all(self._excuses(match, spread) for spread in spreads)
        return any(
            self._stretch_tells(match, runs.words, first, count, length)
            for first, count in _stretches(match.places)
        )

    def _stretch_tells(
        self, match: Match, text: Sequence[str], first: int, count: int, length: int
    ) -> bool:
        """Each of a stretch's runs is at least as common as the whole, which is asked first."""
        if self._excuses(match, self._of_phrase(text[first : first + count + length - 1])):
            return False
        if count == 1:
            return True
        half = count // 2
        return self._stretch_tells(match, text, first, half, length) or self._stretch_tells(
            match, text, first + half, count - half, length
        )

    def _excuses(self, match: Match, spread: _Spread) -> bool:
        if match.zone == Zone.STATIONERY and spread.threads > COMMON:
            return True
        sent, first = self._about(match.source.email)["sent"], spread.first
        if sent is not None and spread.first_protected is not None:
            sent = min(sent, spread.first_protected)
        dated = sent is not None and first is not None
        if match.zone == Zone.OWN:
            return spread.threads > WIDESPREAD and dated and first < sent - 1
        if spread.threads > WIDESPREAD and (not dated or first <= sent):
            return True
        # What unchecked mail quotes from earlier, ordinary mail is not counsel's.
        return match.zone >= Zone.QUOTED and not match.source.privileged and dated and first < sent

    def _about(self, number: int) -> dict[str, Any]:
        if number not in self._facts:
            sql = _ABOUT.format("SELECT ? AS holder")
            row = self._matter.run(sql, [number]).fetchone()
            self._facts[number] = dict(row or {"thread": None, "sent": None})
        return self._facts[number]

    def _of_phrase(self, text: Sequence[str]) -> _Spread:
        phrase = f'"{" ".join(text)}"'
        return self._spread(phrase, "rowid AS holder FROM words WHERE words MATCH ?", [phrase])

    def _of_file(self, hashed: int) -> _Spread:
        span = [hashed.to_bytes(8), (hashed | 3).to_bytes(8) + b"\xff" * 24]
        holders = "email AS holder FROM attachments WHERE digest BETWEEN ? AND ?"
        return self._spread(hashed, holders, span)

    def _spread(self, key: str | int, holders: str, values: Sequence[object]) -> _Spread:
        if key not in self._spreads:
            rows = _ABOUT.format(f"SELECT {holders} LIMIT {_HOLDERS}")
            self._spreads[key] = _Spread(
                *self._matter.run(
                    "SELECT count(DISTINCT thread), min(sent) FILTER (WHERE NOT is_protected), "
                    f"min(sent) FILTER (WHERE is_protected) FROM ({rows})",
                    values,
                ).fetchone()
            )
        return self._spreads[key]


def _stretches(places: list[int]) -> Iterator[tuple[int, int]]:
    """Runs that follow one another, as the first and their count."""
    for each in np.split(places, np.flatnonzero(np.diff(places) != 1) + 1):
        for start in range(0, len(each), _LONGEST_STRETCH):
            yield int(each[start]), min(_LONGEST_STRETCH, len(each) - start)
