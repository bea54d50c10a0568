"""The calls to libpff, which run in the isolated process and return plain data."""

import struct
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from sources import limits
from sources.content import Budget, Content
from sources.errors import UnreadableError
from sources.files.streams import too_large
from sources.messages.stubs import DETACHED
from sources.options import DEFAULTS
from sources.outlook.properties import (
    ANSI,
    BINARY,
    DATA,
    FLAGS,
    HAS_ATTACHMENTS,
    MANY,
    METHOD,
    UNICODE,
    Item,
    Name,
    Properties,
    named_properties,
)

# The ways in which something is attached.
_FILE, _EMBEDDED_MESSAGE, _EMBEDDED_OBJECT = 1, 5, 6
_ITEM_COUNT, _HAS_FOLDERS = 0x3602, 0x360A
_SEARCH_FOLDER = 3

Route = tuple[int, ...] | None
"""The way to a folder from the root, or None for the items that no folder holds."""


class Listing(NamedTuple):
    identifier: int
    name: str
    items: int
    folders: int
    is_whole: bool


def listing(path: Path, route: tuple[int, ...]) -> Listing | None:
    """None for a search folder, which only points at items that other folders hold."""
    folder = _folder(_archive(path), route)
    if folder.identifier & 0x1F == _SEARCH_FOLDER:
        return None
    own = _properties(Content(Budget(DEFAULTS)), folder.get_record_set(0))
    inner, count = folder.number_of_sub_folders, -1
    with suppress(OSError):
        count = folder.number_of_sub_messages
    # The library shows a folder whose list is lost as an empty one.
    is_whole = count >= own.integer(_ITEM_COUNT) and bool(inner or not own.integer(_HAS_FOLDERS))
    return Listing(folder.identifier, folder.name or "", count, inner, is_whole)


def orphans(path: Path) -> int:
    return int(_archive(path).number_of_orphan_items)


def item(path: Path, route: Route, index: int) -> tuple[Item, list[str]]:
    """The item with all its attachments, and what went wrong in loading them."""
    archive, content = _archive(path), Content(Budget(DEFAULTS))
    get = archive.get_orphan_item if route is None else _folder(archive, route).get_sub_message
    found = _item(content, get(index), _names(archive))
    found.find_charsets()
    return found, content.faults


def close() -> None:
    _folder.cache_clear()
    _names.cache_clear()
    _opened.cache_clear()


def _archive(path: Path) -> Any:
    return _opened(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _opened(path: Path, _changed: int) -> Any:
    """Kept open from call to call, since opening reads the index of every item."""
    import pypff

    archive = pypff.file()
    archive.open_file_object(path.open("rb"))
    return archive


@lru_cache(maxsize=1)
def _folder(archive: Any, route: tuple[int, ...]) -> Any:
    folder = archive.root_folder
    for index in route:
        folder = folder.get_sub_folder(index)
    return folder


@lru_cache(maxsize=1)
def _names(archive: Any) -> dict[int, Name]:
    """The archive's named properties. If their list is damaged they are read with no label."""
    with suppress(OSError, AttributeError):
        table = archive.name_to_id_map.get_record_set(0)
        return named_properties(_properties(Content(Budget(DEFAULTS)), table))
    return {}


def _item(content: Content, message: Any, names: dict[int, Name]) -> Item:
    found = Item(_properties(content, message.get_record_set(0)))
    found.resolve_names(names)
    has_files = found.properties.integer(FLAGS) & HAS_ATTACHMENTS
    if not hasattr(message, "recipients"):
        # An item of a kind that the library does not know.
        if has_files:
            content.faults.append("its attachments cannot be read")
        return found
    with content.guarded():
        if (recipients := message.recipients) is not None:
            found.recipients = [_properties(content, row) for row in recipients.record_sets]
    with content.guarded():
        for index in range(message.number_of_attachments):
            content.count_part()
            with content.guarded():
                found.attachments.append(_attachment(content, message, index, names))
        if has_files and not message.number_of_attachments:
            content.faults.append(DETACHED)
    return found


def _attachment(
    content: Content, message: Any, index: int, names: dict[int, Name]
) -> tuple[Properties, Item | None]:
    attachment = message.get_attachment(index)
    own = _properties(content, attachment.get_record_set(0), skip=DATA)
    if own.integer(METHOD) == _EMBEDDED_MESSAGE:
        return own, _item(content, _embedded_message(attachment), names)
    if own.integer(METHOD) in (_FILE, _EMBEDDED_OBJECT):
        if attachment.size > limits.MESSAGE_BYTES:
            raise too_large()
        content.budget.unpack(attachment.size)
        own[DATA] = BINARY, attachment.read_buffer(attachment.size) if attachment.size else b""
    return own, None


def _embedded_message(attachment: Any) -> Any:
    """The bindings leave out libpff's call for this, so it is made directly.

    It relies on the handle being the first field of the object: hence the pinned version.
    """
    import ctypes

    import pypff

    library = ctypes.PyDLL(pypff.__file__)
    handle = ctypes.c_void_p.from_address(id(attachment) + object.__basicsize__)
    found = ctypes.c_void_p()
    if not hasattr(library, "pypff_item_new"):
        raise UnreadableError("an attached message, which this build of libpff cannot open")
    if library.libpff_attachment_get_item(handle, ctypes.byref(found), None) != 1:
        raise UnreadableError("damaged")
    wrap = library.pypff_item_new
    wrap.restype = ctypes.py_object
    return wrap(ctypes.py_object(pypff.message), found, ctypes.py_object(attachment))


def _properties(content: Content, record_set: Any, skip: int | None = None) -> Properties:
    found = Properties()
    for index in range(record_set.number_of_entries):
        with content.guarded():
            entry = record_set.get_entry(index)
            if entry.entry_type != skip and (data := entry.data):
                for value in _values(entry.value_type, data):
                    found.add_value(entry.entry_type, entry.value_type, value)
    return found


def _values(kind: int, data: bytes) -> list[bytes]:
    """[MS-PST] 2.3.3.4.2: several values of any length follow their count and their offsets."""
    if kind not in (MANY | UNICODE, MANY | ANSI, MANY | BINARY):
        return [data]
    starts = struct.unpack_from(f"<{int.from_bytes(data[:4], 'little')}I", data, 4)
    return [data[start:end] for start, end in pairwise([*starts, len(data)])]
