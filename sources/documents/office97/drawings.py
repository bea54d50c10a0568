"""The pictures and shapes of Word, Excel and PowerPoint ([MS-ODRAW]).

Each program files these records in places of its own, so they are found by their headers.
"""

import re
import struct
import zlib

from sources import limits
from sources.content import Content
from sources.documents.fields import add_target, note_name
from sources.documents.metafiles import WMF_HEADER, add_picture, bitmap_file
from sources.documents.strings import utf16, wide_strings
from sources.files.streams import too_large

_RECORD = re.compile(rb"\xf0(?<=[\x1a-\x1f\x29\x2a\x0b]\xf0)|\xf1(?<=[\x21\x22]\xf1)")
_EMF, _WMF, _PICT, _DIB = 0x3D4, 0x216, 0x542, 0x7A8
# The kinds of record that hold a picture, each with the instance numbers that it may have.
_PICTURES = {0xF01A: {_EMF}, 0xF01B: {_WMF}, 0xF01C: {_PICT}, 0xF01E: {0x6E0}, 0xF01F: {_DIB}}
_PICTURES |= {0xF01D: {0x46A, 0x6E2}, 0xF02A: {0x46A, 0x6E2}, 0xF029: {0x6E4}}
# The properties of WordArt and watermarks, picture paths, descriptions, tooltips and signatures.
_TEXTS = {0x0C0, 0x105, 0x381, 0x38D, 0x397, 0x783, 0x784, 0x785, 0x786}
_NAME, _LINK = 0x380, 0x382
# The properties that hold a list, whose size may be misstated.
_ARRAYS = {0x145, 0x146, 0x151, 0x152, 0x155, 0x156, 0x157, 0x197, 0x1CF, 0x383, 0x3A0}
_BARE_STARTS = (re.compile(rb"\x89PNG\r\n"), re.compile(rb"\xff\xd8\xff[\xe0\xe1\xdb\xee]"))


def add_drawings(content: Content, data: bytes) -> int:
    """Add the pictures in these bytes and the words on their shapes. Returns how many pictures."""
    position = gap = pictures = 0
    while found := _RECORD.search(data, position):
        start, position = found.start() - 3, found.end()
        if start < 0 or start + 8 > len(data):
            continue
        options, kind, size = struct.unpack_from("<HHI", data, start)
        version, instance, end = options & 15, options >> 4, start + 8 + size
        if version == 0 and instance & ~1 in _PICTURES.get(kind, ()):
            pictures += 1 + _add_bare_pictures(content, data[gap:start])
            with content.guarded():
                add_picture(content, _picture(content, instance, data[start + 8 : end]))
            position = gap = min(end, len(data))
        elif version == 3 and kind not in _PICTURES and 6 * instance <= size and end <= len(data):
            content.check_time()
            _note_properties(content, memoryview(data)[start + 8 : end], instance)
    return pictures + _add_bare_pictures(content, data[gap:])


def inflated(content: Content, data: bytes) -> bytes:
    whole = zlib.decompressobj().decompress(data, limits.MESSAGE_BYTES)
    if len(whole) == limits.MESSAGE_BYTES:
        raise too_large()
    content.budget.unpack(len(whole))
    return whole


def _picture(content: Content, instance: int, record: bytes) -> bytes:
    kind, data = instance & ~1, record[32 if instance & 1 else 16 :]
    if kind == _PICT:
        return b""
    if kind in (_EMF, _WMF):
        return inflated(content, data[34:]) if data[32] == 0 else data[34:]
    return bitmap_file(data[1:]) if kind == _DIB else data[1:]


def _add_bare_pictures(content: Content, data: bytes) -> int:
    """Word 95 and embedded objects keep pictures with no such record around them."""
    starts = [found.start() for start in _BARE_STARTS for found in start.finditer(data)]
    position = pictures = 0
    while (place := data.find(b"\0\x09\0\0", position) - 1) >= 0:
        position = place + 5
        size = 2 * int.from_bytes(data[place + 6 : place + 10], "little")
        metafile = data[place : place + size] if 24 <= size <= len(data) - place else b""
        if WMF_HEADER.match(metafile) and metafile.endswith(b"\x03\0\0\0\0\0"):
            add_picture(content, metafile)
            position, pictures = place + size, pictures + 1
    starts.sort()
    for start, end in zip(starts, [*starts[1:], len(data)], strict=False):
        add_picture(content, data[start:end])
    return pictures + len(starts)


def _note_properties(content: Content, record: memoryview, count: int) -> None:
    position = 6 * count
    for key, size in struct.iter_unpack("<HI", record[:position]):
        if not key & 0x8000 or not size:
            continue
        key &= 0x3FFF
        if key in _ARRAYS and position + 6 <= len(record):
            # Some writers leave the header of an array out of its size.
            items, _, width = struct.unpack_from("<HHH", record, position)
            size += 6 * (size == items * (4 if width == 0xFFF0 else width))
        if position + size > len(record):
            return
        value, position = record[position : position + size], position + size
        if key in _TEXTS:
            content.add_note(utf16(bytes(value)))
        elif key == _NAME:
            note_name(content, utf16(bytes(value)))
        elif key == _LINK:
            for target in wide_strings(bytes(value)):
                add_target(content, target)
