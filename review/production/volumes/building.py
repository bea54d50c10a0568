"""Renders, numbers, writes and checks one volume in its staging folder."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from review.production.rendering.pool import RendererPool, batches
from review.production.rendering.renderer import Renderer
from review.production.rendering.typesetting import code
from review.production.volumes import checking
from review.production.volumes.bates import Range
from review.production.volumes.checking import Entry, Expected, Secrets
from review.production.volumes.documents import DocumentMaker
from review.production.volumes.family import Document, Family
from review.production.volumes.formats import Format
from review.production.volumes.preview import Problem, Tally
from review.production.volumes.protocol import Protocol
from review.production.volumes.records import Produced
from review.production.volumes.writing import Layout, PlacedFamily, UndrawableError, Written
from review.redaction.detection import Detector
from review.redaction.propagation import FileHit
from review.storage.control_numbers import control_number
from sources import limits

# Work goes to the renderers in batches of about this much.
_FAMILIES_RENDERED, _BYTES_RENDERED = 100, 16 * limits.MB
_PAGES_STAMPED, _PAGES_CHECKED = 50, 200
_CODES_SHOWN = 5


@dataclass(frozen=True)
class _Rendered:
    family: Family
    documents: list[Document]
    hits: set[FileHit]


@dataclass
class Build:
    """One volume or clawback while it is being made."""

    pool: RendererPool
    protocol: Protocol
    detector: Detector
    tally: Tally
    next_number: int
    progress: Callable[[int], None]
    """It is told how many more families are done."""
    families: list[Produced] = field(default_factory=list)
    expected: list[Expected] = field(default_factory=list)
    hits: dict[int, set[FileHit]] = field(default_factory=dict)
    """The families that were left out, since their pages or files show redacted words."""

    def count(self, families: Iterable[Family]) -> None:
        """Render and number, but write nothing."""
        for _ in self._numbered(families):
            self.progress(1)

    def write(self, load: Callable[[], Iterable[Family]], folder: Path) -> None:
        """Write the volume and read it back.

        An attachment that fails when it is stamped has its numbers by then, and its slip sheet
        needs fewer. So the volume starts over.
        """
        first, undrawable = self.next_number, dict[int, dict[int, str]]()
        while True:
            layout = Layout(folder)
            families = (replace(f, undrawable=undrawable.get(f.number, {})) for f in load())
            try:
                layout.write_load_files(self.protocol.columns, self._written(families, layout))
                return self._check(folder)
            except UndrawableError as error:
                if not error.position or error.position in undrawable.get(error.email, ()):
                    raise
                undrawable.setdefault(error.email, {})[error.position] = str(error)
            shutil.rmtree(folder)
            self.progress(-self.tally.emails)
            self.next_number, self.tally = first, Tally(self.tally.name)
            self.families, self.expected = [], []

    def _numbered(self, families: Iterable[Family]) -> Iterator[_Rendered]:
        def size(family: Family) -> float:
            return 1 / _FAMILIES_RENDERED + family.size / _BYTES_RENDERED

        render = partial(_rendered, detector=self.detector)
        for each in self.pool.map(render, batches(families, size)):
            family, documents = each.family, each.documents
            if each.hits:
                self.hits[family.number] = each.hits
                self.progress(1)
                continue
            record = replace(
                family.record,
                ranges=family.record.ranges or tuple(map(self._next_range, documents)),
                treatments=tuple(document.treatment for document in documents),
            )
            self.families.append(record)
            self.tally.add(documents, record.ranges)
            self.tally.problems += _problems(family, documents)
            yield replace(each, family=replace(family, record=record))

    def _next_range(self, document: Document) -> Range:
        first, self.next_number = self.next_number, self.next_number + document.pages.count
        return self.protocol.range(first, self.next_number - 1)

    def _written(self, families: Iterable[Family], layout: Layout) -> Iterator[Written]:
        def write(
            renderer: Renderer, batch: list[PlacedFamily]
        ) -> list[tuple[Family, list[Written]]]:
            return [(each.family, layout.write(renderer.process, each)) for each in batch]

        placed = (layout.place(each.family, each.documents) for each in self._numbered(families))
        for family, documents in self.pool.map(
            write, batches(placed, lambda each: each.pages / _PAGES_STAMPED)
        ):
            secrets = Secrets.of(family) if self.detector else None
            for numbers, each in zip(family.record.ranges, documents, strict=True):
                self.expected.append(
                    Expected(family.number, numbers, each.pages, each.digest, secrets)
                )
                yield each
            self.progress(1)

    def _check(self, folder: Path) -> None:
        def check(renderer: Renderer, batch: list[Entry]) -> list[Entry]:
            checking.check(renderer.process, folder, batch, self.detector)
            return batch

        def size(entry: Entry) -> float:
            return entry.expected.pages / _PAGES_CHECKED

        entries = checking.entries(folder, self.protocol.columns, self.expected)
        for _ in self.pool.map(check, batches(entries, size)):
            self.progress(0)


def _rendered(renderer: Renderer, batch: list[Family], detector: Detector) -> list[_Rendered]:
    renderer.convert_ahead(
        attachment
        for family in batch
        if not family.record.state.withdrawn
        and (family.redactions or family.record.details.format is not Format.NATIVE)
        for attachment, digest in zip(family.email.attachments, family.digests, strict=True)
        if not (family.redactions.withheld(digest) or digest in family.renditions)
    )
    rendered = []
    for family in batch:
        maker = DocumentMaker(family, renderer)
        documents = maker.documents()
        rendered.append(_Rendered(family, documents, maker.hits(documents, detector)))
    return rendered


def _problems(family: Family, documents: list[Document]) -> Iterator[Problem]:
    for position, document in enumerate(documents):
        problem = partial(Problem, control_number(family.number), position, document.treatment)
        if document.problem:
            yield problem(document.problem)
        if undrawn := sorted(set(document.pages.undrawn)):
            codes = ", ".join(map(code, undrawn[:_CODES_SHOWN]))
            more = " and more" if len(undrawn) > _CODES_SHOWN else ""
            cause = "no installed font draws some of its text, which is printed as codes"
            yield problem(cause, codes + more)
