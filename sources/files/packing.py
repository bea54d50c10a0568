"""Unpacks compressed files and the members of a zip, a block at a time."""

import importlib
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

from sources import limits
from sources.errors import LockedError, UnreadableError
from sources.files.signatures import ZIP, is_tar
from sources.files.streams import File, read_blocks

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

_COMPRESSIONS = re.compile(b"(?P<gzip>\x1f\x8b\x08)|(?P<bz2>BZh[1-9]1AY&SY)|(?P<lzma>\xfd7zXZ\0)")
_ZIPPED_DOCUMENT = re.compile(r"\.(doc|dot|xls|xlt|ppt|pps|vsd)[xmb]?|\.od[tspg]|\.epub|\.jar")
_STORED, _DEFLATED = 0, 8
_LOCKED = 1


def decompressed(file: File) -> File:
    """The file itself, or what it holds if it is compressed."""
    module = compression(file.head)
    if module is None:
        return file

    def blocks() -> Iterator[bytes]:
        with importlib.import_module(module).open(file.stream()) as stream:
            yield from file.unpack_limit.spending(read_blocks(stream))

    name = re.sub(r"(?i)\.(gz|bz2|xz)$", "", file.origin.name)
    return File(file.origin._replace(name=name), blocks(), unpack_limit=file.unpack_limit)


def is_archive(file: File) -> bool:
    """Whether this is a tar, or a zip that is not a document."""
    if file.head.startswith(ZIP):
        return not _ZIPPED_DOCUMENT.fullmatch(file.suffix)
    return is_tar(file.head)


def compression(head: bytes) -> str | None:
    """The name of the standard module that unpacks this file, if it is compressed."""
    return found.lastgroup if (found := _COMPRESSIONS.match(head)) else None


def open_zip(source: Path | IO[bytes]) -> "ZipFile":
    from zipfile import ZipFile

    archive = ZipFile(source)
    if not any(member.flag_bits & _LOCKED for member in archive.infolist()):
        return archive
    archive.close()
    # The standard library has only the older of the two ciphers.
    from pyzipper import AESZipFile

    return cast("ZipFile", AESZipFile(source))


def zip_blocks(archive: "ZipFile", member: "ZipInfo", passwords: Sequence[str]) -> Iterator[bytes]:
    # The library unpacks the other methods with no bound on memory.
    if member.compress_type not in (_STORED, _DEFLATED):
        raise UnreadableError("packed by an unsupported zip method: unpack it first")
    password = _password(archive, member, passwords) if member.flag_bits & _LOCKED else None
    with archive.open(member, pwd=password) as stream:
        yield from read_blocks(stream)


def _password(archive: "ZipFile", member: "ZipInfo", passwords: Sequence[str]) -> bytes:
    """One wrong password in 256 passes the first check, so the member's start is unpacked too."""
    # A zip does not say how its password was encoded.
    spellings = (
        each.encode(codec, "replace")
        for each in passwords
        for codec in ("utf-8", "cp850", "cp1252")
    )
    for password in dict.fromkeys(spellings):
        with suppress(Exception), archive.open(member, pwd=password) as stream:
            stream.read(limits.CHUNK_BYTES)
            return password
    raise LockedError
