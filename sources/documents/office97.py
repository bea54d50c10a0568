"""Word, Excel and PowerPoint files of 1997 to 2003.

Most attachments in older mail are these. The one library that reads .doc and .ppt takes 100 MB.
"""

import io
import re
import struct
from collections.abc import Iterator
from typing import Any

from sources import limits
from sources.charsets import decode
from sources.content import SCANNED, Content
from sources.documents.office import add_sheets
from sources.errors import UnreadableError

_OBJECTS = ("Package", "CONTENTS", "\x01Ole10Native")


def add_binary(content: Content, data: bytes) -> None:
    """The formats of Office 97 to 2003, which keep their parts in one compound file."""
    from olefile import OleFileIO

    with OleFileIO(io.BytesIO(data)) as file:
        if file.exists("EncryptedPackage") or file.exists("EncryptedSummary"):
            raise UnreadableError("encrypted")
        if file.exists("WordDocument"):
            content.add_text(_word_text(file))
        elif file.exists("Workbook") or file.exists("Book"):
            add_sheets(content, data)
        elif file.exists("PowerPoint Document"):
            content.add_text("\n".join(_slide_texts(file.openstream("PowerPoint Document").read())))
        elif not any(map(file.exists, _OBJECTS)):
            raise UnreadableError("an unsupported kind of file")
        # Word keeps its pictures in the first of these streams, and PowerPoint in the second.
        pictures = sum(file.get_size(name) for name in ("Data", "Pictures") if file.exists(name))
        if pictures > (limits.LOGO_BYTES if content.texts else 0):
            content.faults.append(SCANNED)
        _add_objects(content, file)


def _add_objects(content: Content, file: Any) -> None:
    """Files embedded in a document."""
    for path in file.listdir():
        if path[-1] in _OBJECTS:
            data = file.openstream(path).read()
            # A packaged file follows its label and two paths.
            if wrapper := re.match(rb"(?s).{6}[^\0]*\0[^\0]*\0.{8}[^\0]*\0.{4}", data):
                data = data[wrapper.end() :] if path[-1].endswith("Native") else data
            content.count_part()
            content.budget.unpack(len(data))
            content.add_file("", data)
        elif len(path) > 1 and path[-1] in ("WordDocument", "Workbook", "Book"):
            content.faults.append("a document embedded in it was not read")


def _word_text(file: Any) -> str:
    """[MS-DOC] 2.4.1: the text is a list of pieces, each in Windows-1252 or UTF-16."""
    main = file.openstream("WordDocument").read()
    version, flags = struct.unpack_from("<H6xH", main, 2)
    if flags & 0x100:
        raise UnreadableError("encrypted")
    if version < 0xC0:
        if flags & 4:
            raise UnreadableError("a fast-saved Word 95 file, which is not supported")
        start, end = struct.unpack_from("<II", main, 0x18)
        return _without_marks(decode(main[start:end], "cp1252"))
    table = file.openstream("1Table" if flags & 0x200 else "0Table").read()
    (position,) = struct.unpack_from("<I", main, 0x1A2)
    while table[position] == 1:
        position += 3 + struct.unpack_from("<H", table, position + 1)[0]
    count = (struct.unpack_from("<I", table, position + 1)[0] - 4) // 12
    ends = struct.unpack_from(f"<{count + 1}I", table, position + 5)
    if list(ends) != sorted(ends) or ends[-1] > len(main):
        raise UnreadableError("damaged")
    pieces = []
    for index in range(count):
        (place,) = struct.unpack_from("<I", table, position + 11 + 4 * count + 8 * index)
        size = ends[index + 1] - ends[index]
        if place & 0x40000000:
            place = (place & 0x3FFFFFFF) // 2
            pieces.append(main[place : place + size].decode("cp1252", "replace"))
        else:
            pieces.append(main[place : place + 2 * size].decode("utf-16-le", "replace"))
    return _without_marks("".join(pieces))


def _without_marks(text: str) -> str:
    text = re.sub("\x13[^\x13-\x15]*[\x14\x15]|\x1f", "", text).replace("\x1e", "-")
    return re.sub("[\x00-\x08\x0e-\x1f]", " ", re.sub("[\x0b\x0c\r]", "\n", text))


def _slide_texts(data: bytes) -> Iterator[str]:
    """[MS-PPT] 2.3.1: records inside records, of which two kinds hold text."""
    position = 0
    while position + 8 <= len(data):
        version, kind, size = struct.unpack_from("<HHI", data, position)
        position += 8
        if kind in (0x0FA0, 0x0FA8):
            encoding = "utf-16-le" if kind == 0x0FA0 else "latin-1"
            yield _without_marks(data[position : position + size].decode(encoding, "replace"))
        # A container is entered, but not the master slides, which hold only prompts.
        if version & 0xF != 0xF or kind == 0x03F8:
            position += size
