"""Zip and tar archives. Nothing is ever unpacked under its own name."""

import re
import sqlite3
import tarfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import PurePosixPath
from typing import Self
from zipfile import ZipInfo

from sources import limits
from sources.errors import UnreadableError
from sources.files import neighbours
from sources.files.origin import Origin, clean_name, stem, top_folder
from sources.files.packing import compression, is_archive, open_zip, zip_blocks
from sources.files.streams import File, read_blocks
from sources.files.tasks import Task, finished_here
from sources.options import ReadOptions
from sources.record import Email, NotMail
from sources.tables.splitting import named_files

Split = Callable[[File, ReadOptions], Iterator[Task]]

_MEMBER_COST = 4096


def split_archive(file: File, options: ReadOptions, split: Split) -> Iterator[Task]:
    """The tasks for all its members. `split` cuts each member, which may be an archive itself."""
    if file.origin.depth >= limits.NESTING:
        raise UnreadableError(f"archives are nested more than {limits.NESTING} deep")
    for member in _members(file, options):
        # An empty member counts too, or an archive could hold millions of them.
        file.unpack_limit.spend(_MEMBER_COST)
        if member.origin.neighbour:
            # The files that a load file names can be reached only while the archive is open.
            yield from finished_here(split(member, options))
        elif _is_one_task(member):
            yield Task(len(member.head), partial(_read, split, member.origin, member.head, options))
        else:
            yield from split(member, options)
    file.unpack_limit.spend(0)


def _is_one_task(member: File) -> bool:
    return member.is_short and not (member.fault or compression(member.head) or is_archive(member))


def _read(
    split: Split, origin: Origin, data: bytes, options: ReadOptions
) -> Iterator[Email | NotMail]:
    for task in split(File(origin, [data]), options):
        yield from task.read()


class _Names:
    """Origins for members, which may share a name."""

    def __init__(self, archive: Origin, custodian: str | None) -> None:
        self._archive, self._custodian = archive, custodian
        # A database with no name stays in a small cache, and spills to a private, unlinked file.
        # So an archive may have any number of members.
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._seen.execute("CREATE TABLE names (name BLOB PRIMARY KEY) WITHOUT ROWID")
        self._count = 0

    def close(self) -> None:
        self._seen.close()

    def origin(self, name: str) -> Origin:
        archive = self._archive
        name = "/".join(part for part in re.split(r"[\\/]", name) if part not in ("", "."))
        custodian = self._custodian or clean_name(top_folder(archive.name, name))
        origin = archive.inside(name, custodian)._replace(depth=archive.depth + 1)
        self._count += 1
        key = origin.id.removeprefix(archive.id).encode()
        if self._seen.execute("INSERT OR IGNORE INTO names VALUES (?)", (key,)).rowcount:
            return origin
        copy = f"#copy{self._count}"
        return origin._replace(id=origin.id + copy, source=origin.source + copy)


def _members(file: File, options: ReadOptions) -> Iterator[File]:
    with closing(_Names(file.origin, options.custodian)) as names:
        if file.head.startswith(b"PK"):
            yield from _zip_members(file, names, options)
        else:
            yield from _tar_members(file, names)


class _StrictHeader(tarfile.TarInfo):
    """The library takes a damaged or missing header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise UnreadableError("the archive is damaged or cut short") from None


def _tar_members(file: File, names: _Names) -> Iterator[File]:
    stream = file.stream()
    # Zeros may be followed by more members, as when archives are joined end to end.
    while stream.peek(1):
        with tarfile.open(fileobj=stream, mode="r|", bufsize=512, tarinfo=_StrictHeader) as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                if member.isdir():
                    continue
                content = archive.extractfile(member) if member.isfile() else None
                blocks = read_blocks(content) if content else _link()
                if member.issparse():
                    blocks = file.unpack_limit.spending(blocks)
                yield File(names.origin(member.name), blocks, unpack_limit=file.unpack_limit)
        while (zeros := stream.peek(1)) and not zeros[0]:
            stream.read(len(zeros) - len(zeros.lstrip(b"\0")))


def _link() -> Iterator[bytes]:
    yield b""
    raise UnreadableError("a link inside an archive, which is never followed")


def _zip_members(file: File, names: _Names, options: ReadOptions) -> Iterator[File]:
    with file.on_disk() as path, open_zip(path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        # The archive stands for a folder of its name, which may be the volume.
        root = PurePosixPath(stem(file.origin.name))
        paths = {member: root / member.filename.replace("\\", "/") for member in members}
        by_key = {path.as_posix().lower(): member for member, path in paths.items()}

        def opened(member: ZipInfo, origin: Origin) -> File:
            blocks = file.unpack_limit.spending(zip_blocks(archive, member, options.passwords))
            return File(origin, blocks, unpack_limit=file.unpack_limit)

        def neighbour(folder: PurePosixPath, written: str) -> bytes:
            places = neighbours.places(folder, written)
            for place in places:
                if place.key in by_key:
                    return opened(by_key[place.key], file.origin).whole()
            raise UnreadableError(
                "it is not in the archive" if places else neighbours.OUTSIDE_FOLDER
            )

        # The files that a load file names are read through its rows, and not again by themselves.
        folders, taken = {}, set()
        for member, inside in paths.items():
            if inside.suffix.lower() in neighbours.SUFFIXES:
                load_file = opened(member, file.origin._replace(name=inside.name))
                if keys := named_files(load_file, inside.parent, options):
                    folders[member] = inside.parent
                    taken |= set(map(by_key.get, keys))
        for member in members:
            origin = names.origin(member.filename)
            if member in folders:
                yield opened(member, origin._replace(neighbour=partial(neighbour, folders[member])))
            elif member not in taken:
                yield opened(member, origin)
