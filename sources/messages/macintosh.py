"""AppleSingle (RFC 1740), in which old Macs sent a file together with its icon and settings."""

import struct

from sources.content import Content
from sources.files.signatures import APPLE_SINGLE

_DATA, _NAME, _COMMENT = 1, 3, 4


def add_apple_file(content: Content, name: str, data: bytes) -> None:
    """AppleDouble has the same layout, and leaves the file itself to another part."""
    count = int.from_bytes(data[24:26])
    entries = {}
    for kind, start, size in struct.iter_unpack(">III", data[26 : 26 + 12 * count]):
        if start + size > len(data):
            raise EOFError
        entries[kind] = slice(start, start + size)
    if _COMMENT in entries:
        content.add_note(data[entries[_COMMENT]].decode("mac-roman"), "Comment")
    if _DATA in entries:
        own_name = data[entries[_NAME]].decode("mac-roman") if _NAME in entries else name
        content.add_unpacked(own_name, data[entries[_DATA]])
    elif data.startswith(APPLE_SINGLE):
        content.faults.append("a Macintosh file that has only resources, which are not read")
