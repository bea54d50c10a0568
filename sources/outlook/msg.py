"""Outlook .msg files ([MS-OXMSG]).

python-oxmsg gives no attached message or RTF body, and extract-msg is under the GPL.
"""

import io
import struct
from typing import Any

from olefile import OleFileIO

from sources.content import Content
from sources.outlook.mapi import Item, Properties, add_item

_VALUE, _FIXED = "__substg1.0_", "__properties_version1.0"
_MESSAGE = f"{_VALUE}3701000d"
_STREAM = 2


def is_msg(data: bytes) -> bool:
    if _VALUE.encode("utf-16-le") not in data:
        return False
    with OleFileIO(io.BytesIO(data)) as file:
        return bool(file.exists(_FIXED))


def add_msg(content: Content, data: bytes) -> None:
    with OleFileIO(io.BytesIO(data)) as file:
        known = len(file.parsing_issues)
        add_item(content, _item(content, file, file.root, 32))
        # The library notes a stream that ends early, and goes on.
        if len(file.parsing_issues) > known or _FIXED not in file.root.kids_dict:
            content.faults.append("damaged or cut short")


def _item(content: Content, file: Any, storage: Any, header_size: int) -> Item:
    item = Item(_properties(content, file, storage, header_size))
    for name, kid in sorted(storage.kids_dict.items()):
        with content.guarded():
            if name.startswith("__recip_"):
                item.recipients.append(_properties(content, file, kid, 8))
            elif name.startswith("__attach_"):
                content.count_part()
                message = kid.kids_dict.get(_MESSAGE)
                is_message = message is not None and _FIXED in message.kids_dict
                inner = _item(content, file, message, 24) if is_message else None
                item.attachments.append((_properties(content, file, kid, 8), inner))
    return item


def _properties(content: Content, file: Any, storage: Any, header_size: int) -> Properties:
    fixed, found = Properties(), Properties()
    for name, kid in storage.kids_dict.items():
        if kid.entry_type != _STREAM or not (name == _FIXED or len(name) == len(_MESSAGE)):
            continue
        content.budget.unpack(kid.size)
        # By its sectors, since the library's lookup by name searches every entry again.
        data = file._open(kid.isectStart, kid.size).read()
        if name == _FIXED:
            for start in range(header_size, len(data) - 15, 16):
                kind, number, value = struct.unpack_from("<HH4x8s", data, start)
                if kind in (0x03, 0x40):
                    fixed[number] = kind, value[:4] if kind == 0x03 else value
        elif name.startswith(_VALUE):
            found[int(name[-8:-4], 16)] = int(name[-4:], 16), data
    return Properties(fixed | found)
