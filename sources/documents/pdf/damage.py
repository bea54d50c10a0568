"""PDFium passes over a missing or corrupt part of a page, and gives the rest as if whole."""

import re
import zlib

_OBJECT = re.compile(rb" 0 obj\r\n")
_HEAD_END = re.compile(rb"endobj|stream\r?\n")
_PAGE = re.compile(rb"/Type/Page\b")
_CONTENTS = re.compile(rb"/Contents ?(\[[^\]]*|\d+ 0 R)")
_PACKED = re.compile(rb"/Filter\[?/FlateDecode\b(?! ?/\w+Decode)")
_BLOCK = 16_384

Objects = dict[int, tuple[bytes, int]]
"""By its number, each object's dictionary or value, and where its stream would start."""


def objects_in(data: bytes) -> Objects:
    """`data` is as PDFium saves it: repaired, decrypted, and with no object inside another."""
    found = {}
    for start in _OBJECT.finditer(data):
        written = data[max(0, start.start() - 10) : start.start()].rpartition(b"\n")[2]
        if written.isdigit() and (end := _HEAD_END.search(data, start.end())):
            found[int(written)] = data[start.end() : end.start()], end.end()
    return found


def has_damaged_page(data: bytes, objects: Objects) -> bool:
    pages = (head for head, _ in objects.values() if _PAGE.search(head))
    drawings = b" ".join(found[1] for found in map(_CONTENTS.search, pages) if found)
    for number in set(map(int, re.findall(rb"(\d{1,10}) 0 R", drawings))):
        if number not in objects:
            return True
        head, start = objects[number]
        if _PACKED.search(head) and not _unpacks(data, start):
            return True
    return False


def _unpacks(data: bytes, start: int) -> bool:
    """Its header and checksum are left out, since sound files often have them wrong."""
    end, unpacker = data.find(b"\r\nendstream", start), zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        for position in range(start + 2, end, _BLOCK):
            unpacker.decompress(data[position : min(end, position + _BLOCK)])
    except zlib.error:
        return False
    # Some writers flush their last block, and do not mark it as the last.
    return unpacker.eof or end - start <= 2 or b"\0\0\xff\xff" in data[end - 10 : end]
