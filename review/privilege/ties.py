"""Finds the protected mail that an email quotes, or shares a file with.

A match is excused if it is stationery or a form that much of the matter's mail has, so each match
is weighed by how far its words have spread.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from review.privilege.index import Index, Match, Source
from review.privilege.passages import ZONE_BITS, Hashes, Runs
from review.privilege.zones import Zone
from review.storage.matter import Matter

_WIDESPREAD = 100
"""Words in more threads than this are a footer or a form, unless their source came first."""
_COMMON = 5
"""A signature or a courtesy in more threads than this tells nothing."""
_PRIVILEGED_NAMED = 3
"""A mark names this many privileged sources at most, and one that is unchecked."""
_SHORTEST_HIDDEN = 5
"""Markup is full of short phrases, so fewer words than this count only in an email's text."""
_MOST_HOLDERS = 600
"""So many of the emails that hold a passage are enough to tell how far it has spread."""
_LONGEST_STRETCH = 32


@dataclass(frozen=True)
class Carried:
    """All that would leave with an email, in the form in which protected mail is looked up."""

    text: Runs
    hidden: Runs
    files: Hashes

    def hashes(self, lengths: frozenset[int]) -> Hashes:
        runs = (each.hashes(length) for each in (self.text, self.hidden) for length in lengths)
        return np.concatenate([self.files, *runs])


@dataclass(frozen=True)
class Tie:
    kind: str
    source: Source


@dataclass(frozen=True)
class _Shared:
    """A match of runs of `length` words, or of files if there are no `words`."""

    match: Match
    words: Sequence[str] = ()
    length: int = 0


@dataclass(frozen=True)
class _Origin:
    thread: int | None = None
    sent: float | None = None
    """In days."""


@dataclass(frozen=True)
class _Spread:
    """How far a passage or a file has spread through the matter."""

    threads: int
    first: float | None
    """The earliest time, in days, of mail that is not itself protected."""
    first_protected: float | None


def hidden_matches(index: Index, hidden: Runs, number: int) -> Iterator[tuple[Match, int]]:
    """Each match in an email's hidden prose, with the length of its runs.

    Stationery is left out, since an email's own headers would match those that other mail quotes.
    """
    for length in sorted(index.lengths, reverse=True):
        if length >= _SHORTEST_HIDDEN:
            matches = index.matches(hidden.hashes(length), number)
            yield from ((match, length) for match in matches if match.zone < Zone.STATIONERY)


