"""Runs a job where it cannot stall other requests: in a thread or in a child process."""

import asyncio
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import anyio
import anyio.to_process

from service import problems
from service.capacity import CHILD_SECONDS, MAX_JOBS, THREAD_SIZE
from service.operations import memory
from service.scoring.uploads import Upload

Outcome = TypeVar("Outcome")


class Executor:
    def __init__(self) -> None:
        # Scoring holds the interpreter's lock, so more threads would only slow the event loop.
        self._thread = ThreadPoolExecutor(1, "scoring")
        # Two, so that one slow file does not hold up every upload.
        self._children = asyncio.Semaphore(2)
        self._jobs = 0

    async def run(self, size: int, job: Callable[[], Outcome]) -> Outcome:
        """Run a job whose cost follows `size`, the bytes of mail in it."""
        with self._counted():
            if size <= THREAD_SIZE:
                return await self._in_thread(job)
            async with self._children:
                return await _in_child(job)

    async def upload(self, read: Callable[[], Upload], use: Callable[[Upload], Outcome]) -> Outcome:
        """Read files in a child, where a parser's crash fails one request, then use the mail."""
        with self._counted():
            # Both steps hold the semaphore, or the unpacked text of small archives could pile up.
            async with self._children:
                upload = await _in_child(read)
                job = partial(use, upload)
                return await (
                    self._in_thread(job) if upload.size <= THREAD_SIZE else _in_child(job)
                )

    async def _in_thread(self, job: Callable[[], Outcome]) -> Outcome:
        return await asyncio.get_running_loop().run_in_executor(self._thread, job)

    @contextmanager
    def _counted(self) -> Iterator[None]:
        """Count a job while it waits or runs, and refuse it if there are too many."""
        if self._jobs >= MAX_JOBS:
            raise problems.busy()
        self._jobs += 1
        try:
            yield
        finally:
            self._jobs -= 1


async def _in_child(job: Callable[[], Outcome]) -> Outcome:
    try:
        with anyio.fail_after(CHILD_SECONDS):
            return await anyio.to_process.run_sync(_as_child, job, cancellable=True)
    except TimeoutError:
        cause = f"took over {CHILD_SECONDS:g} seconds"
    except anyio.BrokenWorkerProcess:
        cause = "crashed its reader or ran out of memory"
    problems.log.warning("A request %s.", cause)
    raise problems.Refusal(422, f"This mail {cause}. Try less of it at once.", "reading_failed")


def _as_child(job: Callable[[], Outcome]) -> Outcome:
    # A terminal or a service manager signals the whole group, but the job must outlast the
    # drain. The child ends when the server closes its pipe.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: None)
    try:
        return job()
    except problems.EXPECTED:
        raise
    except Exception as error:
        raise problems.ChildError(problems.trace(error)) from None
    finally:
        memory.give_back()
