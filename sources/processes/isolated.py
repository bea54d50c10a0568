"""Runs the PDF, RTF, HTML, spreadsheet and PST libraries in a child with capped time and memory.

They work on hostile files. A crash, a hang or a huge allocation then costs one attachment or
message and not the run. multiprocessing cannot do this: the workers that call it are daemons,
which may have no children.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from sources import limits
from sources.errors import UnreadableError, reason_for

Result = TypeVar("Result")


class IsolatedProcess:
    """One such process. It starts at the first call, and again after a call that killed it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def call(
        self, job: Callable[..., Result], *arguments: object, seconds: int | None = None
    ) -> Result:
        """What a module's function returns when the child calls it. Raises UnreadableError."""
        seconds = seconds or limits.DOCUMENT_SECONDS
        with self._lock:
            child = self._process = self._process or _start()
            assert child.stdin and child.stdout
            timer = threading.Timer(seconds, child.kill)
            timer.daemon = True
            timer.start()
            try:
                pickle.dump((job, arguments), child.stdin)
                child.stdin.flush()
                reply: tuple[str | None, Result] = pickle.load(child.stdout)
            except (EOFError, OSError, pickle.UnpicklingError):
                self.stop()
                raise UnreadableError(
                    f"damaged, or past the limits of {seconds} seconds and "
                    f"{limits.DOCUMENT_MEMORY // limits.MB:,} MB of memory"
                ) from None
            except BaseException:
                self.stop()
                raise
            finally:
                timer.cancel()
        reason, result = reply
        if reason:
            raise UnreadableError(reason)
        return result

    def stop(self) -> None:
        child, self._process = self._process, None
        if child:
            child.kill()
            with suppress(OSError), child:
                pass


# They are kept by process id, so that a forked worker never talks to its parent's child.
_shared: dict[int, IsolatedProcess] = {}


def isolated(job: Callable[..., Result], *arguments: object, seconds: int | None = None) -> Result:
    """`IsolatedProcess.call`, with the one child that all of this process's readers share."""
    return _shared.setdefault(os.getpid(), IsolatedProcess()).call(job, *arguments, seconds=seconds)


def serve() -> None:
    """The child's side: answer calls until the parent ends."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (limits.DOCUMENT_MEMORY, limits.DOCUMENT_MEMORY))
    while True:
        sys.stdout.buffer.write(_answer(*pickle.load(sys.stdin.buffer)))
        sys.stdout.buffer.flush()


def _answer(job: Callable[..., object], arguments: tuple[object, ...]) -> bytes:
    try:
        return pickle.dumps((None, job(*arguments)))
    except Exception as error:
        return pickle.dumps((reason_for(error), None))


def _start() -> subprocess.Popen[bytes]:
    # -P keeps the working folder, which may be full of mail, off the import path.
    code = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import serve; serve()"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", code, str(Path(__file__).parents[2])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # NumPy would start a thread a core, each with memory of its own.
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )


@atexit.register
def _stop() -> None:
    if child := _shared.pop(os.getpid(), None):
        child.stop()
