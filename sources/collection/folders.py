"""The files under the paths that the user named, each once and in a fixed order."""

import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sources.collection import applemail
from sources.errors import InputError, reason_for
from sources.files import neighbours
from sources.files.origin import Origin, clean_name, is_one_mailbox, is_wrapper, natural_order
from sources.files.streams import file_from_stream
from sources.options import DEFAULTS, ReadOptions
from sources.record import Email, NotMail


class FoundFile(NamedTuple):
    origin: Origin
    path: str
    size: int | None
    """None for a pipe."""


def walk(paths: Iterable[Path], options: ReadOptions) -> Iterator[FoundFile | Email | NotMail]:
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
        origin = origin._replace(custodian_given=bool(custodian))
        if real.is_dir():
            if not any(real.iterdir()):
                raise InputError(f"{path} is an empty folder.")
            yield from walker.folder(str(real), origin, is_top=not custodian)
        elif real.is_file():
            yield FoundFile(_with_neighbours(origin, str(real)), str(real), real.stat().st_size)
        else:
            yield FoundFile(origin, str(path), None)


def total_size(paths: Iterable[Path]) -> int:
    return sum(found.size or 0 for found in walk(paths, DEFAULTS) if isinstance(found, FoundFile))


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
        self._load_files: set[str] = set()
        self._in_load_files: set[str] = set()

    def folder(
        self, path: str, origin: Origin, is_top: bool
    ) -> Iterator[FoundFile | Email | NotMail]:
        """The folders in a top folder are named after custodians, unless it is one mailbox."""
        try:
            with os.scandir(path) as listing:
                entries = sorted(listing, key=lambda entry: natural_order(entry.name))
        except OSError as error:
            yield origin.unreadable(f"the folder cannot be listed: {reason_for(error)}", True)
            return
        names = [entry.name for entry in entries]
        by_folder = is_top and not is_one_mailbox(names)
        # Unpacking an archive often gives one folder, such as "maildir", around all the others.
        only_wraps = by_folder and all(is_wrapper(name) or name.startswith(".") for name in names)
        self._note_load_files(entries)
        for entry in entries:
            inner = origin.inside(entry.name, origin.custodian or origin.name)
            real = os.path.realpath(entry) if entry.is_symlink() else entry.path
            if real in self._roots or (entry.is_symlink() and not self._follows(real)):
                continue
            is_apples = path.endswith(("Attachments", "Messages"))
            if self._is_in_load_file(entry) or (is_apples and applemail.is_read_with_message(real)):
                continue
            try:
                found = entry.stat()
            except OSError as error:
                yield inner.unreadable(reason_for(error), unlisted=True)
                continue
            if stat.S_ISDIR(found.st_mode):
                is_nobodys = only_wraps or neighbours.DATA_FOLDER.fullmatch(entry.name)
                owner = inner.name if by_folder and not is_nobodys else inner.custodian
                yield from self.folder(real, inner._replace(custodian=owner), only_wraps)
            elif stat.S_ISREG(found.st_mode):
                yield FoundFile(_with_neighbours(inner, real), real, found.st_size)
            else:
                yield NotMail(inner.source)

    def _note_load_files(self, entries: Iterable[os.DirEntry[str]]) -> None:
        """Note the files that load files name. Those are read through their rows, and only so."""
        for entry in entries:
            with suppress(OSError):
                if entry.name.lower().endswith(neighbours.SUFFIXES):
                    self._note_load_file(entry)
                elif neighbours.DATA_FOLDER.fullmatch(entry.name) and not entry.is_symlink():
                    with os.scandir(entry) as listing:
                        for inner in listing:
                            if inner.name.lower().endswith(neighbours.SUFFIXES):
                                self._note_load_file(inner)

    def _note_load_file(self, entry: os.DirEntry[str]) -> None:
        if entry.is_file(follow_symlinks=False) and entry.path not in self._load_files:
            # Most folders have no table, and the command starts sooner without this.
            from sources.tables.splitting import named_files

            self._load_files.add(entry.path)
            path = Path(entry.path)
            with path.open("rb") as stream:
                file = file_from_stream(Origin("", "", path.name), stream, path)
                self._in_load_files |= named_files(file, path.parent, self._options)

    def _is_in_load_file(self, entry: os.DirEntry[str]) -> bool:
        key = entry.path.replace(os.sep, "/").lower()
        return key in self._in_load_files and entry.is_file(follow_symlinks=False)

    def _follows(self, target: str) -> bool:
        """A link is followed unless what it leads to is read anyway."""
        if any(str(parent) in self._roots for parent in Path(target).parents):
            return False
        self._roots.add(target)
        return True


def _with_neighbours(origin: Origin, path: str) -> Origin:
    """The origin of a file on disk, which may need to read others beside it."""
    read = applemail.read_part if path.endswith(".emlx") else neighbours.read_beside
    return origin._replace(neighbour=partial(read, path))
