"""Replaces the model in a folder without losing it, and brings a replaced model back.

A replaced model is a whole bundle of its own, in `previous/`. It is copied there before anything
else changes, so a crash at any point leaves both models.
"""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from models.bundle import REPORTS, bundle_files, load_model, save_model, write_bundle
from models.model import Model
from sources.errors import InputError
from sources.writing import write_files
from sources.writing.temporary import locked, temporary_folder

PREVIOUS = "previous"
KEPT_MODELS = 5

_KEPT = re.compile(r"(\d+)-([0-9a-f]{16})")


def replace_model(model: Model, folder: Path, beside: Mapping[str, str]) -> Model | None:
    """Save `model` in `folder`, and return the sound model that was there before, if any."""
    with _keeping(folder) as replaced:
        save_model(model, folder, beside)
    return replaced


def roll_back(folder: Path, to: str | None = None) -> tuple[Model | None, Model]:
    """Restore the model replaced last, or the one with the id `to`. Return the two, old first."""
    if not kept_models(folder):
        load_model(folder)  # A folder that holds no model at all has its own explanation.
    with _keeping(folder) as replaced:
        kept = kept_models(folder)
        kept.pop(replaced.id if replaced else "", None)
        if not kept:
            raise InputError(f"{folder} holds no earlier model to go back to.")
        if to is not None and to not in kept:
            raise InputError(f"{folder} has not kept a model {to}. It has {', '.join(kept)}.")
        source = kept[to or next(iter(kept))]
        restored = load_model(source)
        files = bundle_files(source)
        write_bundle(files, folder)
        # A report that stayed behind would describe the model that was just displaced.
        for name in set(REPORTS) - set(files):
            (folder / name).unlink(missing_ok=True)
    return replaced, restored


def kept_models(folder: Path) -> dict[str, Path]:
    """Their folders by id, the one replaced last first."""
    kept: dict[str, Path] = {}
    for _, model, path in _entries(folder):
        kept.setdefault(model, path)
    return kept


@contextmanager
def _keeping(folder: Path) -> Iterator[Model | None]:
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder.resolve(), wait=True):
        current = _sound_model(folder)
        try:
            if current:
                _keep(folder, current.id)
            yield current
        finally:
            _tidy(folder)


def _keep(folder: Path, model: str) -> None:
    home = folder / PREVIOUS
    home.mkdir(mode=0o700, exist_ok=True)
    number = max((number for number, _, _ in _entries(folder)), default=0) + 1
    with temporary_folder(home, model) as copy:
        write_files(bundle_files(folder), copy)
        copy.rename(home / f"{number}-{model}")


def _tidy(folder: Path) -> None:
    """Remove copies of the current model, repeats and the oldest."""
    current, kept = _sound_model(folder), kept_models(folder)
    kept.pop(current.id if current else "", None)
    wanted = list(kept.values())[:KEPT_MODELS]
    for _, _, path in _entries(folder):
        if path not in wanted:
            shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        (folder / PREVIOUS).rmdir()


def _entries(folder: Path) -> list[tuple[int, str, Path]]:
    named = [(_KEPT.fullmatch(path.name), path) for path in folder.glob(f"{PREVIOUS}/*")]
    return sorted(((int(name[1]), name[2], path) for name, path in named if name), reverse=True)


def _sound_model(folder: Path) -> Model | None:
    try:
        return load_model(folder)
    except InputError:
        return None
