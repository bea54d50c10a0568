"""Outlook archives, PST and OST: every item in every folder, Deleted Items too."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from sources import limits
from sources.content import Budget, Content
from sources.dispatch.children import email_from
from sources.errors import UnreadableError, missing_extra
from sources.files.origin import Origin, clean_name
from sources.files.streams import File
from sources.files.tasks import Task, finished_here, finished_task
from sources.options import ReadOptions
from sources.outlook import libpff
from sources.outlook.eml import item_as_eml
from sources.outlook.items import add_item
from sources.outlook.libpff import Route
from sources.processes.isolated import isolated
from sources.record import Email

_ITEMS_A_TASK = 200
_FIRST_UNICODE_VERSION = 21


def split_pst(file: File, options: ReadOptions) -> Iterator[Task]:
    if not find_spec("pypff"):
        raise missing_extra("pst")
    origin = file.origin.as_mailbox(options.custodian)
    with file.on_disk() as path:
        tasks = _tasks(path, origin, options)
        yield from tasks if file.path else finished_here(tasks)
        isolated(libpff.close)
        if path.stat().st_size < _declared_size(file.head):
            yield finished_task(origin.unreadable("the file is cut short", unlisted=True))


def _declared_size(head: bytes) -> int:
    """[MS-PST] 2.2.2.5: the header gives the size that the file should have."""
    size = head[168:172] if head[10] < _FIRST_UNICODE_VERSION else head[184:192]
    return int.from_bytes(size, "little")


def _tasks(path: Path, origin: Origin, options: ReadOptions) -> Iterator[Task]:
    def ranges(route: Route, name: str, count: int) -> Iterator[Task]:
        for start in range(0, count, _ITEMS_A_TASK):
            indexes = range(start, min(count, start + _ITEMS_A_TASK))
            size = len(indexes) * limits.CHUNK_BYTES // _ITEMS_A_TASK
            yield Task(size, partial(_read, path, route, name, indexes, origin, options))

    seen = set()

    def folders(route: tuple[int, ...], name: str) -> Iterator[Task]:
        try:
            folder = isolated(libpff.listing, path, route, seconds=limits.MESSAGE_SECONDS)
        except UnreadableError:
            yield _unlisted(origin, route, name)
            return
        if folder is None or folder.identifier in seen:
            return
        seen.add(folder.identifier)
        name = f"{name}{clean_name(folder.name)}/" if route else ""
        yield from ranges(route, name, folder.items)
        if not folder.is_whole:
            yield _unlisted(origin, route, name)
        for index in range(folder.folders):
            yield from folders((*route, index), name)

    orphans = isolated(libpff.orphans, path, seconds=limits.MESSAGE_SECONDS)
    yield from folders((), "")
    yield from ranges(None, "Orphans/", orphans)


def _unlisted(origin: Origin, route: tuple[int, ...], name: str) -> Task:
    folder = _place(origin, route, name, "folder")
    return finished_task(
        folder.unreadable("a damaged folder, whose items cannot be listed", unlisted=True)
    )


def _place(origin: Origin, route: Route, name: str, position: int | str) -> Origin:
    """Folders may share a name, so the id has the folder's number and the source its name too."""
    folders = ["orphan"] if route is None else [str(index + 1) for index in route]
    place = origin.item(".".join([*folders, str(position)]))
    return place._replace(source=f"{place.source} ({name.rstrip('/')})")


def _read(
    path: Path, route: Route, name: str, indexes: range, origin: Origin, options: ReadOptions
) -> Iterator[Email]:
    for index in indexes:
        content, original = Content(Budget(options)), None
        with content.guarded():
            item, faults = isolated(libpff.item, path, route, index, seconds=limits.MESSAGE_SECONDS)
            content.faults += faults
            add_item(content, item)
            if options.originals:
                original = item_as_eml(Content(Budget(options), faults=faults), item)
        email = email_from(content, _place(origin, route, name, index + 1), original)
        yield replace(email, form="converted") if original else email
