"""The source of a document's macros ([MS-OVBA] 2.4.1)."""

import re

from sources.content import Content

_SOURCE = re.compile(rb"(?s)\x01.[\xb0-\xbf]\0Attribut\0e")
_CHUNK = 4096


def note_macros(content: Content, module: bytes) -> None:
    """A module's stream holds compiled code, and then its source, compressed."""
    if not (found := _SOURCE.search(module)):
        if module.strip(b"\0"):
            content.faults.append("a macro that cannot be read")
        return
    source, position = bytearray(), found.start() + 1
    while position + 2 < len(module):
        header = int.from_bytes(module[position : position + 2], "little")
        end = position + 3 + (header & 0xFFF)
        chunk, position = module[position + 2 : end], end
        content.budget.unpack(_CHUNK)
        content.check_time()
        source += _expanded(chunk) if header & 0x8000 else chunk
    for line in source.decode("cp1252", "replace").splitlines():
        if not line.startswith("Attribute VB_"):
            content.add_note(line, "Macro")


def _expanded(chunk: bytes) -> bytearray:
    found, position = bytearray(), 0
    while position < len(chunk) and len(found) < _CHUNK:
        flags, position = chunk[position], position + 1
        for bit in range(8):
            if not flags >> bit & 1:
                found += chunk[position : position + 1]
                position += 1
            elif position + 1 < len(chunk):
                token = int.from_bytes(chunk[position : position + 2], "little")
                bits = min(12, max(4, (len(found) - 1).bit_length()))
                back, size = (token >> 16 - bits) + 1, (token & 0xFFFF >> bits) + 3
                found += (found[-back:] * (size // back + 1))[:size]
                position += 2
    return found
