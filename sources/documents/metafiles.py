"""Windows metafiles ([MS-WMF], [MS-EMF]): pasted tables and charts, as text and bitmaps."""

import re
import struct
from collections.abc import Iterator

from sources.content import Content, Picture
from sources.documents.strings import codec_of_font, utf16, wide_strings

TOO_SMALL_FOR_WORDS = 256
"""In bytes, for a picture of a kind that cannot be opened."""

_LONGEST_BLANK_RECORD = 4096
"""An EMF+ picture in a longer record may show words, even if it cannot be taken out."""
_PLACEABLE = b"\xd7\xcd\xc6\x9a"
WMF_HEADER = re.compile(rb"[\x01\x02]\0\x09\0\0[\x01\x03]")
# Where each record keeps its bitmap, or in an EMF the offsets of it.
_WMF_BITMAPS = {0x0940: 22, 0x0B41: 26, 0x0D33: 24, 0x0F43: 28}
_EMF_BITMAPS = {76: 84, 77: 84, 78: 84, 79: 96, 80: 48, 81: 48, 114: 84, 116: 84}
_WMF_DEVICE_BITMAPS = {0x0922, 0x0B23}
_WMF_FONT, _WMF_TEXT, _WMF_EXTENDED_TEXT = 0x02FB, 0x0521, 0x0A32
_EMF_END, _EMF_COMMENT, _EMF_TEXT, _EMF_WIDE_TEXT, _EMF_SMALL_TEXT = 14, 70, 83, 84, 108
_EMF_TEXTS, _EMF_WIDE_TEXTS = 96, 97
_GLYPH_NUMBERS, _NO_RECTANGLE, _SMALL_CHARACTERS = 0x10, 0x100, 0x200
_PLUS_OBJECT, _PLUS_STRING, _PLUS_GLYPHS = 0x4008, 0x401C, 0x4036
_PLUS_PICTURE, _PLUS_CONTINUED = 5, 0x8000
_PICTURE_FILE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*")
# So many filled outlines, with no text among them, may be letters.
_OUTLINES = 200
_WMF_OUTLINES, _EMF_OUTLINES = {0x0324, 0x0538}, {3, 8, 62, 86, 91}

_Text = tuple[int, str]
"""The height at which it is drawn, and the text."""


def is_metafile(data: bytes) -> bool:
    return _is_emf(data) or data.startswith(_PLACEABLE) or bool(WMF_HEADER.match(data))


def add_picture(content: Content, data: bytes) -> None:
    """Add a picture from a document. `data` is empty if it cannot be taken out."""
    content.count_part()
    if is_metafile(data):
        with content.guarded():
            for line in _lines(content, data):
                content.add_note(line)
    else:
        content.pictures.append(Picture(data))


def add_metafile(content: Content, data: bytes) -> None:
    content.add_text("\n".join(_lines(content, data)))


def bitmap_file(header: bytes, pixels: bytes | None = None) -> bytes:
    """A .bmp file made from a bare bitmap. Without `pixels`, they follow in `header`."""
    offset = 0 if pixels is None else 14 + len(header)
    data = header + (pixels or b"")
    return b"BM" + struct.pack("<I4xI", 14 + len(data), offset) + data


def _is_emf(data: bytes) -> bool:
    return data[:4] == b"\x01\0\0\0" and data[40:44] == b" EMF"


def _lines(content: Content, data: bytes) -> list[str]:
    lines: list[list[str]] = []
    height = None
    for top, text in _emf(content, data) if _is_emf(data) else _wmf(content, data):
        if top != height:
            lines.append([])
        # Some programs draw a letter at a time.
        is_letter = len(text) == 1 and bool(lines[-1]) and len(lines[-1][-1].strip()) <= 1
        lines[-1].append(text if is_letter else f" {text}")
        height = top
    return ["".join(line).strip() for line in lines]


