"""What the first bytes of a file say about its kind."""

import re

OLE, TNEF = b"\xd0\xcf\x11\xe0", b"\x78\x9f\x3e\x22"
ZIP = (b"PK\x03\x04", b"PK\x05\x06")

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x13\x15-\x19]")
_PICTURE = re.compile(rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM....\0{4}|RIFF....WEBP")


def is_picture(data: bytes) -> bool:
    return bool(_PICTURE.match(data))


def is_binary(data: bytes) -> bool:
    sample = data[:8192].rstrip(b"\0")
    is_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return not is_utf16 and len(_CONTROL.findall(sample)) * 100 > len(sample)
