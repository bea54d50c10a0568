"""Finds redacted words wherever they stand, however they are spelt, spaced, wrapped or quoted."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from review.storage import folding

RUN = 8
"""A reply may quote only part of a passage. So many of its words in a row count as the passage."""
_INSIDE_A_WORD = 5
"""With fewer letters, a match inside a longer word is chance: "Ann" in "planning"."""
# What a link, or a mail program that failed to decode, leaves between words.
_ESCAPED = re.compile(r"[%=](?:0[9AD]|2[0-9A-F]|3A|40|A0)|&nbsp;", re.IGNORECASE)


@dataclass(frozen=True)
class Phrase:
    text: str
    label: str = ""
    """What stands in its place."""
    number: int = 0

    @cached_property
    def words(self) -> list[str]:
        return folding.words(self.text)

    @cached_property
    def letters(self) -> str:
        return "".join(self.words)

    @cached_property
    def breaks(self) -> set[int]:
        return set(accumulate(map(len, self.words)))


@dataclass(frozen=True)
class Match:
    start: int
    end: int
    phrase: Phrase


class Finder:
    def __init__(self, phrases: Iterable[Phrase] = ()) -> None:
        self.phrases = [phrase for phrase in phrases if phrase.letters]
        self._runs: dict[tuple[str, ...], list[Phrase]] = defaultdict(list)
        for phrase in self.phrases:
            for run in set(runs(phrase.words)):
                self._runs[run].append(phrase)

    def __bool__(self) -> bool:
        return bool(self.phrases)

    def matches(self, text: str) -> list[Match]:
        """Every occurrence, in order. They may overlap."""
        if not self.phrases:
            return []
        unescaped = _ESCAPED.sub(lambda escape: " " * len(escape[0]), text)
        found = [match for each in {text, unescaped} for match in self._matches(each)]
        return sorted(found, key=lambda match: (match.start, -match.end, match.phrase.number))

    def passages(self, text: str) -> list[Match]:
        """The occurrences, with those that overlap made one."""
        return merged(self.matches(text))

    def redacted(self, text: str) -> str:
        """Nothing of the words is left, not even their length."""
        pieces, at = [], 0
        for passage in self.passages(text):
            pieces += [text[at : passage.start], f"[{passage.phrase.label}]"]
            at = passage.end
        return "".join([*pieces, text[at:]])

    def _matches(self, text: str) -> Iterator[Match]:
        words = folding.words(text)
        letters = "".join(words)
        whole = [phrase for phrase in self.phrases if phrase.letters in letters]
        if not whole and (not self._runs or self._runs.keys().isdisjoint(runs(words))):
            return
        spans = list(folding.spans(text))
        words = [word for word, _, _ in spans]
        letters, ends = "".join(words), list(accumulate(map(len, words)))
        for phrase in whole:
            for first, last in _places(phrase, letters, ends):
                yield Match(spans[first][1], spans[last][2], phrase)
        for first, run in enumerate(runs(words) if self._runs else ()):
            for phrase in self._runs.get(run, ()):
                yield Match(spans[first][1], spans[first + RUN - 1][2], phrase)


def merged(matches: Iterable[Match]) -> list[Match]:
    passages: list[Match] = []
    for match in matches:
        if passages and match.start < (last := passages[-1]).end:
            passages[-1] = Match(last.start, max(last.end, match.end), last.phrase)
        else:
            passages.append(match)
    return passages


def runs(words: list[str], length: int = RUN) -> Iterator[tuple[str, ...]]:
    return zip(*(words[skipped:] for skipped in range(length)), strict=False)


def _places(phrase: Phrase, letters: str, ends: list[int]) -> Iterator[tuple[int, int]]:
    """The first and last word of each occurrence. `ends` is where in `letters` each word ends."""

    def is_edge(at: int, edge: int) -> bool:
        return at == edge or letters[at - 1].isdigit() != letters[at].isdigit()

    start = -1
    while (start := letters.find(phrase.letters, start + 1)) >= 0:
        end = start + len(phrase.letters)
        first, last = bisect_right(ends, start), bisect_right(ends, end - 1)
        edges = is_edge(start, ends[first - 1] if first else 0), is_edge(end, ends[last])
        # "there" is not in "the report", but "jsmith" and "Smithson" do give "Smith" away.
        breaks = {ends[word] - start for word in range(first, last)}
        is_long = len(phrase.letters) >= (_INSIDE_A_WORD if breaks <= phrase.breaks else 10)
        if all(edges) or is_long:
            yield first, last