def _wmf(content: Content, data: bytes) -> Iterator[_Text]:
    position = 18 + 22 * data.startswith(_PLACEABLE)
    codec, outlines, has_text = "cp1252", 0, False
    while position + 6 <= len(data):
        words, kind = struct.unpack_from("<IH", data, position)
        if not kind:
            break
        if words < 3 or position + 2 * words > len(data):
            raise EOFError
        record, position = data[position : position + 2 * words], position + 2 * words
        outlines += kind in _WMF_OUTLINES
        has_text |= kind in (_WMF_TEXT, _WMF_EXTENDED_TEXT)
        if kind == _WMF_FONT and len(record) > 19:
            codec = codec_of_font(record[19], codec)
        elif kind == _WMF_TEXT:
            text = record[8 : 8 + int.from_bytes(record[6:8], "little")]
            yield int.from_bytes(record[-4:-2], "little"), text.decode(codec, "replace")
        elif kind == _WMF_EXTENDED_TEXT:
            top, _, count, flags = struct.unpack_from("<hhHH", record, 6)
            start = 22 if flags & 6 else 14
            if count:
                yield top, record[start : start + count].decode(codec, "replace")
        elif kind in _WMF_BITMAPS and len(record) > _WMF_BITMAPS[kind] + 12:
            _add_bitmap(content, bitmap_file(record[_WMF_BITMAPS[kind] :]))
        elif kind in _WMF_DEVICE_BITMAPS and len(record) > 1000:
            _add_bitmap(content, b"")
    if outlines > _OUTLINES and not has_text:
        _add_bitmap(content, b"")


def _emf(content: Content, data: bytes) -> Iterator[_Text]:
    position, outlines, has_text = 0, 0, False
    plus = []
    while position + 8 <= len(data):
        kind, size = struct.unpack_from("<II", data, position)
        if size < 8 or position + size > len(data):
            raise EOFError
        record, position = data[position : position + size], position + size
        outlines += kind in _EMF_OUTLINES
        if kind in (_EMF_TEXT, _EMF_WIDE_TEXT, _EMF_TEXTS, _EMF_WIDE_TEXTS, _EMF_SMALL_TEXT):
            has_text = True
            yield from _emf_texts(content, kind, record)
        elif kind in _EMF_BITMAPS and size >= _EMF_BITMAPS[kind] + 16:
            start, length, bits, count = struct.unpack_from("<4I", record, _EMF_BITMAPS[kind])
            if length:
                header, pixels = record[start : start + length], record[bits : bits + count]
                _add_bitmap(content, bitmap_file(header, pixels))
        elif kind == _EMF_COMMENT and record[12:16] == b"EMF+":
            plus.append(record[16:])
        elif kind == _EMF_COMMENT and (start := record.find(b"%PDF-")) > 0:
            content.add_unpacked("", record[start:])
        elif kind == _EMF_END:
            break
    for text in _emf_plus(content, b"".join(plus)):
        # Most files draw their text in both kinds of record, and it is wanted once.
        if not has_text:
            outlines = 0
            yield text
    if outlines > _OUTLINES and not has_text:
        _add_bitmap(content, b"")


def _emf_texts(content: Content, kind: int, record: bytes) -> Iterator[_Text]:
    if kind in (_EMF_TEXTS, _EMF_WIDE_TEXTS):
        is_wide = kind == _EMF_WIDE_TEXTS
        yield from enumerate(wide_strings(record) if is_wide else [record.decode("latin-1")])
        return
    if kind == _EMF_SMALL_TEXT:
        top, count, flags = struct.unpack_from("<iII", record, 12)
        start, is_wide = 36 if flags & _NO_RECTANGLE else 52, not flags & _SMALL_CHARACTERS
    else:
        top, count, start, flags = struct.unpack_from("<iIII", record, 40)
        is_wide = kind == _EMF_WIDE_TEXT
    text = record[start : start + count * (1 + is_wide)]
    if flags & _GLYPH_NUMBERS:
        content.faults.append("a drawing whose letters are stored as shapes")
    elif text:
        yield top, utf16(text) if is_wide else text.decode("cp1252", "replace")


def _emf_plus(content: Content, data: bytes) -> Iterator[_Text]:
    """[MS-EMFPLUS]: a second kind of record, carried in comments."""
    position = 0
    while position + 12 <= len(data):
        kind, flags, size = struct.unpack_from("<HHI", data, position)
        record, position = data[position + 12 : position + size], position + max(size, 12)
        if kind in (_PLUS_STRING, _PLUS_GLYPHS):
            count = int.from_bytes(
                record[8:12] if kind == _PLUS_STRING else record[12:16], "little"
            )
            start = 28 if kind == _PLUS_STRING else 16
            yield position, utf16(record[start : start + 2 * count])
        elif kind == _PLUS_OBJECT and flags >> 8 & 0x7F == _PLUS_PICTURE:
            # A picture file that is whole in one record can be taken out.
            file = None if flags & _PLUS_CONTINUED else _PICTURE_FILE.search(record, 0, 64)
            if file or len(record) > _LONGEST_BLANK_RECORD:
                _add_bitmap(content, record[file.start() :] if file else b"")


def _add_bitmap(content: Content, data: bytes) -> None:
    content.count_part()
    content.pictures.append(Picture(data))
