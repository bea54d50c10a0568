"""A search's hits: counted, sorted, and quoted a page at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from review.search import fields, highlighting, index, matching, paraphrase, selection, summaries
from review.search.query import Address, Days, Phrase, Query, Value, sought, walk
from review.search.selection import Selection
from review.storage import copies, likelihood, samples, store, timezone
from review.storage.matter import Matter
from sources.writing import Cell

PAGE = 50

Sort = Literal["match", "date", "newest", "likelihood"]

SORTS: dict[Sort, str] = {
    "match": "Best match",
    "date": "Oldest first",
    "newest": "Newest first",
    "likelihood": "Likeliest to be responsive",
}

_RANKED_PHRASES = 30
_NAMED = 10


@dataclass(frozen=True)
class Found:
    """All of a search's hits, in order."""

    numbers: list[int]
    reading: str
    cautions: list[str]
    undated: int
    outside_scope: int
    unscreened: int


@dataclass(frozen=True)
class Hit(summaries.Summary):
    passages: list[highlighting.Passage]


@dataclass(frozen=True)
class Hits:
    total: int
    emails: list[Hit]
    reading: str
    """How the query was read, in words."""
    cautions: list[str]
    undated: int
    """Emails that match but for having no date, which a date filter leaves out."""
    outside_scope: int
    """Emails that match but for being outside the scope."""
    sample_left_out: bool
    unscreened: int
    """Emails not yet compared with privileged mail, when marked mail is asked for."""


def find(matter: Matter, chosen: Selection, sort: Sort = "match") -> Found:
    """A control number or an original id finds that email, ahead of any other."""
    with selection.snapshot(matter, chosen) as unscreened:
        query, exact = selection.read(matter, chosen)
        everywhere = replace(chosen, outside=True)
        matched = matching.holding(matter, selection.where(matter, everywhere))
        allowed = matching.holding(matter, selection.scoped(chosen, exact))
        undated = 0
        if chosen.days or any(isinstance(node, Days) for node in _nodes(query)):
            dateless = f"e.sent IS NULL AND {selection.where(matter, chosen, undated=True)}"
            undated = int((matching.holding(matter, dateless) & ~matched).sum())
        numbers = np.flatnonzero(matched & allowed)
        keys = _sort_keys(matter, query, numbers, sort)
        order = np.lexsort((keys, ~np.isin(numbers, exact)))
        cautions = list(dict.fromkeys(_cautions(matter, query)))
        if not matched.any() and any(isinstance(node, Address) for node in _nodes(query)):
            cautions.append("An address must match whole. Write * for a part that you do not know.")
        if sort == "likelihood" and likelihood.load(matter) is None:
            cautions.append("The mail is not ranked yet, so it is in the order of control numbers.")
    reading = paraphrase.reading(query) if query else ""
    if exact and not (query and isinstance(query.root, Value)):
        reading = f"The email known as “{chosen.q.strip()}”. {reading and f'Also: {reading}'}"
    outside = int((matched & ~allowed).sum())
    return Found(numbers[order].tolist(), reading.strip(), cautions, undated, outside, unscreened)


def page_of(matter: Matter, chosen: Selection, found: Found, page: int = 1) -> Hits:
    with matter.snapshot():
        query, _ = selection.read(matter, chosen)
        emails = [
            Hit(
                **vars(summary),
                passages=_passages(matter, query, number) if query else [],
            )
            for number, summary in _summaries(matter, found.numbers[(page - 1) * PAGE :][:PAGE])
        ]
        return Hits(
            total=len(found.numbers),
            emails=emails,
            reading=found.reading,
            cautions=found.cautions,
            undated=found.undated,
            outside_scope=found.outside_scope,
            sample_left_out=samples.current(matter) is not None,
            unscreened=found.unscreened,
        )


def table(matter: Matter, found: Found) -> Iterator[Sequence[Cell]]:
    """A row for each hit. It holds no text of the body."""
    yield [
        *("control_number", "id", "custodians", "date", "from", "subject"),
        *("status", "responsive", "privileged"),
    ]
    zone = timezone.of(matter)
    for number, each in _summaries(matter, found.numbers):
        held = copies.of(matter, number)
        yield [
            *(each.control_number, held[0].id, "; ".join(copies.custodians(held))),
            each.date and timezone.stamp(each.date, zone),
            *(each.sender, each.subject, each.status, each.responsive, each.privileged),
        ]


