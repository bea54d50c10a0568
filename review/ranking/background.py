"""Runs the ranker in a process of its own, where a refit cannot hold up a request."""

import os
import sqlite3
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from review.storage import log
from review.storage.matter import Matter, open_matter
from sources.errors import InputError

_POLL_SECONDS = 0.05
_RETRY_SECONDS = 5
_SCREEN_SECONDS = 1
_SCREENED_AHEAD, _SCREENED_AT_ONCE = 40, 4
_IDLE_SECONDS = 0.5
_ENCODER_RETRY_SECONDS = 60
_RANKER_NICENESS, _ENCODER_NICENESS = 5, 10


@contextmanager
def ranking(path: Path) -> Iterator[None]:
    """Keep the matter ranked, starting the ranker again should it die."""
    stopping = threading.Event()
    keeper = threading.Thread(target=_keep_running, args=(path.resolve(), stopping), daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()


def _keep_running(path: Path, stopping: threading.Event) -> None:
    command = [sys.executable, "-P", "-m", __name__, str(path)]
    environment = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ}
    while not stopping.is_set():
        # A process group of its own spares it the Ctrl-C that is meant for the server. A session
        # would too, but Linux shares the cores equally among sessions, whatever their niceness.
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, env=environment, process_group=0
        ) as process:
            while process.poll() is None and not stopping.wait(_RETRY_SECONDS):
                pass
            process.kill()


def _rank(path: Path) -> None:
    # Of several servers on one matter, one ranks. The lock ends whenever its process does.
    lock = sqlite3.connect(f"{path}-lock", timeout=1, isolation_level=None)
    while not lock.in_transaction:
        with suppress(sqlite3.OperationalError):
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        time.sleep(_POLL_SECONDS)
    # These load here so that they do not slow the server's start, since it imports this module.
    from review.ranking.encoding import Encoding
    from review.ranking.ranker import QueueRanker
    from review.search.upkeep import Upkeep

    for screen in (_screen, _screen_ahead):
        threading.Thread(target=screen, args=(path,), daemon=True).start()
    encoding = Encoding(_say)
    threading.Thread(target=_encode, args=(path, encoding.step), daemon=True).start()
    with open_matter(path) as matter:
        ranker, upkeep = QueueRanker(matter, encoding), Upkeep(matter)
        while True:
            upkeep.catch_up()
            ranker.refit()
            time.sleep(_POLL_SECONDS)


def _encode(path: Path, step: Callable[[Matter], bool]) -> None:
    # Only Linux can lower the priority of one thread, which keeps the ranker ahead of it.
    if sys.platform == "linux":
        os.nice(_ENCODER_NICENESS)
    while True:
        try:
            with open_matter(path) as matter:
                while True:
                    if not step(matter):
                        time.sleep(_IDLE_SECONDS)
        except Exception as error:
            cause = error if isinstance(error, InputError) else f"({type(error).__name__})"
            _say(f"Encoding has stopped, and will be tried again in a minute. {cause}")
            time.sleep(_ENCODER_RETRY_SECONDS)


def _say(notice: str) -> None:
    sys.stderr.write(f"mailsift: {notice}\n")


def _screen(path: Path) -> None:
    """Whoever needs the privilege marks catches up themselves. This spares them the wait."""
    from review.privilege import screening

    seen = None
    # Whatever stops it will stop that request too, and be reported there.
    with suppress(Exception), open_matter(path) as matter:
        while True:
            if seen != (seen := log.last(matter)):
                screening.catch_up(matter)
            time.sleep(_SCREEN_SECONDS)


def _screen_ahead(path: Path) -> None:
    """Keep ahead of the reviewers between two fits, saving a few emails at a time."""
    from review.privilege import screening

    seen = None
    with suppress(Exception), open_matter(path) as matter:
        while True:
            if seen != (seen := log.last(matter)):
                upcoming = matter.column(
                    "SELECT email FROM ranking CROSS JOIN emails ON number = email "
                    "WHERE responsive IS NULL ORDER BY position LIMIT ?",
                    [_SCREENED_AHEAD],
                )
                for first in range(0, len(upcoming), _SCREENED_AT_ONCE):
                    screening.prepare(matter, upcoming[first : first + _SCREENED_AT_ONCE])
            time.sleep(_POLL_SECONDS)


def _end_with_server() -> None:
    """Exit when the server's pipe closes, which it does even if the server is killed."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_server, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_RANKER_NICENESS)
    os.umask(0o077)
    try:
        _rank(Path(sys.argv[1]))
    except InputError as error:
        sys.exit(f"mailsift: The queue is not learning. {error}")
    except Exception as error:
        # The message is left out, since a library may put mail in it.
        frames = "".join(traceback.format_tb(error.__traceback__))
        sys.exit(f"mailsift: The ranker failed with {type(error).__name__} at\n{frames}")
