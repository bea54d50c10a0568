"""winmail.dat ([MS-OXTNEF]).

It often holds the body, so it must be read without an extra, which tnefparse (LGPL) would be.
"""

import io
import struct

from sources.content import Content
from sources.outlook import mapi
from sources.outlook.mapi import Item, Properties

_NEW_ATTACHMENT, _RECIPIENTS = 0x9002, 0x9004
_PROPERTY_LISTS = (0x9003, 0x9005)
# The older attributes, as the properties that took their place.
_ATTRIBUTES = {
    0x8004: mapi.SUBJECT,
    0x800C: mapi.BODY,
    0x800F: mapi.DATA,
    0x8010: mapi.SHORT_NAME,
    0x9007: mapi.CODE_PAGE,
}
_SIZES = dict.fromkeys([1, 2, 3, 4, 0x0A, 0x0B], 4) | dict.fromkeys([5, 6, 7, 0x14, 0x40], 8)
_SIZES[0x48] = 16
_MANY = 0x1000
_MESSAGE_INTERFACE = bytes.fromhex("0703020000000000c000000000000046")


def add_tnef(content: Content, data: bytes) -> None:
    mapi.add_item(content, _item(content, data))


def _item(content: Content, data: bytes) -> Item:
    item = Item()
    attachments: list[Properties] = []
    stream = io.BytesIO(data[6:])
    with content.guarded():
        # Mail gateways may add a line end after the last attribute.
        while len(header := stream.read(9)) > 2:
            level, name, _, size = struct.unpack("<BHHI", header)
            value = _take(stream, size + 2)[:-2]
            if name == _NEW_ATTACHMENT:
                content.count_part()
                attachments.append(Properties())
            owner = attachments[-1] if level == 2 else item.properties
            with content.guarded():
                if name in _PROPERTY_LISTS:
                    _read_properties(io.BytesIO(value), owner)
                elif name == _RECIPIENTS:
                    rows = io.BytesIO(value)
                    for _ in range(_number(rows)):
                        item.recipients.append(_read_properties(rows, Properties()))
                elif name in _ATTRIBUTES:
                    value = value[:4] if _ATTRIBUTES[name] == mapi.CODE_PAGE else value
                    owner.setdefault(_ATTRIBUTES[name], (mapi.ANSI, value))
    for own in attachments:
        with content.guarded():
            item.attachments.append(_attachment(content, own))
    return item


def _attachment(content: Content, own: Properties) -> tuple[Properties, Item | None]:
    kind, data = own.get(mapi.DATA, (0, b""))
    if kind == mapi.OBJECT:
        content.budget.unpack(len(data))
        if data.startswith(_MESSAGE_INTERFACE):
            return own, _item(content, data[16:])
        own[mapi.DATA] = mapi.BINARY, data[16:]
    return own, None


def _read_properties(stream: io.BytesIO, found: Properties) -> Properties:
    for _ in range(_number(stream)):
        kind, number = struct.unpack("<HH", _take(stream, 4))
        if number >= 0x8000:
            _take(stream, 16)
            has_name, size = _number(stream), _number(stream)
            _take(stream, size + -size % 4 if has_name else 0)
        fixed = _SIZES.get(kind & ~_MANY)
        for _ in range(1 if fixed and not kind & _MANY else _number(stream)):
            size = fixed or _number(stream)
            found[number] = kind, _take(stream, size)
            stream.read(-size % 4)
    return found


def _number(stream: io.BytesIO) -> int:
    return int.from_bytes(_take(stream, 4), "little")


def _take(stream: io.BytesIO, size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data