def strengths(matter: Matter, text: str) -> NDArray[np.float64]:
    """By email number: 0 for no hit, and for a hit from a half to 1, by how well it matches."""
    chosen = Selection(text, outside=True)
    with matter.snapshot():
        numbers = np.flatnonzero(matching.holding(matter, selection.where(matter, chosen)))
        scores = np.maximum(
            0, -_sort_keys(matter, selection.read(matter, chosen)[0], numbers, "match")
        )
        found = np.zeros(matter.size() + 1)
    found[numbers] = (1 + scores / (scores.max(initial=0) or 1)) / 2
    return found


def custodians(matter: Matter) -> dict[str, int]:
    """Each custodian, with the number of distinct emails that they hold."""
    rows = matter.run("SELECT custodian, count(DISTINCT email) FROM copies GROUP BY custodian")
    return {name: count for name, count in rows if name}


def _passages(matter: Matter, query: Query, number: int) -> list[highlighting.Passage]:
    return highlighting.passages(
        query, store.email(matter, number), store.other_people(matter, number)
    )


def _summaries(matter: Matter, numbers: list[int]) -> Iterator[tuple[int, summaries.Summary]]:
    """A list may be older than the open sample, so the seal is applied once more."""
    sealed = set(matter.column(samples.SEALED))
    for number in numbers:
        if number not in sealed and (summary := summaries.of(matter, number)):
            yield number, summary


def _sort_keys(matter: Matter, query: Query | None, numbers: np.ndarray, sort: Sort) -> np.ndarray:
    """The hits go in ascending order of these. Mail with no date comes last either way."""
    keys = np.full(matter.size() + 1, np.inf)
    if sort == "likelihood":
        scores = likelihood.load(matter)
        return np.take(keys if scores is None else -scores, numbers)
    if sort != "match":
        key = f"{'-' * (sort == 'newest')}CAST(sent AS INTEGER)"
        rows, values = f"SELECT number, {key} AS key FROM emails WHERE sent IS NOT NULL", []
    elif ranked := _ranked(query):
        rows = (
            "SELECT rowid AS number, CAST(rank * 1e9 AS INTEGER) AS key FROM words "
            "WHERE words MATCH ? AND +rowid IN (SELECT value FROM json_each(?))"
        )
        values = [ranked, str(numbers.tolist())]
    else:
        return np.take(keys, numbers)
    listed = matter.value(
        f"SELECT group_concat(number || ',' || key) FROM ({rows} LIMIT -1)", values
    )
    pairs = index.integers(listed).reshape(-1, 2)
    keys[pairs[:, 0]] = pairs[:, 1]
    return np.take(keys, numbers)


def _ranked(query: Query | None) -> str:
    """The query's words, as far as the index can weigh them."""
    nodes = (node for part in (sought(query.root) if query else ()) for node in walk(part))
    phrases = (node for node in nodes if isinstance(node, Phrase) and node.field != "note")
    expressions = dict.fromkeys(filter(None, map(index.native, phrases)))
    return " OR ".join(list(expressions)[:_RANKED_PHRASES])


def _nodes(query: Query | None) -> Iterator[object]:
    return walk(query.root) if query else iter(())


def _cautions(matter: Matter, query: Query | None) -> Iterator[str]:
    if query and query.unbracketed_or is not None:
        yield "It mixes OR with AND or NOT. If you meant it another way, add brackets."
    if query:
        yield from paraphrase.lookalikes(query)
    for node in dict.fromkeys(_nodes(query)):
        if isinstance(node, Value) and node.field in ("custodian", "tag"):
            names = fields.names(matter, node)
            if not names:
                yield f"No email has the {node.field} “{node.text}”."
            elif len(names) > 1:
                more = f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
                yield f"{node.field}:{node.text} stands for {', '.join(names[:_NAMED])}{more}."
        elif isinstance(node, Days):
            yield f"Days are those of the matter's time zone, {timezone.of(matter).key}."
