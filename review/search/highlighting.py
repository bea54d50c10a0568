"""Finds a query's matches in an email's own text, to highlight them and to quote them in a list."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from review.search import exchange_headers, fields, proximity
from review.search.query import Address, Near, Phrase, Query, sought
from review.storage import folding
from review.storage.rows import Header
from sources.record import Email

MOST_PASSAGES = 3

Stretch = tuple[int, int]

_AROUND = 90
_LONGEST_PASSAGE = 400
_CHUNK = re.compile(r".{1,2000}\S*", re.DOTALL)


@dataclass(frozen=True)
class Passage:
    where: str
    text: str
    marks: list[Stretch]
    """Where each match starts and ends in the text, in characters."""

    @property
    def pieces(self) -> Iterator[tuple[str, bool]]:
        return _pieces(self.text, self.marks)


def highlighted(
    query: Query, text: str, field: str, also: Iterable[tuple[str, bool]] = ()
) -> Iterator[tuple[str, bool]]:
    """The whole text of one field in pieces, each with whether it is a match.

    `also` is the same text as something else has marked it. Those marks are kept.
    """
    source = proximity.Text(text, field)
    found = proximity.joined(proximity.spans(node, source) for node in _nodes(query))
    stretches, start = list(_stretches(text, found)), 0
    for piece, is_marked in also:
        if is_marked:
            stretches.append((start, start + len(piece)))
        start += len(piece)
    return _pieces(text, sorted(stretches, key=lambda each: (each[0], -each[1])))


def passages(query: Query, email: Email, others: Sequence[Header] = ()) -> list[Passage]:
    """Quote the text around the first match of each part of the query."""
    wanted, quoted = _nodes(query), list[Passage]()
    for where, field, text in _texts(email, others):
        if not wanted or len(quoted) >= MOST_PASSAGES:
            break
        source = proximity.Text(text, field)
        found = {node: proximity.spans(node, source) for node in wanted}
        wanted = [node for node in wanted if not len(found[node].starts)]
        every, covered = proximity.joined(found.values()), -1
        for first in sorted(int(each.starts.min()) for each in found.values() if len(each.starts)):
            if first > covered:
                near = every.only((every.starts >= first) & (every.starts < first + _AROUND))
                passage, count = _passage(where, text, _stretches(text, near))
                quoted.append(passage)
                covered = int(np.unique(near.starts)[:count].max())
    return quoted[:MOST_PASSAGES]


def _nodes(query: Query) -> list[Phrase | Near]:
    nodes: list[Phrase | Near] = []
    for node in sought(query.root):
        nodes += fields.address_phrases(node) if isinstance(node, Address) else [node]
    return list(dict.fromkeys(nodes))


def _texts(email: Email, others: Sequence[Header]) -> Iterator[tuple[str, str, str]]:
    """Each text of the email, after its name for a reader and its field for a query."""
    yield "Body", "text", email.text
    for each in email.attachments:
        yield each.name or "Attachment", "text", each.text
    yield "Subject", "subject", email.subject
    for each in email.attachments:
        yield "Attached", "filename", each.name
    yield "From", "from", email.sender
    for name, people in (("To", email.to), ("Cc", email.cc), ("Bcc", email.bcc)):
        yield name, name.lower(), "; ".join(people)
    for name, text in others:
        yield name, exchange_headers.field_of(name) or "others", text


def _stretches(text: str, found: proximity.Spans) -> Iterator[Stretch]:
    """The characters that the matches cover, with one stretch for each word that starts one."""
    ends = dict(sorted(zip(found.starts.tolist(), found.ends.tolist(), strict=True)))
    places = _characters(text, sorted({*ends, *ends.values()}))
    return ((places[first][0], places[last][1]) for first, last in ends.items() if last in places)


def _characters(text: str, positions: Sequence[int]) -> dict[int, Stretch]:
    """Where the words at these positions stand. Counting words is far quicker than placing them."""
    places: dict[int, Stretch] = {}
    before = 0
    for chunk in _CHUNK.finditer(text):
        if len(places) == len(positions):
            break
        after = before + len(folding.words(chunk[0]))
        if positions[len(places)] < after:
            for position, (_, start, end) in enumerate(folding.spans(chunk[0]), before):
                if len(places) < len(positions) and position == positions[len(places)]:
                    places[position] = chunk.start() + start, chunk.start() + end
        before = after
    return places


def _passage(where: str, text: str, stretches: Iterator[Stretch]) -> tuple[Passage, int]:
    """The passage that starts at the first of the stretches, and how many of them it holds."""
    held = list(islice(stretches, 1)) or [(0, 0)]
    for start, end in stretches:
        if start - held[-1][1] > _AROUND or end - held[0][0] > _LONGEST_PASSAGE:
            break
        held.append((start, end))
    start, end = max(0, held[0][0] - _AROUND), max(each[1] for each in held) + _AROUND
    quoted, marks = "", []
    for piece, is_match in _pieces(text[start:end], [(a - start, b - start) for a, b in held]):
        piece = re.sub(r"\s+", " ", piece)
        if is_match:
            marks.append((len(quoted), len(quoted) + len(piece)))
        elif not quoted:
            piece = "…" + re.sub(r"^\S* ", "", piece) if start else piece.lstrip()
        quoted += piece
    if end < len(text):
        last = marks[-1][1] if marks else 0
        quoted = quoted[:last] + re.sub(r" \S*$", "", quoted[last:]) + "…"
    return Passage(where, quoted.rstrip(), marks), len(held)


def _pieces(text: str, stretches: Sequence[Stretch]) -> Iterator[tuple[str, bool]]:
    done = 0
    for start, end in stretches:
        if start > done:
            yield text[done:start], False
        if end > max(start, done):
            yield text[max(start, done) : end], True
        done = max(done, end)
    if done < len(text):
        yield text[done:], False
