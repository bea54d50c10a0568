"""Keeps the bytes of a mailbox or archive that may turn out not to be readable.

The record that stands for its missing mail then has the whole file as its original.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sources import limits
from sources.files.origin import file_name
from sources.files.streams import File
from sources.files.tasks import Task, finished_task
from sources.messages.mbox import holds_messages
from sources.record import Email


class KeptOriginal:
    """Read its `file` in place of the one given. What is not on disk is kept as it goes by."""

    def __init__(self, file: File) -> None:
        self.file = file
        self._blocks: list[bytes] | None = None
        self._data = file.head if file.is_short and not file.fault else None
        self._room = limits.MESSAGE_BYTES
        # A mailbox that breaks off has already given all of its bytes as messages.
        if not (self._data or file.path or file.fault or holds_messages(file.head, file.suffix)):
            self._blocks = []
            self._rest = self._keeping(file.blocks())
            self.file = File(file.origin, self._rest, unpack_limit=file.unpack_limit)

    def finish(self) -> None:
        """Take what is left of the file, once nothing else will read it."""
        with suppress(Exception):
            while self._blocks is not None and next(self._rest, None) is not None:
                pass

    def given_to(self, unlisted: Email) -> Task:
        """The record with the bytes, unless they are too many or have not all gone by."""
        path = self.file.path
        with suppress(OSError):
            if self._data is None and path and path.stat().st_size <= self._room:
                self._data = path.read_bytes()
        # Thousands of locked files in one archive must not each carry all of it.
        if self._data is None or len(self._data) > self._room:
            return finished_task(unlisted)
        self._room -= len(self._data)
        name = file_name(self.file.origin)
        return finished_task(
            replace(unlisted, original=self._data, form="file", original_name=name)
        )

    def _keeping(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        size = 0
        for block in blocks:
            size += len(block)
            if size > limits.MESSAGE_BYTES:
                self._blocks = None
            elif self._blocks is not None:
                self._blocks.append(block)
            yield block
        if self._blocks is not None:
            self._data, self._blocks = b"".join(self._blocks), None
