"""Outlook .msg files ([MS-OXMSG]).

python-oxmsg gives no attached message or RTF body, and extract-msg is under the GPL.
"""

import io
import re
import struct
from typing import Any

from olefile import STGTY_STREAM, OleFileIO

from sources.content import Content
from sources.messages.stubs import DETACHED
from sources.outlook.items import add_item
from sources.outlook.properties import (
    MANY,
    UNICODE,
    UNKNOWN_PART,
    Item,
    Name,
    Properties,
    named_properties,
)
from sources.text.charsets import decode

_VALUE, _FIXED, _NAMES = "__substg1.0_", "__properties_version1.0", "__nameid_version1.0"
_MESSAGE = f"{_VALUE}3701000d"
_PROPERTY = re.compile(rf"{_VALUE}([0-9a-f]{{4}})([0-9a-f]{{4}})(-[0-9a-f]{{8}})?")
# Streams that Windows adds to any compound file start with a control character.
_KNOWN = re.compile(rf"{_FIXED}|{_NAMES}|{_MESSAGE}|__recip_|__attach_|[\x01\x03\x05]")
# The bytes before the first property in the stream of fixed sizes, by what the stream belongs to.
_TOP_HEADER, _EMBEDDED_HEADER, _ROW_HEADER = 32, 24, 8
_INTEGER, _BOOLEAN, _TIME = 0x03, 0x0B, 0x40
_WIDTHS = {_INTEGER: 4, _BOOLEAN: 1, _TIME: 8}


def is_msg(data: bytes) -> bool:
    if _VALUE.encode("utf-16-le") not in data:
        return False
    with OleFileIO(io.BytesIO(data)) as file:
        return bool(file.exists(_FIXED))


def add_msg(content: Content, data: bytes) -> None:
    add_item(content, read_msg(content, data))


def read_msg(content: Content, data: bytes) -> Item:
    with OleFileIO(io.BytesIO(data)) as file:
        known, names = len(file.parsing_issues), {}
        with content.guarded():
            if table := file.root.kids_dict.get(_NAMES):
                names = named_properties(_properties(content, file, table, 0))
        item = _item(content, file, file.root, _TOP_HEADER, names)
        with content.guarded():
            _add_summaries(file, item)
        # The library notes a stream that ends early, and goes on.
        if len(file.parsing_issues) > known or _FIXED not in file.root.kids_dict:
            content.faults.append("damaged or cut short")
    item.find_charsets()
    return item


def _add_summaries(file: Any, item: Item) -> None:
    """Some programs add the title and author that Windows shows for any compound file."""
    streams = (kid.name for kid in file.root.kids if kid.name.startswith("\x05"))
    values = (value for name in streams for value in file.getproperties(name).values())
    texts = (decode(v) if isinstance(v, bytes) else v for v in values if isinstance(v, bytes | str))
    item.user_fields["Summary"] = -1
    item.properties[-1] = UNICODE, "; ".join(filter(None, texts)).encode("utf-16-le")


def _item(
    content: Content, file: Any, storage: Any, header_size: int, names: dict[int, Name]
) -> Item:
    item = Item(_properties(content, file, storage, header_size))
    item.resolve_names(names)
    for name, kid in sorted(storage.kids_dict.items()):
        with content.guarded():
            if name.startswith("__recip_"):
                item.recipients.append(_properties(content, file, kid, _ROW_HEADER))
            elif name.startswith("__attach_"):
                content.count_part()
                message = kid.kids_dict.get(_MESSAGE)
                is_message = message is not None and _FIXED in message.kids_dict
                inner = (
                    _item(content, file, message, _EMBEDDED_HEADER, names) if is_message else None
                )
                item.attachments.append((_properties(content, file, kid, _ROW_HEADER), inner))
    if fixed := storage.kids_dict.get(_FIXED):
        declared = int.from_bytes(_stream(file, fixed)[20:24], "little")
        if declared > len(item.attachments):
            content.faults.append(DETACHED)
    return item


def _properties(content: Content, file: Any, storage: Any, header_size: int) -> Properties:
    fixed, found = Properties(), Properties()
    for name, kid in sorted(storage.kids_dict.items()):
        value = _PROPERTY.fullmatch(name)
        if kid.entry_type != STGTY_STREAM or not (value or name == _FIXED):
            if not _KNOWN.match(name) and (kid.size or kid.kids_dict):
                content.faults.append(UNKNOWN_PART)
            continue
        content.budget.unpack(kid.size)
        data = _stream(file, kid)
        if value:
            number, kind = int(value[1], 16), int(value[2], 16)
            # A property of several values has a stream for their lengths, and one for each.
            if value[3] or not kind & MANY:
                found.add_value(number, kind, data)
            continue
        for start in range(header_size, len(data) - 15, 16):
            kind, number, own = struct.unpack_from("<HH4x8s", data, start)
            if kind in _WIDTHS:
                fixed[number] = kind, own[: _WIDTHS[kind]]
    return Properties(fixed | found)


def _stream(file: Any, entry: Any) -> bytes:
    """It is opened by its sectors, since the library's lookup by name is slow."""
    return bytes(file._open(entry.isectStart, entry.size).read())
