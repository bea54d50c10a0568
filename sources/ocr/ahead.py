"""Keeps every core busy with OCR while mail is read in order, one email at a time.

Each task is first read without waiting for OCR, which only queues its pages. A task that met no
unread page is done. Any other is read again a little later, when its pages have been recognised.
Parsing twice costs little beside OCR, and no parser needs to know of it.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Generic, TypeVar

from sources import limits
from sources.ocr.jobs import Job, Reading
from sources.processes.cores import cores

Item = TypeVar("Item")
Read = Callable[[], Iterable[Item]]

_BYTES_A_CORE = 8 * limits.MB
_TASKS_A_CORE = 3
_END: Any = object()


@dataclass(slots=True)
class _Trial:
    """The first reading of a task."""

    is_incomplete: bool = False
    """It met a page that OCR had not yet read."""


@dataclass(frozen=True, slots=True)
class _Held(Generic[Item]):
    """A task that waits for its pages, or for its turn behind one that does."""

    size: int
    has_scans: bool
    read: Read[Item]


_trial: ContextVar[_Trial | None] = ContextVar("first reading", default=None)


def readings(wanted: Sequence[Job]) -> list[Reading]:
    """What OCR makes of these pages. A first reading does not wait, and may get blank ones."""
    # Most mail has no picture, and the command starts sooner without this.
    from sources.ocr import pool

    trial = _trial.get()
    found = pool.current().read(wanted, wait=trial is None)
    if trial and None in found:
        trial.is_incomplete = True
    return [each or Reading() for each in found]


def read_ahead(tasks: Iterable[tuple[int, Read[Item]]]) -> Iterator[Item]:
    """The items of all the tasks, in order. Each task is its size and a function that reads it."""
    if _trial.get():
        for _, read in tasks:
            yield from read()
        return
    held: deque[_Held[Item]] = deque()
    size = scans = 0
    most_size, most_scans = cores() * _BYTES_A_CORE, cores() * _TASKS_A_CORE
    for task in _until_fault(tasks):
        if later := (yield from _first_reading(*task, is_next=not held)):
            held.append(later)
            size, scans = size + later.size, scans + later.has_scans
        while held and (not held[0].has_scans or size > most_size or scans > most_scans):
            first = held.popleft()
            size, scans = size - first.size, scans - first.has_scans
            yield from first.read()
    for each in held:
        yield from each.read()


def _first_reading(
    size: int, read: Read[Item], is_next: bool
) -> Generator[Item, None, _Held[Item] | None]:
    """Give the items whose turn it is, and return the means to get the others."""
    trial, context = _Trial(), copy_context()
    context.run(_trial.set, trial)
    kept, given = [], 0
    try:
        items = iter(context.run(read))
        while (item := context.run(next, items, _END)) is not _END:
            if is_next and not trial.is_incomplete:
                given += 1
                yield item
            elif not trial.is_incomplete:
                kept.append(item)
    except Exception:
        if is_next and not trial.is_incomplete:
            raise
        # The fault will come again in its turn.
        trial.is_incomplete = True
    if trial.is_incomplete:
        return _Held(size, True, lambda: islice(read(), given, None))
    return _Held(size, False, partial(iter, kept)) if kept else None


def _until_fault(tasks: Iterable[tuple[int, Read[Item]]]) -> Iterator[tuple[int, Read[Item]]]:
    """A fault in listing the tasks becomes the last of them, so the mail before it comes first."""
    try:
        yield from tasks
    except Exception as error:
        yield 0, partial(_raise, error)


def _raise(error: Exception) -> Iterable[Any]:
    raise error
