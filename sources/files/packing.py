"""Unpacks compressed files and the members of a zip, a block at a time."""

import importlib
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sources.errors import UnreadableError
from sources.files.streams import File, read_blocks

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

_CODECS = {b"\x1f\x8b\x08": "gzip", b"BZh[1-9]1AY&SY": "bz2", b"\xfd7zXZ\0": "lzma"}
_STORED, _DEFLATED = 0, 8


def decompressed(file: File) -> File:
    """The file itself, or what it holds if it is compressed."""
    module = codec(file.head)
    if module is None:
        return file

    def blocks() -> Iterator[bytes]:
        with importlib.import_module(module).open(file.stream()) as stream:
            yield from file.unpack_limit.spending(read_blocks(stream))

    name = re.sub(r"(?i)\.(gz|bz2|xz)$", "", file.origin.name)
    return File(file.origin._replace(name=name), blocks(), unpack_limit=file.unpack_limit)


def codec(head: bytes) -> str | None:
    return next((name for magic, name in _CODECS.items() if re.match(magic, head)), None)


def zip_blocks(archive: "ZipFile", member: "ZipInfo") -> Iterator[bytes]:
    if member.flag_bits & 1:
        raise UnreadableError("encrypted")
    # The library unpacks the other methods with no bound on memory.
    if member.compress_type not in (_STORED, _DEFLATED):
        raise UnreadableError("packed by an unsupported zip method: unpack it first")
    with archive.open(member) as stream:
        yield from read_blocks(stream)
