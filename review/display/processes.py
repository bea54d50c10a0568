"""The isolated processes in which a server draws mail. One slow file holds up only one of them."""

import atexit
from collections.abc import Callable
from queue import Empty, LifoQueue
from typing import TypeVar

from sources.errors import UnreadableError
from sources.processes.isolated import IsolatedProcess

Result = TypeVar("Result")

SECONDS = 15
_CHILDREN = 3

# The one used last is used next, so the others start only if requests overlap.
_idle: LifoQueue[IsolatedProcess] = LifoQueue()
for _ in range(_CHILDREN):
    _idle.put(_child := IsolatedProcess())
    atexit.register(_child.stop)


def rendered(job: Callable[..., Result], *arguments: object) -> Result:
    """What a module's function returns in one of them. Raises UnreadableError."""
    try:
        process = _idle.get(timeout=SECONDS)
    except Empty:
        raise UnreadableError("the server is busy drawing other mail") from None
    try:
        return process.call(job, *arguments, seconds=SECONDS)
    finally:
        _idle.put(process)
