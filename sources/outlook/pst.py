"""Outlook archives, PST and OST: every item in every folder, Deleted Items too."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sources import limits
from sources.errors import UnreadableError, missing_extra
from sources.files.origin import Origin, clean_name
from sources.files.streams import File, Piece, finished, ready, too_large
from sources.messages.drafts import Budget, Draft
from sources.options import ReadOptions
from sources.outlook.mapi import BINARY, DATA, Item, Properties, add_item
from sources.record import Email

_ITEMS_A_PIECE = 200
_METHOD, _EMBEDDED_MESSAGE = 0x3705, 5
_FLAGS, _HAS_ATTACHMENTS = 0x0E07, 0x10
_ITEM_COUNT, _HAS_FOLDERS = 0x3602, 0x360A
_SEARCH_FOLDER = 3

Route = tuple[int, ...] | None
"""The way to a folder from the root, or None for the items that no folder holds."""


def split_pst(file: File, options: ReadOptions) -> Iterator[Piece]:
    origin = file.origin.as_mailbox(options.custodian)
    with file.on_disk() as path, _opened(path) as archive:
        pieces = _pieces(archive, path, origin, options)
        yield from pieces if file.path else finished(pieces)
        # [MS-PST] 2.2.2.5: the header gives the size that the file should have.
        size = file.head[168:172] if file.head[10] < 21 else file.head[184:192]
        if path.stat().st_size < int.from_bytes(size, "little"):
            yield ready(origin.unreadable("the file is cut short", unlisted=True))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        import pypff
    except ImportError:
        raise missing_extra("pst") from None
    with path.open("rb") as stream:
        archive = pypff.file()
        archive.open_file_object(stream)
        try:
            yield archive
        finally:
            archive.close()


def _pieces(archive: Any, path: Path, origin: Origin, options: ReadOptions) -> Iterator[Piece]:
    def ranges(route: Route, name: str, count: int) -> Iterator[Piece]:
        for start in range(0, count, _ITEMS_A_PIECE):
            indexes = range(start, min(count, start + _ITEMS_A_PIECE))
            size = len(indexes) * limits.SHARE_BYTES // _ITEMS_A_PIECE
            yield Piece(size, partial(_read, path, route, name, indexes, origin, options))

    seen = set()

    def folders(route: tuple[int, ...], name: str) -> Iterator[Piece]:
        try:
            folder = _folder(archive, route)
            # A search folder only points at items that other folders hold.
            if folder.identifier & 0x1F == _SEARCH_FOLDER or folder.identifier in seen:
                return
            seen.add(folder.identifier)
            name = f"{name}{clean_name(folder.name or '')}/" if route else ""
            inner = folder.number_of_sub_folders
            own = _properties(Draft(Budget(options)), folder.get_record_set(0))
            count = -1
            with suppress(OSError):
                count = folder.number_of_sub_messages
        except Exception:
            yield _unlisted(origin, route, name)
            return
        yield from ranges(route, name, count)
        # The library shows a folder whose list is lost as an empty one.
        if count < own.integer(_ITEM_COUNT) or (own.integer(_HAS_FOLDERS) and not inner):
            yield _unlisted(origin, route, name)
        for index in range(inner):
            yield from folders((*route, index), name)

    yield from folders((), "")
    yield from ranges(None, "Orphans/", archive.number_of_orphan_items)


def _unlisted(origin: Origin, route: tuple[int, ...], name: str) -> Piece:
    folder = _place(origin, route, name, "folder")
    return ready(folder.unreadable("a damaged folder, whose items cannot be listed", unlisted=True))


def _place(origin: Origin, route: Route, name: str, position: int | str) -> Origin:
    """Folders may share a name, so the id has the folder's number and the source its name too."""
    folders = ["orphan"] if route is None else [str(index + 1) for index in route]
    place = origin.item(".".join([*folders, str(position)]))
    return place._replace(source=f"{place.source} ({name.rstrip('/')})")


def _folder(archive: Any, route: tuple[int, ...]) -> Any:
    folder = archive.root_folder
    for index in route:
        folder = folder.get_sub_folder(index)
    return folder


def _read(
    path: Path, route: Route, name: str, indexes: range, origin: Origin, options: ReadOptions
) -> Iterator[Email]:
    with _opened(path) as archive:
        get = archive.get_orphan_item if route is None else _folder(archive, route).get_sub_message
        for index in indexes:
            draft = Draft(Budget(options))
            with draft.guarded():
                add_item(draft, _item(draft, get(index)))
            yield draft.email(_place(origin, route, name, index + 1))


def _item(draft: Draft, message: Any) -> Item:
    item = Item(_properties(draft, message.get_record_set(0)))
    if not hasattr(message, "recipients"):
        # An item of a kind that the library does not know.
        if item.properties.integer(_FLAGS) & _HAS_ATTACHMENTS:
            draft.faults.append("its attachments cannot be read")
        return item
    with draft.guarded():
        if (recipients := message.recipients) is not None:
            item.recipients = [_properties(draft, row) for row in recipients.record_sets]
    with draft.guarded():
        count = message.number_of_attachments
        item.attachments = (partial(_attachment, draft, message, index) for index in range(count))
    return item


def _attachment(draft: Draft, message: Any, index: int) -> tuple[Properties, Item | None]:
    attachment = message.get_attachment(index)
    own = _properties(draft, attachment.get_record_set(0), skip=DATA)
    if own.integer(_METHOD) == _EMBEDDED_MESSAGE:
        return own, _item(draft, _embedded_message(attachment))
    if own.integer(_METHOD) in (1, 6):
        if attachment.size > limits.MESSAGE_BYTES:
            raise too_large()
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


def _properties(draft: Draft, record_set: Any, skip: int | None = None) -> Properties:
    found = Properties()
    for index in range(record_set.number_of_entries):
        with draft.guarded():
            entry = record_set.get_entry(index)
            if entry.entry_type != skip and (data := entry.data):
                found[entry.entry_type] = entry.value_type, data
    return found
