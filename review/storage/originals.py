"""Packs the bytes of an email as received, without storing its attachments a second time.

Each attachment is kept once, by its digest, however many emails carry it. What is saved of the
original is the rest, and the places where those files go back in.
"""

import json
import zlib
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from hashlib import sha256
from typing import NamedTuple

from sources.record import Form

_SMALLEST_CUT = 2_048
_SECTOR = 512
"""A .msg holds a file in sectors of this size, which need not follow one another."""
_MOST_ENCODINGS = 8
_OPENING_BYTES = 42
"""In base64 these fit on the first line, whatever width a mail program gives its lines."""


class Cut(NamedTuple):
    """A stretch of an attachment that was cut out of the original."""

    at: int
    """Where it stood in the original."""
    digest: str
    start: int
    end: int
    """Its bounds within the file, as the original encodes that."""
    width: int = 0
    """The length of its lines of base64, or 0 for the bytes themselves."""
    newline: str = ""


class Packed(NamedTuple):
    """A row of the table `originals`."""

    form: Form
    name: str
    digest: bytes
    cuts: str
    rest: bytes


def compressed(content: bytes) -> bytes:
    return zlib.compress(content, 1)


def pack(original: bytes, form: Form, name: str, files: Mapping[bytes, bytes]) -> Packed:
    found = (
        cut
        for digest, content in files.items()
        if len(content) >= _SMALLEST_CUT
        for cut in (_raw_cuts if form == "file" else _base64_cuts)(original, digest.hex(), content)
    )
    cuts, rest, done = [], [], 0
    for cut in sorted(found):
        if cut.at >= done:
            cuts.append(cut)
            rest.append(original[done : cut.at])
            done = cut.at + cut.end - cut.start
    rest.append(original[done:])
    digest = sha256(original).digest()
    return Packed(form, name, digest, json.dumps(cuts), compressed(b"".join(rest)))


def unpack(packed: Packed, file: Callable[[bytes], bytes]) -> bytes | None:
    """None if the bytes are not those that were packed."""
    rest, whole, used = memoryview(zlib.decompress(packed.rest)), bytearray(), 0
    encoded: dict[tuple[str, int, str], bytes] = {}
    for cut in map(Cut._make, json.loads(packed.cuts)):
        between = rest[used : used + cut.at - len(whole)]
        used += len(between)
        if (key := (cut.digest, cut.width, cut.newline)) not in encoded:
            encoded[key] = _encoded(file(bytes.fromhex(cut.digest)), cut.width, cut.newline)
        whole += between
        whole += encoded[key][cut.start : cut.end]
    whole += rest[used:]
    return bytes(whole) if sha256(whole).digest() == packed.digest else None


def _encoded(content: bytes, width: int, newline: str) -> bytes:
    if not width:
        return content
    text = b64encode(content)
    return newline.encode().join([text[at : at + width] for at in range(0, len(text), width)])


def _base64_cuts(original: bytes, digest: str, content: bytes) -> Iterator[Cut]:
    opening = b"\n" + b64encode(content[:_OPENING_BYTES])
    encoded: dict[tuple[int, str], bytes] = {}
    at = original.find(opening) + 1
    while at and (end := original.find(b"\n", at)) > 0:
        # Files of one kind open alike, but only a file's start follows a blank line.
        if original.endswith((b"\n\n", b"\n\r\n"), 0, at):
            newline = "\r\n" if original[end - 1] == ord("\r") else "\n"
            lines = end + 1 - len(newline) - at, newline
            if lines not in encoded and len(encoded) < _MOST_ENCODINGS:
                encoded[lines] = _encoded(content, *lines)
            if lines in encoded and original.startswith(encoded[lines], at):
                yield Cut(at, digest, 0, len(encoded[lines]), *lines)
                end = at + len(encoded[lines])
        at = original.find(opening, end) + 1


def _raw_cuts(original: bytes, digest: str, content: bytes) -> Iterator[Cut]:
    """Follows the file through the original, for as long as it is found further on."""
    start = position = 0
    while start < len(content):
        # Files of one kind open alike, so the first search is for more than a sector.
        at = -1 if start else original.find(content[:_SMALLEST_CUT])
        if at < 0 and (at := original.find(content[start : start + _SECTOR], position)) < 0:
            return
        end = start
        while end < len(content) and original.startswith(
            content[end : end + _SECTOR], at + end - start
        ):
            end = min(len(content), end + _SECTOR)
        yield Cut(at, digest, start, end)
        start, position = end, at + end - start
