"""The form in which Outlook stores an RTF body ([MS-OXRTFCP]).

The library copies one byte at a time, which took most of the time of reading a .msg file.
"""

import struct
import zlib

from compressed_rtf.compressed_rtf import INIT_DICT

from sources.errors import UnreadableError
from sources.processes.isolated import isolated

_WINDOW = 4096
_QUICK_BYTES = 1_000_000
"""Anything longer may unpack to a great deal, and is left to the isolated process."""


def decompressed_rtf(data: bytes) -> bytes:
    size, length, kind, check = struct.unpack_from("<II4sI", data.ljust(16))
    packed = data[16 : size + 4]
    if kind == b"MELA":
        return packed[:length]
    if kind != b"LZFu" or zlib.crc32(packed, 0xFFFFFFFF) ^ 0xFFFFFFFF != check:
        raise UnreadableError("damaged")
    return _unpacked(packed) if len(packed) < _QUICK_BYTES else isolated(_unpacked, packed)


def _unpacked(packed: bytes) -> bytes:
    """Each bit of a control byte says whether a letter follows, or a run from the window."""
    text = bytearray(b" " * _WINDOW + INIT_DICT)
    start, position, end, control = len(text), 0, len(packed), 1
    while position < end - 1:
        if control == 1:
            control, position = packed[position] | 0x100, position + 1
            continue
        if control & 1:
            run = packed[position] << 8 | packed[position + 1]
            back, length = (len(text) - (run >> 4)) % _WINDOW, (run & 15) + 2
            if not back:
                break
            # A run may reach into the letters that it is itself writing.
            text += text[-back : length - back] if length < back else (text[-back:] * 17)[:length]
            position += 2
        else:
            text.append(packed[position])
            position += 1
        control >>= 1
    return bytes(text[start:])
