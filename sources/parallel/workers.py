"""Works through a collection on every core, in order and in bounded memory.

Each worker has a pipe of its own. The standard library's pools share one, so they hang when a
worker is killed in mid-answer, and their workers outlive a killed parent.
"""

import gc
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, count, islice
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from sources import limits
from sources.errors import InputError
from sources.ocr import pool as ocr
from sources.processes.cores import cores

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

AHEAD = 4
"""How many outcomes for each worker may wait in memory behind a slow item."""


def in_order(
    function: Callable[[Item], Outcome], items: Iterable[Item], workers: int | None = None
) -> Generator[Outcome, None, None]:
    """`map` over `workers` processes, by default one a core. Closing it stops them at once.

    `function` is pickled to each worker once. A few items are done in this process.
    """
    fewest = 2 if workers else limits.FEW_CHUNKS
    workers = ocr.own().width = workers or cores()
    items = iter(items)
    first = list(islice(items, max(workers, fewest)))
    if workers == 1 or len(first) < fewest:
        yield from map(function, chain(first, items))
        return
    with ExitStack() as stack:
        pipes = [stack.enter_context(_worker()) for _ in first[:workers]]
        for pipe in pipes:
            with _reporting_death():
                pipe.send(function)
        yield from _distribute(chain(first, items), pipes)


def _distribute(items: Iterable[object], idle: list[Connection]) -> Iterator[Any]:
    """Give each item to an idle worker, and yield the outcomes in the order of the items."""
    room = AHEAD * len(idle)
    numbered = enumerate(items)
    busy: dict[Connection, int] = {}
    done: dict[int, tuple[Any, Exception | None]] = {}
    for turn in count():
        while True:
            ready: list[Any] = wait(busy, timeout=0 if turn in done or not busy else None)
            for pipe in ready:
                with _reporting_death():
                    done[busy.pop(pipe)] = pipe.recv()
                idle.append(pipe)
            for number, item in islice(numbered, min(len(idle), room - len(done) - len(busy))):
                busy[pipe := idle.pop()] = number
                with _reporting_death():
                    pipe.send(item)
            if turn in done:
                break
            if not busy:
                return
        outcome, error = done.pop(turn)
        if error:
            raise error
        yield outcome


@contextmanager
def _reporting_death() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise InputError(
            "A worker process died, perhaps for lack of memory. Try fewer --workers."
        ) from None


@contextmanager
def _worker() -> Iterator[Connection]:
    # Forking would copy the locks of the caller's threads, and its open database.
    context = multiprocessing.get_context("spawn")
    # A new Python would import from the working folder, where a .py file may have come by mail.
    os.environ["PYTHONSAFEPATH"] = "1"
    ours, theirs = context.Pipe()
    for_scans, scans = context.Pipe()
    process = context.Process(target=_work, args=(theirs, scans, gc.get_threshold()), daemon=True)
    ocr.serve(for_scans)
    with ours:
        with theirs, scans, ignoring_interrupts():
            process.start()
        try:
            yield ours
        finally:
            process.kill()
            process.join()


@contextmanager
def ignoring_interrupts() -> Iterator[None]:
    """Ctrl-C reaches every process but is the parent's to handle. A child inherits this."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            stack.callback(signal.signal, signal.SIGINT, handler)
        yield


def _work(pipe: Connection, scans: Connection, gc_thresholds: tuple[int, int, int]) -> None:
    gc.set_threshold(*gc_thresholds)
    # The other cores have workers of their own. NumPy reads this when it is first imported.
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with suppress(EOFError, ConnectionError), ocr.using(ocr.Remote(scans)):
        function = pipe.recv()
        while True:
            pipe.send(attempt(function, pipe.recv()))


def attempt(function: Callable[[Item], object], item: Item) -> tuple[object, Exception | None]:
    """The outcome or the error, in a form that can be sent to another process."""
    try:
        return function(item), None
    except Exception as error:
        error.add_note("".join(traceback.format_tb(error.__traceback__)))
        return None, error
