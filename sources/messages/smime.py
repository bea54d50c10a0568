"""S/MIME: a signed message holds its content in the clear, inside the signature."""

from collections.abc import Iterator

from sources.content import Content
from sources.errors import UnreadableError
from sources.messages.mime import add_message

_SIGNED_DATA = bytes.fromhex("06092a864886f70d010702")
_DATA = bytes.fromhex("06092a864886f70d010701")


def add_smime(content: Content, data: bytes) -> None:
    if data[:13].lower() == b"content-type:":
        # Outlook stores a message with a detached signature whole, under the same name.
        add_message(content, data)
    elif _SIGNED_DATA in data[:32]:
        add_message(content, b"".join(_content(data, data.index(_DATA) + len(_DATA))))
    else:
        raise UnreadableError("encrypted")


def _content(data: bytes, position: int) -> Iterator[bytes]:
    """The octet strings in the BER field that starts here, which may come in chunks."""
    end = len(data)
    while position < end and data[position] in (0xA0, 0x24, 0x04):
        tag, size = data[position], data[position + 1]
        position += 2
        if size > 0x80:
            width = size - 0x80
            size, position = int.from_bytes(data[position : position + width]), position + width
        elif size == 0x80:
            continue
        if tag == 0x04:
            if position + size > len(data):
                raise EOFError
            yield data[position : position + size]
            position += size
        else:
            end = min(end, position + size)
