"""winmail.dat ([MS-OXTNEF]).

It often holds the body of a message, so every installation must be able to read it. That rules out
tnefparse, which is under the LGPL and so could only be an extra.
"""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from sources.content import Content
from sources.errors import UnreadableError
from sources.outlook.items import add_item
from sources.outlook.people import AUTHOR, SENDER, Role
from sources.outlook.properties import (
    ANSI,
    BINARY,
    BODY,
    CLASS,
    CODE_PAGE,
    DATA,
    END,
    FIRST_NAMED,
    MANY,
    OBJECT,
    RECEIVED,
    SENT,
    SHORT_NAME,
    START,
    SUBJECT,
    UNKNOWN_PART,
    Item,
    Name,
    Properties,
    name_of,
)

_NEW_ATTACHMENT, _RECIPIENTS, _FROM = 0x9002, 0x9004, 0x8000
_PROPERTY_LISTS = (0x9003, 0x9005)
# The older attributes, as the properties that took their place.
_STRINGS = {0x8004: SUBJECT, 0x8008: CLASS, 0x800C: BODY, 0x8010: SHORT_NAME}
_BYTES = {0x800F: DATA, 0x9007: CODE_PAGE}
_DATES = {0x8005: SENT, 0x8006: RECEIVED, 0x0006: START, 0x0007: END}
_DATE = 3
_OF_ATTACHMENT = 2
"""The level of an attribute that belongs to the latest attachment, and not to the message."""
_ON_BEHALF = (0x0000, 0x0001)
# Ids, flags, times of change, a file's icon and short name, and the version of the format.
_TEXTLESS = {0x0002, 0x0008, 0x0009, 0x0600, 0x0006, 0x8007, 0x8009, 0x800A, 0x800B, 0x800D}
_TEXTLESS |= {0x8011, 0x8012, 0x8013, 0x8020, 0x9001, 0x9006, _NEW_ATTACHMENT}
# The bytes that each type of fixed size takes.
_SIZES = dict.fromkeys([1, 2, 3, 4, 0x0A, 0x0B], 4) | dict.fromkeys([5, 6, 7, 0x14, 0x40], 8)
_SIZES[0x48] = 16
_MESSAGE_INTERFACE = bytes.fromhex("0703020000000000c000000000000046")


def add_tnef(content: Content, data: bytes) -> None:
    add_item(content, read_tnef(content, data))


def read_tnef(content: Content, data: bytes) -> Item:
    item = _item(content, data)
    item.find_charsets()
    return item


def _item(content: Content, data: bytes) -> Item:
    item = Item()
    attachments: list[Properties] = []
    names: dict[int, Name] = {}
    stream = io.BytesIO(data[6:])
    with content.guarded():
        # Mail gateways may add a line end after the last attribute.
        while len(header := stream.read(9)) > 2:
            level, name, kind, size = struct.unpack("<BHHI", header)
            value = _take(stream, size + 2)[:-2]
            if name == _NEW_ATTACHMENT or (level == _OF_ATTACHMENT and not attachments):
                content.count_part()
                attachments.append(Properties())
            owner = attachments[-1] if level == _OF_ATTACHMENT else item.properties
            with content.guarded():
                if name in _PROPERTY_LISTS:
                    _read_properties(
                        io.BytesIO(value), owner, {} if level == _OF_ATTACHMENT else names
                    )
                elif name == _RECIPIENTS:
                    rows = io.BytesIO(value)
                    for _ in range(_number(rows)):
                        item.recipients.append(_read_properties(rows, Properties(), {}))
                else:
                    for number, older in _older(name, kind, value):
                        owner.setdefault(number, older)
    item.resolve_names(names)
    for own in attachments:
        with content.guarded():
            item.attachments.append(_attachment(content, own))
    return item


def _attachment(content: Content, own: Properties) -> tuple[Properties, Item | None]:
    kind, data = own.get(DATA, (0, b""))
    if kind == OBJECT:
        content.budget.unpack(len(data))
        if data.startswith(_MESSAGE_INTERFACE):
            return own, _item(content, data[16:])
        own[DATA] = BINARY, data[16:]
    return own, None


def _older(name: int, kind: int, value: bytes) -> Iterator[tuple[int, tuple[int, bytes]]]:
    """The properties that one of the older attributes stands for."""
    if name in _STRINGS:
        yield _STRINGS[name], (ANSI, value)
    elif name in _BYTES:
        yield _BYTES[name], (BINARY, value[:4] if _BYTES[name] == CODE_PAGE else value)
    elif name in _DATES and kind == _DATE:
        with suppress(ValueError, struct.error):
            since = datetime(*struct.unpack_from("<6H", value)) - datetime(1601, 1, 1)
            yield _DATES[name], (BINARY, (int(since.total_seconds()) * 10**7).to_bytes(8, "little"))
    elif name == _FROM:
        end = 8 + int.from_bytes(value[4:6], "little")
        yield from _person(SENDER, value[8:end], value[end:])
    elif name in _ON_BEHALF:
        end = 2 + int.from_bytes(value[:2], "little")
        yield from _person(AUTHOR, value[2:end], value[end + 2 :])
    elif name not in _TEXTLESS and value.strip(b"\0"):
        raise UnreadableError(UNKNOWN_PART)


def _person(role: Role, name: bytes, address: bytes) -> Iterator[tuple[int, tuple[int, bytes]]]:
    yield role.name, (ANSI, name.partition(b"\0")[0])
    # Its kind stands in front, as in SMTP:ann@example.com.
    yield role.address, (ANSI, address.lstrip(b"\0").partition(b"\0")[0].split(b":", 1)[-1])


def _read_properties(stream: io.BytesIO, found: Properties, names: dict[int, Name]) -> Properties:
    for _ in range(_number(stream)):
        kind, number = struct.unpack("<HH", _take(stream, 4))
        if number >= FIRST_NAMED:
            property_set, has_name, value = _take(stream, 16), _number(stream), _number(stream)
            text = _take(stream, value + -value % 4 if has_name else 0)
            name = text.decode("utf-16-le", "replace").rstrip("\0") if has_name else value
            # Writers give all of them one number, since each carries its name.
            number = FIRST_NAMED + len(names)
            names[number] = name_of(property_set, name)
        fixed = _SIZES.get(kind & ~MANY)
        for _ in range(1 if fixed and not kind & MANY else _number(stream)):
            size = fixed or _number(stream)
            found.add_value(number, kind, _take(stream, size))
            stream.read(-size % 4)
    return found


def _number(stream: io.BytesIO) -> int:
    return int.from_bytes(_take(stream, 4), "little")


def _take(stream: io.BytesIO, size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data
