"""Attached zip and tar files, and the documents that are a zip."""

import io
import tarfile
from collections.abc import Iterator
from zipfile import ZipFile, ZipInfo

from sources import limits
from sources.content import Content
from sources.errors import reason_for
from sources.files.packing import open_zip, zip_blocks
from sources.files.signatures import APPLE_DOUBLE
from sources.files.streams import too_large
from sources.text.charsets import decode


class Zip:
    """A zip whose members count against the message's limits as they are unpacked."""

    def __init__(self, content: Content, data: bytes) -> None:
        self._content = content
        self._archive: ZipFile = open_zip(io.BytesIO(data))
        self.members = [m for m in self._archive.infolist() if m.file_size or not m.is_dir()]
        self.names = {member.filename: member for member in self.members}
        for comment in (self._archive.comment, *(member.comment for member in self.members)):
            if comment:
                content.add_note(decode(comment), "Comment")

    def blocks(self, member: ZipInfo) -> Iterator[bytes]:
        budget = self._content.budget
        if member.file_size > limits.MESSAGE_BYTES:
            raise too_large()
        budget.unpack(member.file_size)
        return zip_blocks(self._archive, member, budget.options.passwords)

    def read(self, member: ZipInfo) -> bytes:
        return b"".join(self.blocks(member))

    def attach(self, member: ZipInfo) -> None:
        self._content.count_part()
        try:
            data = self.read(member)
        except Exception as error:
            self._content.attach_unread(member.filename, reason_for(error))
        else:
            _add_member(self._content, member.filename, data)

    def attach_all(self) -> None:
        for member in self.members:
            self.attach(member)


def add_tar(content: Content, data: bytes) -> None:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        for member in archive:
            content.count_part()
            if member.isfile() and (stream := archive.extractfile(member)):
                content.budget.unpack(member.size)
                _add_member(content, member.name, stream.read())
        # The library takes a damaged header for the end of the archive.
        if data[archive.offset :].strip(b"\0"):
            content.faults.append("the archive is damaged or cut short")


def _add_member(content: Content, name: str, data: bytes) -> None:
    """A Mac packs the Finder's settings beside its files. They hold no text, and are left out."""
    if not data.startswith(APPLE_DOUBLE) and data[4:8] != b"Bud1":
        content.add_file(name, data)
