"""The two things in Word's formatting that change what text means: deletions, and table rows."""

import re
import struct
from collections.abc import Iterator
from functools import lru_cache

from sources.documents.layout import Change

_DELETING = (0x0800, 0x0837, 0x2A53)
"""A tracked deletion, and a single or double line through the text."""
_INSERTED, _IN_TABLE, _ROW_END, _TABLE_LAYOUT = 0x0801, 0x2416, 0x2417, 0xD608
_STORED_ELSEWHERE = (0x6645, 0x6646)
"""Formatting too large for its page is stored elsewhere, and only a table's row has so much."""
_MAY_BE_CHANGED = re.compile(rb"[\x00\x01\x37]\x08[\x01\x81]|\x53\x2a[\x01\x81]")
_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)
"""The bytes in a setting's value, by the top bits of its code. 0 means that it says its size."""
_PAGE = 512


def changed_runs(main: bytes, index: bytes) -> list[tuple[int, int, Change]]:
    """The ranges of bytes whose text was deleted, struck out or inserted, in order."""
    found: list[tuple[int, int, Change]] = []
    for page in filter(_MAY_BE_CHANGED.search, _pages(main, index)):
        for start, end, place in _entries(page, 1):
            if change := _change(page[place + 1 : place + 1 + page[place]]):
                found.append((start, end, change))
    return sorted(found, key=lambda run: run[0])


def change_of_piece(modifier: int, saved: list[bytes]) -> Change:
    """A fast save keeps formatting in Word's table of text pieces, and not in its pages."""
    if modifier & 1:
        return _change(saved[modifier >> 1]) if modifier >> 1 < len(saved) else None
    is_deleted = modifier >> 1 & 0x7F in (0x41, 0x57) and modifier >> 8 & 1
    return "deleted" if is_deleted else None


def table_paragraphs(main: bytes, index: bytes) -> dict[int, bool]:
    """Where each paragraph of a table ends, and whether it ends its row."""
    found = {}
    for page in _pages(main, index):
        if b"\x16\x24" in page or b"\x46\x66" in page or b"\x45\x66" in page:
            for _, end, place in _entries(page, 13):
                size, start = 2 * page[place] - 1, place + 1
                if size < 0:
                    size, start = 2 * page[start], start + 1
                if (ends_row := _ends_row(page[start + 2 : start + size])) is not None:
                    found[end] = ends_row
    return found


def _pages(main: bytes, index: bytes) -> Iterator[bytes]:
    count = max(0, len(index) - 4) // 8
    numbers = struct.unpack_from(f"<{count}I", index, 4 * count + 4) if count else ()
    for number in dict.fromkeys(number & 0x3FFFFF for number in numbers):
        if len(page := main[number * _PAGE : (number + 1) * _PAGE]) == _PAGE:
            yield page


def _entries(page: bytes, width: int) -> Iterator[tuple[int, int, int]]:
    """Each range of text that the page formats, and where in the page its formatting lies."""
    count = min(page[-1], (_PAGE - 5) // (4 + width))
    ends = struct.unpack_from(f"<{count + 1}I", page)
    for number, place in enumerate(page[4 * count + 4 :: width][:count]):
        if place:
            yield ends[number], ends[number + 1], 2 * place


@lru_cache(maxsize=1024)
def _change(formatting: bytes) -> Change:
    settings = _settings(formatting)
    if any(settings.get(code, 0) & 1 for code in _DELETING):
        return "deleted"
    return "inserted" if settings.get(_INSERTED, 0) & 1 else None


@lru_cache(maxsize=1024)
def _ends_row(formatting: bytes) -> bool | None:
    """Whether a paragraph with this formatting ends a row. None if it is not in a table."""
    settings = _settings(formatting)
    if settings.get(_ROW_END) or any(code in settings for code in _STORED_ELSEWHERE):
        return True
    return False if settings.get(_IN_TABLE) else None


def _settings(formatting: bytes) -> dict[int, int]:
    """[MS-DOC] 2.2.5: the first byte of each setting's value."""
    found, position = {}, 0
    while position + 2 < len(formatting):
        code = formatting[position] | formatting[position + 1] << 8
        found[code] = first = formatting[position + 2]
        if code == _TABLE_LAYOUT:
            first = int.from_bytes(formatting[position + 2 : position + 4], "little")
        position += 2 + (_SIZES[code >> 13] or first + 1)
    return found
