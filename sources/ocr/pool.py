"""Reads pages on every core, and each page once.

One pool serves a command and all its worker processes. So a long scan in one worker uses the cores
that the others leave idle, and a picture that several of them meet is read once. Pictures and words
pass through pipes and stay in memory: none is written to disk.
"""

import atexit
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from queue import Empty, Queue
from typing import TYPE_CHECKING, Protocol

from sources import limits
from sources.errors import reason_for
from sources.ocr import jobs
from sources.ocr.jobs import Job, Reading
from sources.processes.cores import cores
from sources.processes.isolated import IsolatedProcess

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_REMEMBERED_PAGES = 50_000
_IDLE_SECONDS = 5
_PAGE_SECONDS = limits.DOCUMENT_SECONDS + limits.OCR_SECONDS + 5 * limits.OCR_RETRY_SECONDS


class Reader(Protocol):
    def read(self, wanted: Sequence[Job], wait: bool) -> list[Reading | None]:
        """Queue the pages that are new. Without `wait`, those not yet read give None."""


class Pool:
    def __init__(self) -> None:
        self.width = cores()
        """How many pages it reads at once."""
        self.queued = self.finished = 0
        self._lock = threading.Lock()
        self._readings: OrderedDict[Job, Future[Reading]] = OrderedDict()
        # A full queue makes its callers wait, which bounds the pictures held in memory.
        self._queue: Queue[tuple[Job, Future[Reading]]] = Queue(2 * self.width)
        self._processes: set[IsolatedProcess] = set()
        self._is_closed = False

    def read(self, wanted: Sequence[Job], wait: bool) -> list[Reading | None]:
        with self._lock:
            readings = [self._reading(job) for job in wanted]
        for job, (reading, is_new) in zip(wanted, readings, strict=True):
            if is_new:
                self._queue.put((job, reading))
                self._add_process()
        return [each.result() if wait or each.done() else None for each, _ in readings]

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            processes = list(self._processes)
        for process in processes:
            process.stop()

    def _reading(self, job: Job) -> tuple[Future[Reading], bool]:
        if job in self._readings:
            self._readings.move_to_end(job)
            return self._readings[job], False
        reading = self._readings[replace(job, data=b"")] = Future()
        if len(self._readings) > _REMEMBERED_PAGES:
            self._readings.popitem(last=False)
        if refusal := self._refusal(job):
            reading.set_result(refusal)
        self.queued += not refusal
        return reading, not refusal

    def _refusal(self, job: Job) -> Reading | None:
        """What to answer in place of reading this page, if a limit forbids that."""
        return None

    def _add_process(self) -> None:
        """Start one more process, with a thread to feed it, unless there are enough."""
        with self._lock:
            if len(self._processes) < self.width:
                self._processes.add(process := IsolatedProcess())
                threading.Thread(target=self._work, args=(process,), daemon=True).start()

    def _work(self, process: IsolatedProcess) -> None:
        while not self._is_closed:
            try:
                job, reading = self._queue.get(timeout=_IDLE_SECONDS)
            except Empty:
                with self._lock:
                    if self._queue.empty():
                        self._processes.remove(process)
                        break
                continue
            try:
                found = self._run(process, job)
            except Exception as error:
                found = Reading("", None if job.is_decoration else reason_for(error))
            with self._lock:
                self.finished += 1
            reading.set_result(found)
        process.stop()

    def _run(self, process: IsolatedProcess, job: Job) -> Reading:
        return process.call(jobs.read, job, seconds=_PAGE_SECONDS)


class LimitedPool(Pool):
    """For an upload, whose sender is waiting. What passes a limit is marked and not read."""

    def __init__(self, pages: int, seconds: int) -> None:
        super().__init__()
        self._pages = self._pages_left = pages
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds

    def _refusal(self, job: Job) -> Reading | None:
        self._pages_left -= not job.is_decoration
        if self._pages_left < 0 and not job.is_decoration:
            return Reading("", f"past the limit of {self._pages:,} pages of OCR for an upload")
        return None

    def _run(self, process: IsolatedProcess, job: Job) -> Reading:
        if (left := int(self._deadline - time.monotonic())) > 0:
            try:
                return process.call(jobs.read, job, seconds=min(left + 1, _PAGE_SECONDS))
            except Exception:
                if time.monotonic() < self._deadline:
                    raise
        late = f"past the limit of {self._seconds:,} seconds of OCR for an upload"
        return Reading("", None if job.is_decoration else late)


class Remote:
    """The pool of the process at the other end of a pipe, which runs `serve`."""

    def __init__(self, pipe: "Connection") -> None:
        self._pipe = pipe

    def read(self, wanted: Sequence[Job], wait: bool) -> list[Reading | None]:
        self._pipe.send((wanted, wait))
        readings: list[Reading | None] = self._pipe.recv()
        return readings


def serve(pipe: "Connection") -> None:
    """Answer a worker's `Remote` from now until the worker ends."""
    reader = current()

    def answer() -> None:
        with pipe, suppress(EOFError, OSError):
            while True:
                pipe.send(reader.read(*pipe.recv()))

    threading.Thread(target=answer, daemon=True).start()


_chosen: ContextVar[Reader | None] = ContextVar("OCR pool", default=None)


@cache
def own() -> Pool:
    """This process's pool."""
    atexit.register((pool := Pool()).close)
    return pool


def current() -> Reader:
    return _chosen.get() or own()


@contextmanager
def using(reader: Reader) -> Iterator[None]:
    token = _chosen.set(reader)
    try:
        yield
    finally:
        _chosen.reset(token)


@contextmanager
def limited(pages: int, seconds: int) -> Iterator[None]:
    """Mail read in this block shares a `LimitedPool`, which forgets it afterwards."""
    pool = LimitedPool(pages, seconds)
    try:
        with using(pool):
            yield
    finally:
        pool.close()
