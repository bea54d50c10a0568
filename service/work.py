"""Runs a job where it cannot stall other requests: in a thread or in a child process."""

import asyncio
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar, TypeVarTuple

import anyio
import anyio.to_process
from starlette.exceptions import HTTPException

from service import problems
from service.capacity import CHILD_SECONDS, MAX_JOBS, THREAD_SIZE

Outcome = TypeVar("Outcome")
Arguments = TypeVarTuple("Arguments")


class Work:
    def __init__(self) -> None:
        # Scoring holds the interpreter's lock, so more threads would only slow the event loop.
        self._thread = ThreadPoolExecutor(1, "scoring")
        # Two, so that one slow file does not hold up every upload.
        self._children = asyncio.Semaphore(2)
        self._jobs = 0

    async def run(
        self, size: int, job: Callable[[*Arguments], Outcome], *arguments: *Arguments
    ) -> Outcome:
        """Run a job whose cost follows `size`, the bytes of mail in it."""
        if size > THREAD_SIZE:
            return await self.apart(job, *arguments)
        with self._place():
            return await asyncio.get_running_loop().run_in_executor(self._thread, job, *arguments)

    async def apart(self, job: Callable[[*Arguments], Outcome], *arguments: *Arguments) -> Outcome:
        """Run a job alone in a child process, which may crash or be killed at no other's cost."""
        with self._place():
            async with self._children:
                try:
                    with anyio.fail_after(CHILD_SECONDS):
                        return await anyio.to_process.run_sync(
                            _as_child, job, arguments, cancellable=True
                        )
                except TimeoutError:
                    cause = f"took over {CHILD_SECONDS:g} seconds"
                except anyio.BrokenWorkerProcess:
                    cause = "crashed its reader or ran out of memory"
        problems.log.warning("A request %s.", cause)
        raise HTTPException(422, f"This mail {cause}. Split it, or use `mailsift score`.")

    @contextmanager
    def _place(self) -> Iterator[None]:
        if self._jobs >= MAX_JOBS:
            raise problems.busy()
        self._jobs += 1
        try:
            yield
        finally:
            self._jobs -= 1


def _as_child(job: Callable[[*Arguments], Outcome], arguments: tuple[*Arguments]) -> Outcome:
    # A terminal or a service manager signals the whole group, but the job must outlast the
    # drain. The child ends when the server closes its pipe.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: None)
    try:
        return job(*arguments)
    except problems.EXPECTED:
        raise
    except Exception as error:
        raise problems.ChildError(problems.trace(error)) from None
