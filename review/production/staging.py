"""The hidden folders in which mail is prepared to leave. After a kill, the next run sweeps."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from review.storage.matter import Matter
from sources.errors import InputError
from sources.writing.temporary import sweep, temporary_folder

_HOMES = 20


def tidy(matter: Matter, home: Path) -> None:
    """The matter remembers where it has drafted, since a killed run may be redone elsewhere."""
    homes = [*dict.fromkeys([*matter.setting("drafted_in", []), str(home)])][-_HOMES:]
    for each in (*homes, matter.path.resolve().parent):
        sweep(Path(each))
    with matter.writing():
        matter.set("drafted_in", homes)


@contextmanager
def hidden(home: Path, name: str, failure: str) -> Iterator[Path]:
    """A folder in `home`. A fault of the disk is told by `failure`, with its cause for the {}."""
    try:
        home.mkdir(parents=True, exist_ok=True)
        with temporary_folder(home, name) as draft:
            yield draft
    except (OSError, InputError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__
        if not isinstance(cause, OSError):
            raise
        raise InputError(str(cause.strerror).join(failure.rsplit("{}", 1))) from error


def flush() -> None:
    """Once for all the files, since waiting for the disk after each would take most of the time."""
    if hasattr(os, "sync"):
        os.sync()
