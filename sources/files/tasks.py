"""A task is some emails that any process can read by itself. Files are cut into tasks."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, cast

from sources.ocr.ahead import read_ahead
from sources.record import Email, NotMail


class Task(NamedTuple):
    size: int
    """About how many bytes it has to read."""
    read: Callable[[], Iterable[Email | NotMail]]
    """A partial of a module's function, so that it can be sent to another process."""


class UnlistedTask(Task):
    """Its one record stands for mail that could not be listed, and has no original yet."""

    __slots__ = ()

    @property
    def record(self) -> Email:
        return cast(Email, next(iter(self.read())))


def finished_task(*found: Email | NotMail) -> Task:
    """A task whose work is already done."""
    size = 0
    for email in (each for each in found if isinstance(each, Email)):
        size += len(email.content) + len(email.original or b"")
        size += sum(len(attachment.original or b"") for attachment in email.attachments)
    first = found[0]
    is_unlisted = isinstance(first, Email) and first.unlisted and first.original is None
    return (UnlistedTask if is_unlisted else Task)(size, partial(list, found))


def finished_here(tasks: Iterable[Task]) -> Iterator[Task]:
    """Read the tasks now, because their file will not last. Each family becomes one task."""
    family: list[Email | NotMail] = []
    for found in read_ahead(tasks):
        if family and not (isinstance(found, Email) and found.attached_to):
            yield finished_task(*family)
            family = []
        family.append(found)
    if family:
        yield finished_task(*family)