class Ties:
    """It remembers how far each passage has spread, so use it for one pass over the mail."""

    def __init__(self, matter: Matter, indexes: Sequence[Index]) -> None:
        self._matter = matter
        self._indexes = indexes
        self._spreads: dict[str | int, _Spread] = {}
        self._origins: dict[int, _Origin] = {}

    def of(self, number: int, carried: Carried) -> Iterator[Tie]:
        """For each kind of tie, the sources that were last to be protected."""
        for index in self._indexes:
            passages = [
                _Shared(match, carried.text.words, length)
                for length in sorted(index.lengths, reverse=True)
                for match in index.matches(carried.text.hashes(length), number)
            ] + [
                _Shared(match, carried.hidden.words, length)
                for match, length in hidden_matches(index, carried.hidden, number)
            ]
            files = [_Shared(match) for match in index.matches(carried.files, number)]
            for kind, shared in (("passage", passages), ("file", files)):
                for source in self._sources(number, shared, carried.files):
                    yield Tie(kind if source.privileged else f"unchecked {kind}", source)

    def _sources(self, number: int, shared: list[_Shared], files: Hashes) -> Iterator[Source]:
        shared.sort(
            key=lambda each: (-each.match.source.since, each.match.source.number, each.match.zone)
        )
        found = 0
        for source, theirs in groupby(shared, lambda each: each.match.source):
            if found == (_PRIVILEGED_NAMED if source.privileged else 1):
                return
            if any(self._tells(number, each, files) for each in theirs):
                found += 1
                yield source

    def _tells(self, number: int, shared: _Shared, files: Hashes) -> bool:
        """Whether the match may be a quotation, rather than something that much mail has."""
        match = shared.match
        if match.zone == Zone.OWN and not shared.words:
            return True
        ours, theirs = self._origin(number), self._origin(match.source.email)
        # Its thread marks it anyway, so nothing would be gained by asking.
        if match.source.privileged and ours.thread == theirs.thread:
            return True
        if not shared.words:
            spreads = (self._of_file(int(files[place])) for place in match.places)
            return not all(self._excuses(match, spread) for spread in spreads)
        return any(self._stretch_tells(shared, *each) for each in _stretches(match.places))

    def _stretch_tells(self, shared: _Shared, first: int, count: int) -> bool:
        """Each of a stretch's runs is at least as common as the whole, which is asked first."""
        phrase = shared.words[first : first + count + shared.length - 1]
        if self._excuses(shared.match, self._of_phrase(phrase)):
            return False
        half = count // 2
        return (
            count == 1
            or self._stretch_tells(shared, first, half)
            or self._stretch_tells(shared, first + half, count - half)
        )

    def _excuses(self, match: Match, spread: _Spread) -> bool:
        if match.zone == Zone.STATIONERY and spread.threads > _COMMON:
            return True
        is_widespread = spread.threads > _WIDESPREAD
        sent = self._origin(match.source.email).sent
        if sent is None or spread.first is None:
            return is_widespread and match.zone != Zone.OWN
        if spread.first_protected is not None:
            sent = min(sent, spread.first_protected)
        if match.zone == Zone.OWN:
            # A day's margin, since a wrong time zone can date a copy before its source.
            return is_widespread and spread.first < sent - 1
        if is_widespread and spread.first <= sent:
            return True
        # What unchecked mail quotes from earlier, ordinary mail is not counsel's.
        return match.zone >= Zone.QUOTED and not match.source.privileged and spread.first < sent

    def _origin(self, number: int) -> _Origin:
        """That of an email which has been removed is blank."""
        if number not in self._origins:
            row = self._matter.run(
                "SELECT thread, julianday(date) FROM emails JOIN contents ON email = number "
                "WHERE number = ?",
                [number],
            ).fetchone()
            self._origins[number] = _Origin(*row or ())
        return self._origins[number]

    def _of_phrase(self, text: Sequence[str]) -> _Spread:
        phrase = f'"{" ".join(text)}"'
        return self._spread(phrase, "rowid AS holder FROM words WHERE words MATCH ?", [phrase])

    def _of_file(self, hashed: int) -> _Spread:
        """A file's hash is the start of its digest, less the bits that hold the zone."""
        span = [hashed.to_bytes(8), (hashed | int(ZONE_BITS)).to_bytes(8) + b"\xff" * 24]
        holders = "email AS holder FROM attachments WHERE digest BETWEEN ? AND ?"
        return self._spread(hashed, holders, span)

    def _spread(self, key: str | int, holders: str, values: Sequence[object]) -> _Spread:
        if key not in self._spreads:
            row = self._matter.run(
                f"""
                SELECT count(DISTINCT thread), min(days) FILTER (WHERE NOT is_protected),
                    min(days) FILTER (WHERE is_protected)
                FROM (
                    SELECT thread, julianday(date) AS days,
                        EXISTS (SELECT 1 FROM protected p WHERE p.email = e.number) AS is_protected
                    FROM (SELECT {holders} LIMIT {_MOST_HOLDERS})
                    CROSS JOIN emails e ON e.number = holder CROSS JOIN contents ON email = e.number
                )
                """,
                values,
            ).fetchone()
            self._spreads[key] = _Spread(*row)
        return self._spreads[key]


def _stretches(places: list[int]) -> Iterator[tuple[int, int]]:
    """Runs that follow one another, as the first and their count."""
    for each in np.split(places, np.flatnonzero(np.diff(places) != 1) + 1):
        for start in range(0, len(each), _LONGEST_STRETCH):
            yield int(each[start]), min(_LONGEST_STRETCH, len(each) - start)
