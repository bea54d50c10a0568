"""Finds redacted words wherever they stand, however they are spelt, spaced, wrapped or quoted."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby
from operator import itemgetter

from review.storage import folding

RUN = 8
"""A reply may quote only part of a passage. This many words in a row count as the passage."""
_INSIDE_A_WORD = 5
"""With fewer letters, a match inside a longer word is chance: "Ann" in "planning"."""
_ACROSS_WORDS = 10
"""The same, where the text parts the letters otherwise than the phrase does."""
_LONG_NUMBER = 7
"""With fewer digits, a number without its leading zeros could be any other."""
# What a link, or a mail program that failed to decode, leaves between words, and the name with
# which some programs start each quoted line.
_ESCAPED = re.compile(
    r"%(?:25)+(?=[0-9A-F]{2})..|[%=](?:0[9AD]|2[0-9A-F]|3A|40|A0)"
    r"|&(?:nbsp|amp|gt|quot|#32|#39|#160);|<br ?/?>|\n(?:[ \t>]{0,20}\w{1,12}>){1,9}",
    re.IGNORECASE,
)
_MORE_CELLS = re.compile(r"[^\n\t]{0,1000}\t")
_QUOTATION = re.compile(r"(?:^[ \t]*>.*\n?)+", re.MULTILINE)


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

    def spellings(self, letters: str) -> Iterator["Phrase"]:
        """The forms of it that stand in a text with these letters."""
        yield from (each for each in self._forms if each.letters in letters)
        for first, last in self._names:
            if first in letters and last in letters:
                initials = set(re.findall(f"{first}(\\D){last}", letters))
                yield from (Phrase(f"{first} {each} {last}") for each in sorted(initials))

    @cached_property
    def _forms(self) -> list["Phrase"]:
        # A spreadsheet stores 078-05-1120 as a number, which has no leading zero.
        number = self.letters.lstrip("0")
        others = [number] if number.isdigit() and len(number) >= _LONG_NUMBER else []
        others += map(" ".join, self._names)
        return [self, *(Phrase(each) for each in others if each.replace(" ", "") != self.letters)]

    @cached_property
    def _names(self) -> list[tuple[str, str]]:
        """Both orders of what looks like a name, since address books put the surname first."""
        whole = [word for word in self.words if len(word) > 1]
        is_capitalised = not any(word[0].islower() for word in self.text.split())
        if is_capitalised and self.letters.isalpha() and len(whole) == 2 and len(self.words) <= 3:
            return [(whole[0], whole[1]), (whole[1], whole[0])]
        return []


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
        found += self._interrupted(unescaped) if self._runs else ()
        return sorted(found, key=lambda match: (match.start, -match.end, match.phrase.number))

    def passages(self, text: str) -> list[Match]:
        """The occurrences, with those that overlap made one."""
        return merged(self.matches(text))

    def redacted(self, text: str) -> str:
        """The text with a label for each passage, which does not even show its length."""
        pieces, at = [], 0
        for passage in self.passages(text):
            pieces += [text[at : passage.start], _label_in_place(text, passage)]
            at = passage.end
        return "".join([*pieces, text[at:]])

    def _interrupted(self, text: str) -> Iterator[Match]:
        """The pieces of long passages that a reply quotes, with its answers between them."""
        quotations = list(_QUOTATION.finditer(text)) if ">" in text else []
        if len(quotations) < 2:
            return
        if self._runs.keys().isdisjoint(runs(folding.words("".join(q[0] for q in quotations)))):
            return
        spans = [
            (word, quotation.start(), start, end)
            for quotation in quotations
            for word, start, end in folding.spans(quotation[0])
        ]
        for first, run in enumerate(runs([span[0] for span in spans])):
            for phrase in self._runs.get(run, ()):
                for at, words in groupby(spans[first : first + RUN], itemgetter(1)):
                    piece = list(words)
                    yield Match(at + piece[0][2], at + piece[-1][3], phrase)

    def _matches(self, text: str) -> Iterator[Match]:
        words = folding.words(text)
        letters = "".join(words)
        whole = [(phrase, each) for phrase in self.phrases for each in phrase.spellings(letters)]
        if not whole and (not self._runs or self._runs.keys().isdisjoint(runs(words))):
            return
        spans = list(folding.spans(text))
        words = [word for word, _, _ in spans]
        letters, ends = "".join(words), list(accumulate(map(len, words)))
        found: dict[Phrase, set[int]] = defaultdict(set)
        for phrase, spelling in whole:
            for first, last in _places(spelling, letters, ends):
                # A name that stands twice in a row is not also its reverse between the two.
                if not found[phrase].issuperset(place := range(first, last + 1)):
                    found[phrase].update(place)
                    yield Match(spans[first][1], spans[last][2], phrase)
        for first, run in enumerate(runs(words) if self._runs else ()):
            for phrase in self._runs.get(run, ()):
                yield Match(spans[first][1], spans[first + RUN - 1][2], phrase)


def _label_in_place(text: str, passage: Match) -> str:
    """The label, laid out so that the cells after it in a table stay in their row and column."""
    label, hidden = f"[{passage.phrase.label}]", text[passage.start : passage.end]
    if not _MORE_CELLS.match(text, passage.end):
        return label
    _, next_row, in_last_row = hidden.rpartition("\n")
    edges = next_row + "\t" * in_last_row.count("\t")
    return f"{label}{edges}{label}" if edges else label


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
        is_long = len(phrase.letters) >= (
            _INSIDE_A_WORD if breaks <= phrase.breaks else _ACROSS_WORDS
        )
        if all(edges) or is_long:
            yield first, last
