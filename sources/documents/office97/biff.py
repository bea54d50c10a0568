"""The records and strings of Excel's binary format ([MS-XLS] 2.1.4, 2.5.293)."""

import struct
from collections.abc import Iterator

from sources.documents.strings import utf16

_HEADER = struct.Struct("<HH").unpack_from
_CONTINUE = 0x3C
_IS_WIDE, _HAS_PHONETICS, _HAS_FONTS = 1, 4, 8

Runs = list[tuple[int, int]]
"""Where each font starts in a string, and its number."""


def records(data: bytes, ignored: frozenset[int]) -> Iterator[tuple[int, int, bytes, list[bytes]]]:
    """Each record's place, kind and bytes, and those of the records that continue it."""
    position, end = 0, len(data) - 3
    start = kind = 0
    record: bytes | None = None
    more: list[bytes] = []
    while position < end:
        following, size = _HEADER(data, position)
        first = position + 4
        position = first + size
        if following == _CONTINUE:
            more.append(data[first:position])
            continue
        if record is not None:
            yield start, kind, record, more
        if more:
            more = []
        start, kind = first - 4, following
        record = None if kind in ignored else data[first:position]
    if record is not None:
        yield start, kind, record, more


class Strings:
    """Reads strings that may run on through several records.

    Each continuing record says anew whether its characters take one byte or two.
    """

    def __init__(self, parts: list[bytes], position: int = 0) -> None:
        self._parts = iter(parts)
        self._part, self._position = next(self._parts, b""), position

    def has_more(self) -> bool:
        while self._position >= len(self._part):
            if (part := next(self._parts, None)) is None:
                return False
            self._part, self._position = part, 0
        return True

    def take(self, size: int) -> bytes:
        data = self._part[self._position : self._position + size]
        self._position += len(data)
        while len(data) < size:
            if not self.has_more():
                raise EOFError
            more = self._part[: size - len(data)]
            data, self._position = data + more, len(more)
        return data

    def rest(self) -> bytes:
        return b"".join([self._part[self._position :], *self._parts])

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def string(self, count: int) -> tuple[str, Runs]:
        start, part = self._position + 1, self._part
        if start + count <= len(part) and not part[start - 1]:
            # Nearly all are plain, a byte to a letter, and within one record.
            self._position = start + count
            return part[start : start + count].decode("latin-1"), []
        flags = self.take(1)[0]
        fonts = self.number(2) if flags & _HAS_FONTS else 0
        phonetics = self.number(4) if flags & _HAS_PHONETICS else 0
        wide = b""
        while True:
            width = 1 + (flags & _IS_WIDE)
            data = self._part[self._position : self._position + count * width]
            self._position += len(data)
            wide += data if width == 2 else data.decode("latin-1").encode("utf-16-le")
            if (count := count - len(data) // width) <= 0:
                break
            flags = self.take(1)[0]
        runs = list(struct.iter_unpack("<HH", self.take(4 * fonts))) if fonts else []
        if phonetics:
            self.take(phonetics)
        return utf16(wide), runs
