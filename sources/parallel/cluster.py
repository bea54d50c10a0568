"""`in_order` on a Dask cluster. Dask repeats the work of a lost worker; each outcome comes once."""

import asyncio
import logging
import math
import os
import pickle
import signal
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from sources.collection.folders import FoundFile, walk
from sources.errors import InputError, missing_extra
from sources.options import DEFAULTS
from sources.parallel.workers import AHEAD, Item, Outcome, attempt

try:
    import dask.config
    from dask.utils import parse_timedelta
    from distributed import Client, Future, KilledWorker, Security, rpc
except ImportError:
    raise InputError(f"--scheduler {missing_extra('dask')}.") from None

_TIMEOUT_SETTING = "distributed.comm.timeouts.connect"
_ITEMS_TO_A_TASK = 8
_ITEMS_TO_GROW = 32
"""After this many items, a task holds one more."""
_BYTES_TO_A_TASK = 1_000_000


@dataclass(frozen=True)
class _Pickles:
    """Dask may log a task's arguments. A model holds words from the mail, and a chunk may too."""

    pickles: list[bytes] = field(repr=False)


def on_cluster(
    function: Callable[[Item], Outcome], items: Iterable[Item], address: str, paths: Iterable[Path]
) -> Generator[Outcome, None, None]:
    """`map` on the workers of the scheduler at `address`, in order and in bounded memory.

    The workers must see the same files under `paths` as this process does.
    """
    checked = partial(_checked, _release(), _file_sizes(paths), function)
    with _connection(address) as client:
        cluster = _Cluster(client, checked)
        pending: deque[Future[Any]] = deque()
        for packed in _pickled(items):
            pending.append(cluster.submit(packed))
            while len(pending) > AHEAD * cluster.workers():
                yield from cluster.outcomes(pending.popleft())
        while pending:
            yield from cluster.outcomes(pending.popleft())


def _pickled(items: Iterable[object]) -> Iterator[_Pickles]:
    """Tasks start small, to spread a short run, and grow, since each costs the scheduler time."""
    pickles = []
    for number, item in enumerate(items):
        pickles.append(pickle.dumps(item))
        full = len(pickles) >= min(1 + number // _ITEMS_TO_GROW, _ITEMS_TO_A_TASK)
        if full or sum(map(len, pickles)) > _BYTES_TO_A_TASK:
            yield _Pickles(pickles)
            pickles = []
    if pickles:
        yield _Pickles(pickles)


class _Cluster:
    def __init__(self, client: Any, function: Callable[[Any], object]) -> None:
        self._client = client
        self._name = uuid.uuid4().hex
        self._numbers = count()
        self._workers, self._counted = 0, -math.inf
        # A task and not scattered data, which would be lost with the worker that holds it.
        self._function = self._submit(_open, _Pickles([pickle.dumps(function)]))

    def workers(self) -> int:
        """Counted once a second, since workers come and go."""
        if time.monotonic() - self._counted > 1:
            with _reporting_failures():
                self._workers = len(self._client.nthreads())
            self._counted = time.monotonic()
        return self._workers

    def submit(self, packed: _Pickles) -> Any:
        return self._submit(_work, packed, self._function)

    def outcomes(self, future: "Future[Any]") -> Iterator[Any]:
        had_workers = time.monotonic()
        while (attempts := _poll(future)) is None:
            if self.workers():
                had_workers = time.monotonic()
            elif time.monotonic() - had_workers > _timeout():
                raise InputError(f"The Dask scheduler has had no workers for {_timeout():g} s.")
        for outcome, error in attempts:
            if error:
                raise error
            yield outcome

    def _submit(self, task: Callable[..., object], *arguments: object) -> Any:
        number = next(self._numbers)
        key = f"mailsift{task.__name__}-{self._name}", number
        # Dask warns of a large task, and a model is one.
        with _reporting_failures(), warnings.catch_warnings(action="ignore", category=UserWarning):
            return self._client.submit(task, *arguments, key=key, priority=-number)


@contextmanager
def _connection(address: str) -> Iterator[Any]:
    # Each failure is reported below in one line; Dask's own log of it runs to pages.
    for name in ("distributed", "distributed.client", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    dask.config.update_defaults({_TIMEOUT_SETTING: "15s"})
    if not asyncio.run(_is_scheduler(address)):
        raise InputError(
            f"No Dask scheduler answers at {address}. An address reads tcp://HOST:8786, "
            "and tls:// needs certificates in Dask's configuration."
        )
    with _reporting_failures():
        client = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    with client:
        yield client


async def _is_scheduler(address: str) -> bool:
    """A client that is given another service's port, such as the dashboard's, waits for ever."""
    try:
        tls = Security().get_connection_args("client")  # type: ignore[no-untyped-call]
        peer = rpc(address, connection_args=tls)  # type: ignore[no-untyped-call]
        async with asyncio.timeout(_timeout()), peer:
            return bool((await peer.identity())["type"] == "Scheduler")
    except Exception:
        return False


def _timeout() -> float:
    return float(parse_timedelta(dask.config.get(_TIMEOUT_SETTING)))


def _poll(future: "Future[Any]") -> Any:
    with _reporting_failures():
        try:
            return future.result(timeout=1)
        except TimeoutError:
            return None


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Dask cannot cancel a call that its thread has not begun, and prints a traceback instead.

    So Ctrl-C takes effect when the call ends, which is within a second. A second one does at once.
    """
    held: list[int] = []

    def hold(number: int, _: object) -> None:
        if held:
            raise KeyboardInterrupt
        held.append(number)

    def release() -> None:
        if held:
            signal.raise_signal(held[0])

    with ExitStack() as stack:
        stack.callback(release)
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, hold))
        yield


@contextmanager
def _reporting_failures() -> Iterator[None]:
    try:
        with _interrupts_held():
            yield
    except KilledWorker:
        raise InputError(
            "Several Dask workers died on the same chunk, perhaps for lack of memory."
        ) from None
    except (CancelledError, OSError):
        raise InputError("The connection to the Dask scheduler was lost.") from None
    except Exception as error:
        raise InputError(
            f"The Dask cluster failed ({type(error).__name__}). "
            "Its scheduler and workers must run this version of Mailsift."
        ) from None


def _file_sizes(paths: Iterable[Path]) -> dict[str, int]:
    """The size of one file in each folder of mail, by which a worker checks that it sees the same.

    A worker that lacked the files would otherwise call the mail unreadable.
    """
    sizes = {}
    for path in {path if path.is_dir() else path.parent: path for path in paths}.values():
        files = (found for found in walk([path], DEFAULTS) if isinstance(found, FoundFile))
        if (file := next(files, None)) and file.size is not None:
            sizes[file.path] = file.size
    return sizes


def _checked(
    release: str, sizes: dict[str, int], function: Callable[[Item], Outcome], item: Item
) -> Outcome:
    if _release() != release:
        raise InputError(f"A Dask worker runs Mailsift {_release()}, not {release}.")
    for name, size in sizes.items():
        if not os.access(name, os.R_OK) or Path(name).stat().st_size != size:
            raise InputError(
                f"A Dask worker cannot read {name}, or has another file there. "
                "Every worker needs the same mail at the same path."
            )
    return function(item)


@cache
def _release() -> str:
    return version("mailsift")


def _open(packed: _Pickles) -> Any:
    return pickle.loads(packed.pickles[0])


def _work(packed: _Pickles, function: Callable[[Any], object]) -> object:
    """An error is returned and not raised, so that the cluster logs nothing of it."""
    return [attempt(function, pickle.loads(item)) for item in packed.pickles]
