"""The hidden folders in which mail is prepared, so that it leaves whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from review.storage.matter import Matter
from sources.errors import InputError
from sources.writing.temporary import sweep, temporary_folder

_PLACES_REMEMBERED = 20


def remove_leftovers(matter: Matter, place: Path) -> None:
    """Remove the folders that killed runs left, here and wherever the matter has staged mail."""
    places = [*dict.fromkeys([*matter.setting("drafted_in", []), str(place)])]
    places = places[-_PLACES_REMEMBERED:]
    for each in (*places, matter.path.resolve().parent):
        sweep(Path(each))
    with matter.writing():
        matter.set("drafted_in", places)


@contextmanager
def folder(place: Path, name: str, failure: str, outcome: str = "") -> Iterator[Path]:
    """A hidden folder in `place`. A fault of the disk is reported as "failure: cause. outcome"."""
    try:
        place.mkdir(parents=True, exist_ok=True)
        with temporary_folder(place, name) as staged:
            yield staged
    except (OSError, InputError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__
        if not isinstance(cause, OSError):
            raise
        raise InputError(f"{failure}: {cause.strerror}. {outcome}".strip()) from error


def flush() -> None:
    """Wait for the disk once. Waiting after each file would take most of a run's time."""
    if hasattr(os, "sync"):
        os.sync()
