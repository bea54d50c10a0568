"""Renders, numbers, writes and checks one volume in a draft folder."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from review.production.rendering.pool import RendererPool, batches
from review.production.rendering.renderer import Renderer
from review.production.rendering.typesetting import code
from review.production.volumes import checking
from review.production.volumes.checking import Entry, Expected, Secrecy
from review.production.volumes.documents import Maker, date_of
from review.production.volumes.family import Document, Family, Range
from review.production.volumes.formats import Format
from review.production.volumes.preview import Problem, Tally
from review.production.volumes.protocol import Protocol
from review.production.volumes.records import Produced
from review.production.volumes.writing import Layout, Placed, UndrawableError, Written
from review.redaction.detection import Detector
from review.storage.control_numbers import control_number
from sources import limits

_FAMILIES_A_BATCH, _BYTES_A_BATCH, _PAGES_A_BATCH = 100, 16 * limits.MB, 50
_CODES_SHOWN = 5

Order = tuple[Produced, Family]
Numbered = tuple[Produced, Family, list[Document]]


@dataclass
class Build:
    pool: RendererPool
    protocol: Protocol
    detector: Detector
    tally: Tally
    number: int
    """The next Bates number."""
    progress: Callable[[int], None]
    families: list[Produced] = field(default_factory=list)
    expected: list[Expected] = field(default_factory=list)
    sighted: dict[int, set[tuple[int, int]]] = field(default_factory=dict)
    """The families that were left out, since their pages or files show redacted words."""

    def count(self, orders: Iterable[Order]) -> None:
        """Render and number, but write nothing."""
        for _ in self._numbered(orders):
            self.progress(1)

    def write(self, load: Callable[[], Iterable[Order]], folder: Path) -> None:
        """An attachment that cannot be drawn has its numbers by then, so the volume starts over."""
        first, undrawable = self.number, dict[int, dict[int, str]]()
        while True:
            layout = Layout(folder, folder.name)
            orders = ((o, replace(f, undrawable=undrawable.get(f.number, {}))) for o, f in load())
            try:
                layout.write_load_files(self.protocol.columns, self._written(orders, layout))
                return self._check(folder)
            except UndrawableError as error:
                if not error.position or error.position in undrawable.get(error.email, ()):
                    raise
                undrawable.setdefault(error.email, {})[error.position] = str(error)
            shutil.rmtree(folder)
            self.progress(-self.tally.emails)
            self.number, self.tally = first, Tally(self.tally.name)
            self.families, self.expected = [], []

    def _check(self, folder: Path) -> None:
        def check(renderer: Renderer, batch: list[Entry]) -> None:
            checking.check(renderer.child, folder, batch, self.detector)

        entries = checking.entries(folder, self.protocol.columns, self.expected)
        for _ in self.pool.map(check, batches(entries, lambda each: each.expected.pages / 200)):
            self.progress(0)

    def _numbered(self, orders: Iterable[Order]) -> Iterator[Numbered]:
        def size(order: Order) -> float:
            return 1 / _FAMILIES_A_BATCH + order[1].size / _BYTES_A_BATCH

        for made in self.pool.map(partial(_made, detector=self.detector), batches(orders, size)):
            for (order, family), documents, sighted in made:
                if sighted:
                    self.sighted[family.number] = sighted
                    self.progress(1)
                    continue
                order = replace(order, ranges=order.ranges or tuple(map(self._range, documents)))
                self.families.append(order)
                self.tally.add(documents, order.ranges)
                self.tally.problems += _problems(family, documents)
                yield order, family, documents

    def _range(self, document: Document) -> Range:
        first, self.number = self.number, self.number + document.pages.count
        return self.protocol.range(first, self.number - 1)

    def _written(self, orders: Iterable[Order], layout: Layout) -> Iterator[Written]:
        Job = tuple[Family, list[Placed]]

        def write(renderer: Renderer, batch: list[Job]) -> list[tuple[Job, list[Written]]]:
            return [(job, layout.write(renderer.child, *job)) for job in batch]

        def size(job: Job) -> float:
            return sum(len(each.stamps) for each in job[1]) / _PAGES_A_BATCH

        jobs = (
            (family, list(map(partial(layout.placed, family), documents, order.ranges)))
            for order, family, documents in self._numbered(orders)
        )
        for batch in self.pool.map(write, batches(jobs, size)):
            for (family, members), written in batch:
                secrecy = _secrecy(family) if self.detector else _OPEN
                for placed, each in zip(members, written, strict=True):
                    count = len(placed.stamps)
                    self.expected.append(
                        Expected(family.number, placed.range, count, each.digest, secrecy)
                    )
                    yield each
                self.progress(1)


_OPEN = Secrecy()


def _secrecy(family: Family) -> Secrecy:
    stamps = family.legend, date_of(family), family.details.timezone
    return Secrecy(family.redacted, family.left, stamps)


def _made(
    renderer: Renderer, batch: list[Order], detector: Detector
) -> list[tuple[Order, list[Document], set[tuple[int, int]]]]:
    renderer.expect(
        attachment
        for _, family in batch
        if family.redacted or family.details.format is not Format.NATIVE
        for attachment, digest in zip(family.email.attachments, family.digests, strict=True)
        if not (family.withdrawn or family.redacted.withheld(digest) or digest in family.renditions)
    )
    makers = [(order, Maker(order[1], renderer, detector)) for order in batch]
    return [(order, maker.documents(), maker.sighted) for order, maker in makers]


def _problems(family: Family, documents: list[Document]) -> Iterator[Problem]:
    for position, document in enumerate(documents):
        problem = partial(Problem, control_number(family.number), position, document.treatment)
        if document.problem:
            yield problem(document.problem)
        if undrawn := sorted(set(document.pages.undrawn)):
            codes = ", ".join(map(code, undrawn[:_CODES_SHOWN])) + " and more" * (
                len(undrawn) > _CODES_SHOWN
            )
            yield problem(
                "no installed font draws some of its text, which is printed as codes", codes
            )
