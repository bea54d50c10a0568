"""Freezes the fields of an Office file, so that each shows what its author last saw.

LibreOffice would otherwise print today's date on a letter, and our own path in its footer.
"""

import io
import re
import struct
import zipfile
from contextlib import suppress

import olefile

from sources import limits

# [MS-DOC] 2.5.6: the pairs of FibRgFcLcb97 that locate the fields of each part of the text.
_FIELD_TABLES = (16, 17, 18, 19, 48, 57, 59)
_PAIRS, _FLAGS, _SECOND_TABLE = 0x9A, 0x0A, 0x200
_FIELD_BEGINS, _QUOTE = 0x13, 35
_FILENAME, _DATE, _TIME = 29, 31, 32
_MARKUP = (
    (re.compile(rb'(instrText[^<>]*>\s*|w:instr="\s*)(?=(?i:FILENAME|DATE|TIME)\b)'), rb"\1FROZEN"),
    (re.compile(rb'(<a:fld [^<>]*type=")(?=datetime)'), rb"\1frozen"),
    (re.compile(rb"(</?text:)(?:file-name|date|time)(?=[\s>/])"), rb"\1span"),
)


def frozen(suffix: str, content: bytes) -> bytes:
    if suffix == ".rtf":
        # Every field is frozen, since no setting stops one from fetching a picture.
        return content.replace(b"\\fldinst", b"\\fldnone")
    # A damaged file can fail in any way. Whether it still opens is for LibreOffice to say.
    with suppress(Exception):
        if suffix == ".doc":
            return _word(content)
        if content.startswith(b"PK"):
            return _package(content)
    return content


def _word(content: bytes) -> bytes:
    with olefile.OleFileIO(copy := io.BytesIO(content), write_mode=True) as file:
        head = file.openstream("WordDocument").read(1024)
        name = "1Table" if struct.unpack_from("<H", head, _FLAGS)[0] & _SECOND_TABLE else "0Table"
        table = bytearray(file.openstream(name).read())
        for pair in _FIELD_TABLES:
            start, size = struct.unpack_from("<II", head, _PAIRS + 8 * pair)
            # Positions of four bytes, one more than the marks of two bytes that follow them.
            for at in range(start + size - (size - 4) // 6 * 2, start + size, 2):
                if table[at] & 0x1F == _FIELD_BEGINS and table[at + 1] in (_FILENAME, _DATE, _TIME):
                    table[at + 1] = _QUOTE
        file.write_stream(name, bytes(table))
        return copy.getvalue()


def _package(content: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as source:
        if sum(each.file_size for each in source.infolist()) > limits.UNPACKED_BYTES:
            return content
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as target:
            for name in dict.fromkeys(source.namelist()):
                part = source.read(name)
                for field, still in _MARKUP if name.endswith(".xml") else ():
                    part = field.sub(still, part)
                target.writestr(name, part)
    return copy.getvalue()
