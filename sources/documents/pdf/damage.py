"""Finds the faults that PDFium passes over: a page left out of the count, or part of one lost."""

import re
import zlib

_OBJECT = re.compile(rb" 0 obj\r\n")
_HEAD_END = re.compile(rb"endobj|stream\r?\n")
_PAGE = re.compile(rb"/Type/Page\b")
_CONTENTS = re.compile(rb"/Contents ?(\[[^\]]*|\d+ 0 R)")
_PACKED = re.compile(rb"/Filter\[?/FlateDecode\b(?! ?/\w+Decode)")
_PAGE_TREE = re.compile(rb"/Pages (\d{1,10}) 0 R")
_KIDS = re.compile(rb"/Kids ?(\[[^\]]*|\d+ 0 R)")
_REFERENCE = re.compile(rb"(\d{1,10}) 0 R")
_COUNT = re.compile(rb"(?<=/Count )\d+(?: 0 R)?")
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


def pages_in(objects: Objects) -> int:
    """How many pages its tree holds. PDFium believes the count that the file declares."""
    heads = (head for head, _ in objects.values() if b"/Pages " in head)
    waiting = [int(root[1]) for root in map(_PAGE_TREE.search, heads) if root]
    seen, pages = set(), 0
    while waiting:
        number = waiting.pop()
        if number in seen or number not in objects:
            continue
        seen.add(number)
        head = objects[number][0].lstrip()
        if kids := _KIDS.search(head):
            waiting += map(int, _REFERENCE.findall(kids[1]))
        elif head.startswith(b"["):
            waiting += map(int, _REFERENCE.findall(head))
        else:
            pages += bool(_PAGE.search(head) or _CONTENTS.search(head))
    return pages


def without_page_counts(data: bytes) -> bytes:
    """PDFium counts the pages itself where the count is 0. Every object keeps its place."""
    return _COUNT.sub(lambda count: b"0".ljust(len(count[0])), data)


def has_damaged_page(data: bytes, objects: Objects) -> bool:
    pages = (head for head, _ in objects.values() if _PAGE.search(head))
    drawings = b" ".join(found[1] for found in map(_CONTENTS.search, pages) if found)
    for number in set(map(int, _REFERENCE.findall(drawings))):
        if number not in objects:
            return True
        head, start = objects[number]
        if _PACKED.search(head) and not _unpacks(data, start):
            return True
    return False


def _unpacks(data: bytes, start: int) -> bool:
    """Whether a stream unpacks. Its header and checksum are often wrong in sound files."""
    end, unpacker = data.find(b"\r\nendstream", start), zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        for position in range(start + 2, end, _BLOCK):
            unpacker.decompress(data[position : min(end, position + _BLOCK)])
    except zlib.error:
        return False
    # Some writers flush their last block, and do not mark it as the last.
    return unpacker.eof or end - start <= 2 or b"\0\0\xff\xff" in data[end - 10 : end]
