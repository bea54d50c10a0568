"""Hidden files and folders for work in progress, which may hold mail.

A process that is killed cannot remove its own. So each is locked while in use, and making one
removes those beside it that nobody holds.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SUFFIX = ".mailsift.part"


@contextmanager
def temporary_folder(home: Path, name: str) -> Iterator[Path]:
    """An owner-only folder in `home`. It is removed at the end, unless it has been renamed."""
    with _temporary(home, name, is_folder=True) as folder:
        yield folder


@contextmanager
def temporary_file(home: Path, name: str) -> Iterator[Path]:
    with _temporary(home, name, is_folder=False) as file:
        yield file


def sweep(home: Path) -> None:
    """Remove the temporary files and folders that killed runs left in this folder."""
    with suppress(OSError), os.scandir(home) as entries:
        for entry in entries:
            if entry.name.startswith(".") and entry.name.endswith(SUFFIX):
                with suppress(OSError), locked(Path(entry.path), wait=False):
                    _remove(Path(entry.path))


@contextmanager
def _temporary(home: Path, name: str, is_folder: bool) -> Iterator[Path]:
    sweep(home)
    while True:
        if is_folder:
            made = tempfile.mkdtemp(SUFFIX, f".{name[:100]}.", home)
        else:
            handle, made = tempfile.mkstemp(SUFFIX, f".{name[:100]}.", home)
            os.close(handle)
        path, is_held = Path(made), False
        try:
            with locked(path, wait=True):
                # Another run's sweep may have come between the making and the lock.
                if is_held := path.exists():
                    yield path
                    return
        except FileNotFoundError:
            if is_held:
                raise
        finally:
            _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


if sys.platform == "win32":
    import time

    _LONGEST_RUN = 24 * 3600

    @contextmanager
    def locked(path: Path, wait: bool) -> Iterator[None]:
        """Windows cannot rename what is held open, so there a file counts as in use for a day."""
        if not wait and time.time() - path.stat().st_mtime < _LONGEST_RUN:
            raise BlockingIOError
        yield

else:
    import fcntl

    @contextmanager
    def locked(path: Path, wait: bool) -> Iterator[None]:
        handle = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except OSError:
                # Some network file systems have no locks. Nothing is swept there.
                if not wait:
                    raise
            yield
        finally:
            os.close(handle)
