"""Scores one chunk of a collection: the same function in this process, a worker or a cluster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from models.model import Limits, Model
from models.result import Result
from models.vocabulary import BATCH
from sources.reader import Chunk, read_chunk
from sources.record import Email
from sources.tally import Tally

Rendered = TypeVar("Rendered")
ScoredEmails = Iterable[tuple[Email, Result]]

_BATCH_CHARACTERS = 4_000_000
"""A chunk is small on disk, but its attachments may unpack to far more."""


@dataclass(frozen=True)
class ScoredChunk(Generic[Rendered]):
    rendered: Rendered
    flagged: int
    tally: Tally


def score_chunk(
    model: Model,
    limits: Limits,
    explain: bool,
    render: Callable[[ScoredEmails], Rendered],
    chunk: Chunk,
) -> ScoredChunk[Rendered]:
    """Results are rendered here too, so that the process which gathers them has little to do."""
    tally, flagged = Tally(), 0

    def scored() -> ScoredEmails:
        nonlocal flagged
        for batch in _batches(read_chunk(chunk, tally)):
            results = model.score(batch, limits, explain)
            flagged += sum(result["flagged"] for result in results)
            yield from zip(batch, results, strict=True)

    rendered = render(scored())
    return ScoredChunk(rendered, flagged, tally)


def _batches(emails: Iterable[Email]) -> Iterator[list[Email]]:
    batch, size = [], 0
    for email in emails:
        batch.append(email)
        size += len(email.content)
        if len(batch) == BATCH or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
