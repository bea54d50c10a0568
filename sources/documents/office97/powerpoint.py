"""PowerPoint's binary format ([MS-PPT]), in which records hold other records."""

import re
import struct
from collections.abc import Callable

from sources import limits
from sources.content import Content
from sources.documents.fields import note_lines, without_prompts
from sources.documents.metafiles import add_picture
from sources.documents.office97.drawings import add_drawings, inflated
from sources.documents.strings import note_strings, utf16
from sources.errors import LockedError

_WIDE_TEXT, _NARROW_TEXT, _STRING = 0x0FA0, 0x0FA8, 0x0FBA
_MASTERS, _OBJECT, _TAG_DATA, _SOUND, _METAFILE = (0x03F8, 0x0FC9), 0x1011, 0x138B, 0x07E7, 0x0FC1
_ENCRYPTED = bytes.fromhex("dfc4d1f3")
# Fonts, and the themes and layouts that a later PowerPoint packs for its own use.
_TEXTLESS = {0x0FB7, 0x0FB8, 0x040E, 0x040F, 0x041E, 0x0423, 0x0425, 0x0428, 0x2B0B, 0x2B0D}
# The rules for breaking lines, and animations, whose strings are the names of their effects.
_TEXTLESS |= {0x0FC8, 0xF144}
_CONTAINER = 0xF
_DRAWING_RECORDS = range(0xF000, 0xF200)
_CONTROL = re.compile("[\0-\x08\x0e-\x1f]")


def add_powerpoint(content: Content, stream: Callable[[str], bytes]) -> None:
    data, user, pictures = map(stream, ("PowerPoint Document", "Current User", "Pictures"))
    if user[12:16] == _ENCRYPTED:
        raise LockedError
    texts: list[str] = []
    with content.guarded():
        _read_records(content, data, texts)
    content.add_text("\n".join(texts))
    if name := user[28 : 28 + int.from_bytes(user[20:22], "little")].decode("cp1252", "replace"):
        content.add_note("" if name == "Current User" else name, "Saved by")
    if not add_drawings(content, pictures) and len(pictures) > limits.LOGO_BYTES:
        add_picture(content, b"")


def _read_records(content: Content, data: bytes, texts: list[str]) -> None:
    position = master_end = 0
    while position + 8 <= len(data):
        options, kind, size = struct.unpack_from("<HHI", data, position)
        start, position = position, position + 8
        if kind in _MASTERS:
            master_end = position + size
        if (options & _CONTAINER == _CONTAINER or kind == _TAG_DATA) and kind not in _TEXTLESS:
            continue
        record, position = data[position : position + size], position + size
        if kind in (_WIDE_TEXT, _NARROW_TEXT):
            text = utf16(record) if kind == _WIDE_TEXT else record.decode("latin-1")
            text = _CONTROL.sub(" ", re.sub("[\r\x0b\x0c]", "\n", text))
            if start < master_end:
                note_lines(content, text)
            elif text != "*" and (text := without_prompts(text)):
                texts.append(text)
        elif kind == _STRING:
            # Comments and their authors, footers, link targets and the names of slides.
            if not (text := utf16(record)).startswith("___PPT"):
                content.add_note(text)
        elif kind == _OBJECT:
            with content.guarded():
                content.count_part()
                content.add_file("", inflated(content, record[4:]) if options >> 4 else record)
        elif kind == _SOUND:
            content.faults.append("a sound recording")
        elif kind in _DRAWING_RECORDS or kind == _METAFILE:
            add_drawings(content, data[start:position])
        elif kind not in _TEXTLESS and size > 5:
            note_strings(content, record)
        if len(record) < size:
            raise EOFError
