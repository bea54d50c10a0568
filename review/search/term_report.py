"""The term report: what each negotiated term hits, and what only it hits, by custodian."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from review.search import matching, scope, vocabulary
from review.search.index import integers
from review.search.paraphrase import caution, reading
from review.search.term_list import Term
from review.storage import timezone
from review.storage.matter import Matter
from sources.errors import InputError
from sources.writing import Cell

NO_CUSTODIAN = "(no custodian)"


@dataclass(frozen=True)
class Count:
    hits: int
    unique: int
    """The hits that no other term has."""


@dataclass(frozen=True)
class Line:
    line: int
    term: str
    reading: str
    caution: str | None
    hits: int
    unique: int
    custodians: dict[str, Count]


@dataclass(frozen=True)
class Report:
    """Counts are of distinct emails, each with its attachments."""

    terms: list[Line]
    searched: int
    hit: int
    """The emails that any term hits."""
    custodians: dict[str, int]
    """How many of each one's emails any term hits."""
    not_read_whole: int
    """These were searched, but a term may be in the part that was not read."""
    left_out: int
    """The emails that the scope's dates and custodians leave out. Its terms are not applied."""
    timezone: str

    @property
    def without_hits(self) -> list[Line]:
        return [each for each in self.terms if not each.hits]


def report(matter: Matter, terms: Sequence[Term]) -> Report:
    """The open sample's emails are counted by their words, which say nothing of their codes."""
    if not terms:
        raise InputError("There is no term in the list. Put one query on each line.")
    vocabulary.prepare(matter, (term.query for term in terms))
    scope.catch_up(matter)
    with matter.snapshot():
        searched = matching.holding(
            matter, "e.number NOT IN (SELECT email FROM outside WHERE rule != 'terms')"
        )
        packed, times = [], np.zeros(len(searched), np.int32)
        for term in terms:
            try:
                mask = matching.matches(matter, term.query.root) & searched
            except InputError as error:
                raise InputError(f"Line {term.line}: {error}") from None
            times += mask
            packed.append(np.packbits(mask))
        held = _holdings(matter, searched)
        unread = matching.holding(matter, "e.status != 'ok'") & searched
        left_out, zone = matter.count() - int(searched.sum()), timezone.of(matter).key
    lines = []
    firsts = {term.query.root: term.line for term in reversed(terms)}
    for term, bits in zip(terms, packed, strict=True):
        hits = np.unpackbits(bits, count=len(times)).astype(bool)
        unique = hits & (times == 1)
        query, cautions = term.query, [caution(term.query)]
        if (first := firsts[query.root]) != term.line:
            cautions.append(f"It repeats line {first}, so neither has a unique hit.")
        lines.append(
            Line(
                line=term.line,
                term=query.text,
                reading=reading(query),
                caution=" ".join(filter(None, cautions)) or None,
                hits=int(hits.sum()),
                unique=int(unique.sum()),
                custodians={
                    name: Count(int(hits[numbers].sum()), int(unique[numbers].sum()))
                    for name, numbers in held.items()
                },
            )
        )
    totals = {name: int(np.count_nonzero(times[numbers])) for name, numbers in held.items()}
    hit = int(np.count_nonzero(times))
    return Report(lines, int(searched.sum()), hit, totals, int(unread.sum()), left_out, zone)


def table(found: Report) -> Iterator[Sequence[Cell]]:
    """A row for each term, with two columns for each custodian."""
    by_custodian = (f"{name}: {count}" for name in found.custodians for count in ("hits", "unique"))
    yield ["term", "hits", "unique_hits", "read_as", *by_custodian]
    for each in found.terms:
        counts = (n for count in each.custodians.values() for n in (count.hits, count.unique))
        said = " ".join(filter(None, [each.reading, each.caution]))
        yield [each.term, each.hits, each.unique, said, *counts]


def _holdings(matter: Matter, searched: matching.Mask) -> dict[str, np.ndarray]:
    rows = matter.run(
        "SELECT custodian, group_concat(DISTINCT email) FROM copies WHERE custodian != '' "
        "GROUP BY custodian ORDER BY custodian"
    )
    held = {name: integers(listed) for name, listed in rows}
    if held:
        assigned = matching.mask_of(matter, np.concatenate(list(held.values())))
        held[NO_CUSTODIAN] = np.flatnonzero(~assigned)
    return {name: numbers for name, numbers in held.items() if searched[numbers].any()}
