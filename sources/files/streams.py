"""A file being read once from start to end, wherever its bytes come from."""

import io
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from sources import limits
from sources.errors import InputError, UnreadableError
from sources.files.origin import Origin, suffix_of
from sources.writing.temporary import temporary_folder

_HEAD_BYTES = limits.MB


class ByteRange(NamedTuple):
    path: Path
    start: int
    size: int


def read_range(data: ByteRange | bytes) -> bytes:
    """The bytes that `File.byte_range` stands for."""
    if isinstance(data, bytes):
        return data
    with data.path.open("rb") as stream:
        stream.seek(data.start)
        found = stream.read(data.size)
    if len(found) != data.size:
        raise InputError(f"{data.path} changed while it was being read.")
    return found


def read_blocks(stream: IO[bytes] | io.BufferedIOBase) -> Iterator[bytes]:
    """Blocks about a chunk long. All that precedes a fault is given before it is raised."""
    read = getattr(stream, "read1", stream.read)
    block = bytearray()
    try:
        while more := read(limits.CHUNK_BYTES):
            if not block and len(more) == limits.CHUNK_BYTES:
                yield more
                continue
            block += more
            if len(block) >= limits.CHUNK_BYTES:
                yield bytes(block)
                block.clear()
    except Exception:
        yield bytes(block)
        raise
    if block:
        yield bytes(block)


class UnpackLimit:
    """How much more a source, with all the archives inside it, may unpack to."""

    def __init__(self, packed: int) -> None:
        self._left = limits.EXPANSION_GRACE + packed * limits.EXPANSION

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise UnreadableError(f"it unpacks to more than {limits.EXPANSION} times its size")

    def spending(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self.spend(len(block))
            yield block


class File:
    """A file on disk, in an archive, in a pipe or in memory, whose first megabyte is at hand."""

    def __init__(
        self,
        origin: Origin,
        blocks: Iterable[bytes],
        path: Path | None = None,
        unpack_limit: UnpackLimit | None = None,
    ) -> None:
        self.origin = origin
        self.path = path
        """Where the same bytes lie on disk, if they do."""
        self._rest = iter(blocks)
        self._first: list[bytes] = []
        self.fault: Exception | None = None
        """What went wrong in reading its head. `blocks` raises it when it gets that far."""
        size = 0
        try:
            while size <= _HEAD_BYTES and (block := next(self._rest, None)) is not None:
                self._first.append(block)
                size += len(block)
        except Exception as fault:
            self.fault = fault
        self.head = b"".join(self._first)[:_HEAD_BYTES]
        self.is_short = size <= _HEAD_BYTES
        """Its head is all of it."""
        self.is_streamed = False
        self.unpack_limit = unpack_limit or UnpackLimit(size)

    @property
    def suffix(self) -> str:
        return suffix_of(self.origin.name)

    def blocks(self, skip: int = 0) -> Iterator[bytes]:
        self.is_streamed = True
        for block in self._first:
            if skip < len(block):
                yield block[skip:]
            skip = max(0, skip - len(block))
        if self.fault:
            raise self.fault
        yield from self._rest

    def byte_range(self, start: int, data: bytes | memoryview) -> ByteRange | bytes:
        """How another process gets these bytes: from the file if it can, else carried along."""
        return ByteRange(self.path, start, len(data)) if self.path else bytes(data)

    def whole(self) -> bytes:
        blocks, size = [], 0
        for block in self.blocks():
            blocks.append(block)
            size += len(block)
            if size > limits.MESSAGE_BYTES:
                raise too_large()
        return b"".join(blocks)

    def stream(self) -> io.BufferedReader:
        return io.BufferedReader(_Joined(self.blocks()))

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """Its path, for formats that are read out of order. Any copy is gone after the block."""
        if self.path:
            yield self.path
            return
        with temporary_folder(Path(tempfile.gettempdir()), "archive") as folder:
            path = Path(folder, "copy")
            with path.open("wb") as copy:
                copy.writelines(self.blocks())
            yield path


def file_from_stream(origin: Origin, stream: IO[bytes], path: Path) -> File:
    """A file on disk, or a pipe, whose size is unknown."""
    if not path.is_file():
        return File(origin, read_blocks(stream), unpack_limit=UnpackLimit(limits.MESSAGE_BYTES))
    return File(origin, read_blocks(stream), path, UnpackLimit(path.stat().st_size))


def too_large() -> UnreadableError:
    return UnreadableError(f"larger than the limit of {limits.MESSAGE_BYTES // limits.MB} MB")


class _Joined(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = filter(None, blocks)
        self._block = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._block = self._block or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(self._block))
        buffer[:size], self._block = self._block[:size], self._block[size:]
        return size
