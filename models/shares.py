"""Scores one share of a collection: the same function in this process, a worker or a cluster."""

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
Verdicts = Iterable[tuple[Email, Result]]

_BATCH_CHARACTERS = 4_000_000
"""A share is small on disk, but its attachments may unpack to far more."""


@dataclass(frozen=True)
class ScoredShare(Generic[Rendered]):
    rendered: Rendered
    flagged: int
    tally: Tally


def score_share(
    model: Model,
    limits: Limits,
    explain: bool,
    render: Callable[[Verdicts], Rendered],
    share: Chunk,
) -> ScoredShare[Rendered]:
    """Results are rendered here too, so that the process which gathers them has little to do."""
    tally, flagged = Tally(), 0

    def verdicts() -> Verdicts:
        nonlocal flagged
        for batch in _batches(read_chunk(share, tally)):
            results = model.score(batch, limits, explain)
            flagged += sum(result["flagged"] for result in results)
            yield from zip(batch, results, strict=True)

    rendered = render(verdicts())
    return ScoredShare(rendered, flagged, tally)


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
