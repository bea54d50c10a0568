"""S/MIME: a signed message holds its content in the clear, inside the signature."""

import re
from collections.abc import Iterator

from sources.content import Content
from sources.errors import UnreadableError
from sources.messages.mime import add_message

# The tags of BER, the binary form of a signature.
_WRAPPER, _STRINGS, _STRING, _NO_LENGTH = 0xA0, 0x24, 0x04, 0x80
_HEADERS = re.compile(rb"(?i)\s*(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)*?content-type:")
_SIGNED_DATA = bytes.fromhex("06092a864886f70d010702")
_DATA = bytes.fromhex("06092a864886f70d010701")


def add_smime(content: Content, data: bytes) -> None:
    if _HEADERS.match(data):
        # Outlook stores a message with a detached signature whole, under the same name.
        add_message(content, data)
    elif _SIGNED_DATA in data[:32]:
        add_message(content, b"".join(_content(data, data.index(_DATA) + len(_DATA))))
    else:
        raise UnreadableError("encrypted")


def is_signature(data: bytes) -> bool:
    """Whether a file that is called a signature is one, and holds nothing else."""
    if data.startswith(b"0"):
        return _DATA + b"\xa0" not in data[:256]
    armoured = re.fullmatch(
        rb"(?s)\s*-----BEGIN [^\n]{,40}-----.*-----END [^\n]{,40}-----\s*", data
    )
    return bool(armoured) or (len(data) < 2_000 and data[:1] in b"\x88\x89\xc2")


def _content(data: bytes, position: int) -> Iterator[bytes]:
    """The octet strings in the BER field that starts here, of which there may be several."""
    end = len(data)
    while position < end and data[position] in (_WRAPPER, _STRINGS, _STRING):
        tag, size = data[position], data[position + 1]
        position += 2
        if size > _NO_LENGTH:
            width = size - _NO_LENGTH
            size, position = int.from_bytes(data[position : position + width]), position + width
        elif size == _NO_LENGTH:
            continue
        if tag == _STRING:
            if position + size > len(data):
                raise EOFError
            yield data[position : position + size]
            position += size
        else:
            end = min(end, position + size)
