"""Keeps every core rendering, and gives the results back in order with little held in memory."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Self, TypeVar

from review.production.rendering.renderer import Renderer
from sources.errors import UnreadableError

Item = TypeVar("Item")
Result = TypeVar("Result")


class RendererPool:
    """A thread and a renderer for each worker. Their processes end whenever this one does."""

    def __init__(self, scratch: Path, workers: int) -> None:
        self._scratch = scratch
        self._workers = workers
        self._pool = ThreadPoolExecutor(workers)
        self._local = threading.local()
        self._renderers: list[Renderer] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for renderer in self._renderers:
            renderer.close()
        self._pool.shutdown(cancel_futures=True)
        # A job that was still running may have started its renderer's process again.
        for renderer in self._renderers:
            renderer.close()

    def map(
        self, job: Callable[[Renderer, list[Item]], list[Result]], batches: Iterable[list[Item]]
    ) -> Iterator[Result]:
        """The results of every batch, in order. Only a few batches are taken ahead."""
        waiting: deque[Future[list[Result]]] = deque()
        try:
            for batch in batches:
                waiting.append(self._pool.submit(self._run, job, batch))
                if len(waiting) > self._workers:
                    yield from waiting.popleft().result()
            while waiting:
                yield from waiting.popleft().result()
        except UnreadableError:
            # The caller may start afresh, and nothing must then still be writing.
            wait(waiting)
            raise

    def _run(self, job: Callable[[Renderer, Item], Result], item: Item) -> Result:
        if not hasattr(self._local, "renderer"):
            self._local.renderer = Renderer(self._scratch / str(threading.get_ident()))
            self._renderers.append(self._local.renderer)
        return job(self._local.renderer, item)


def batches(items: Iterable[Item], size: Callable[[Item], float]) -> Iterator[list[Item]]:
    """Each batch is closed once the sizes of its items add up to 1."""
    batch, total = [], 0.0
    for item in items:
        batch.append(item)
        if (total := total + size(item)) >= 1:
            yield batch
            batch, total = [], 0.0
    if batch:
        yield batch
