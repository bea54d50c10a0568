"""What the first bytes of a file say about its kind."""

import re
import struct

OLE = b"\xd0\xcf\x11\xe0"
"""A compound file: a .msg, or a document of Office 97 to 2003."""
TNEF = b"\x78\x9f\x3e\x22"
"""Outlook's winmail.dat."""
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
PST, PARQUET = b"!BDN", b"PAR1"
APPLE_SINGLE, APPLE_DOUBLE = b"\x00\x05\x16\x00", b"\x00\x05\x16\x07"
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x13\x15-\x19]")
_JPEG_FRAME = re.compile(rb"\xff[\xc0-\xc3]")
_PICTURE = re.compile(rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM....\0{4}|RIFF....WEBP")


def is_picture(data: bytes) -> bool:
    return bool(_PICTURE.match(data))


def picture_size(data: bytes) -> tuple[int, int] | None:
    """Width and height in pixels, if the header of a PNG, GIF, BMP or JPEG gives them."""
    try:
        if data.startswith(b"\x89PNG"):
            width, height = struct.unpack_from(">II", data, 16)
        elif data.startswith(b"GIF"):
            width, height = struct.unpack_from("<HH", data, 6)
        elif data.startswith(b"BM"):
            width, height = struct.unpack_from("<HH" if data[14:15] == b"\x0c" else "<ii", data, 18)
        elif data.startswith(b"\xff\xd8"):
            position = 2
            while not _JPEG_FRAME.match(data, position):
                mark, size = struct.unpack_from(">BxH", data, position)
                if mark != 0xFF:
                    return None
                position += 2 + size
            height, width = struct.unpack_from(">HH", data, position + 5)
        else:
            return None
    except struct.error:
        return None
    return abs(width), abs(height)


def is_tar(data: bytes) -> bool:
    return data[257:262] == b"ustar"


def is_binary(data: bytes) -> bool:
    """Whether more than a hundredth of its first bytes are control characters."""
    sample = data[:8192].rstrip(b"\0")
    return not data.startswith(UTF16_MARKS) and len(_CONTROL.findall(sample)) * 100 > len(sample)
