"""The files under the paths that the user named, each once and in a fixed order."""

import os
import re
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sources import limits
from sources.errors import InputError, UnreadableError, reason_for
from sources.files.origin import Origin, clean_name, is_one_mailbox
from sources.files.streams import Item, opened, too_large
from sources.options import DEFAULTS, ReadOptions
from sources.record import NotMail


class Found(NamedTuple):
    origin: Origin
    path: str
    size: int | None
    """None for a pipe."""


def walk(paths: Iterable[Path], options: ReadOptions) -> Iterator[Found | Item]:
    """Files to read, and a record for whatever cannot be opened."""
    roots: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder.")
        if not os.access(path, os.R_OK):
            raise InputError(f"{path}: permission denied.")
        roots.setdefault(path.resolve(), Path(os.path.normpath(path.absolute())))
    walker = _Walker(set(map(str, roots)), options)
    custodian = options.custodian
    for (real, path), name in zip(roots.items(), _names(list(roots.values())), strict=True):
        origin = Origin(name, clean_name(str(path)), clean_name(path.name), custodian or "", True)
        if real.is_dir():
            if not any(real.iterdir()):
                raise InputError(f"{path} is an empty folder.")
            yield from walker.folder(str(real), origin)
        elif real.is_file():
            yield Found(_beside(origin, str(real)), str(real), real.stat().st_size)
        else:
            yield Found(origin, str(path), None)


def total_size(paths: Iterable[Path]) -> int:
    return sum(found.size or 0 for found in walk(paths, DEFAULTS) if isinstance(found, Found))


def _names(paths: list[Path]) -> list[str]:
    """Each path's last part, with as many of its parents as it takes to keep all ids apart."""
    lengths = [1] * len(paths)
    while True:
        names = [path.parts[-length:] for path, length in zip(paths, lengths, strict=True)]
        starts = Counter(name[:end] for name in names for end in range(1, len(name) + 1))
        clashes = [
            index
            for index, name in enumerate(names)
            if starts[name] > 1 and len(name) < len(paths[index].parts)
        ]
        if not clashes:
            return [clean_name(Path(*name).as_posix()) for name in names]
        for index in clashes:
            lengths[index] += 1


class _Walker:
    def __init__(self, roots: set[str], options: ReadOptions) -> None:
        self._roots = roots
        self._options = options
        self._in_load_files: set[str] = set()

    def folder(self, path: str, origin: Origin) -> Iterator[Found | Item]:
        try:
            with os.scandir(path) as listing:
                entries = sorted(listing, key=_natural_order)
        except OSError as error:
            yield origin.unreadable(f"the folder cannot be listed: {reason_for(error)}", True)
            return
        by_folder = origin.named and not self._options.custodian
        by_folder = by_folder and not is_one_mailbox(entry.name for entry in entries)
        for entry in entries:
            if entry.name.lower().endswith(".dat"):
                self._note_load_file(Path(entry.path))
        for entry in entries:
            inner = origin.inside(entry.name, origin.custodian or origin.name)
            real = os.path.realpath(entry) if entry.is_symlink() else entry.path
            if real in self._roots or (entry.is_symlink() and not self._follows(real)):
                continue
            if entry.path.lower() in self._in_load_files and entry.is_file(follow_symlinks=False):
                continue
            try:
                found = entry.stat()
            except OSError as error:
                yield inner.unreadable(reason_for(error), unlisted=True)
                continue
            if stat.S_ISDIR(found.st_mode):
                owner = inner.name if by_folder else inner.custodian
                yield from self.folder(real, inner._replace(custodian=owner))
            elif stat.S_ISREG(found.st_mode):
                yield Found(_beside(inner, real), real, found.st_size)
            else:
                yield NotMail(inner.source)

    def _note_load_file(self, path: Path) -> None:
        """Its text and native files are read through its rows, and so not again as loose files."""
        from sources.tables.rows import named_files

        if path.is_file() and not path.is_symlink():
            with suppress(OSError), path.open("rb") as stream:
                file = opened(Origin("", "", path.name), stream, path)
                names = named_files(file, self._options)
                self._in_load_files |= {str(path.parent / name).lower() for name in names}

    def _follows(self, target: str) -> bool:
        """A link is followed unless what it leads to is read anyway."""
        if any(str(parent) in self._roots for parent in Path(target).parents):
            return False
        self._roots.add(target)
        return True


def _natural_order(entry: os.DirEntry[str]) -> tuple[str, str]:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), entry.name), entry.name


def _beside(origin: Origin, path: str) -> Origin:
    return origin._replace(neighbour=partial(_read_beside, path))


def _read_beside(load_file: str, parts: list[str]) -> bytes:
    folder = path = Path(load_file).parent
    for part in parts:
        # Load files are written on Windows, where letter case does not count.
        if not (path / part).exists():
            part = next((p.name for p in path.iterdir() if p.name.lower() == part.lower()), part)
        path /= part
        if not path.resolve().is_relative_to(folder):
            raise UnreadableError("the path leaves the load file's folder")
    if path.stat().st_size > limits.MESSAGE_BYTES:
        raise too_large()
    if not path.is_file():
        raise UnreadableError("it is not a file")
    return path.read_bytes()
