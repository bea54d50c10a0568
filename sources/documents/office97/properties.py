"""A compound file's title, authors and custom properties ([MS-OLEPS]).

olefile reads only the first set, and the custom properties are in the second.
"""

import struct
from collections.abc import Iterator

from sources.content import Content
from sources.documents.fields import add_target
from sources.documents.strings import codec_of, note_strings, utf16, wide_strings

_SUMMARY, _DOCUMENT = bytes.fromhex("e0859ff2"), bytes.fromhex("02d5cdd5")
_LABELS = {
    _SUMMARY: {2: "Title", 3: "Subject", 4: "Author", 5: "Keywords", 8: "Saved by"},
    _DOCUMENT: {14: "Manager", 15: "Company"},
}
# The template, the revision number, the program, and the size of a slide.
_TEXTLESS = {(_SUMMARY, 7), (_SUMMARY, 9), (_SUMMARY, 18), (_DOCUMENT, 3)}
_CODE_PAGE, _NARROW, _WIDE, _BLOB = 1, 0x1E, 0x1F, 0x41


def note_properties(content: Content, data: bytes) -> None:
    try:
        for index in range(min(2, int.from_bytes(data[24:28], "little"))):
            kind, start = struct.unpack_from("<4s12xI", data, 28 + 20 * index)
            for number, text in _texts(content, data[start:]):
                if (kind, number) not in _TEXTLESS:
                    content.add_note(text, _LABELS.get(kind, {}).get(number, ""))
    except struct.error:
        note_strings(content, data)


def _texts(content: Content, data: bytes) -> Iterator[tuple[int, str]]:
    count = min(struct.unpack_from("<4xI", data)[0], 1_000)
    places = dict(struct.iter_unpack("<II", data[8 : 8 + 8 * count]))
    page = struct.unpack_from("<4xH", data, places[_CODE_PAGE])[0] if _CODE_PAGE in places else 0
    for number, place in places.items():
        kind, size = struct.unpack_from("<H2xI", data, place) if number > _CODE_PAGE else (0, 0)
        if kind == _NARROW:
            yield number, data[place + 8 : place + 8 + size].decode(codec_of(page), "replace")
        elif kind == _WIDE:
            yield number, utf16(data[place + 8 : place + 8 + 2 * size])
        elif kind == _BLOB:
            for target in wide_strings(data[place + 8 : place + 8 + size]):
                if ":" in target or "@" in target:
                    add_target(content, target)
