"""Writes a form's files to the disk as they arrive, so that a mailbox of any size fits in memory.

The files have no name in any folder, so even a kill leaves no copy of the mail behind.
"""

from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.exceptions import HTTPException

from review.intake.corrections import LONGEST_CUSTODIAN
from service.capacity import MAX_FILES, MIB
from service.uploads import forms

SMALL = 8 * MIB
"""Files up to this size share a spool, since a process may hold only so many open."""


@dataclass
class Spool:
    """One large file, or some small ones end to end."""

    stream: IO[bytes]
    large: bool
    files: list[tuple[str, int]] = field(default_factory=list)
    """Names and sizes."""


class Receiver:
    """Parses a multipart form piece by piece, and writes its files to spools."""

    def __init__(self, content_type: str, folder: Path, open_files: ExitStack) -> None:
        self.custodian = ""
        self.spools: list[Spool] = []
        self._folder, self._open_files = folder, open_files
        self._count = 0
        self._ended = False
        self._begin_part()
        try:
            self._parser = MultipartParser(
                forms.boundary(content_type),
                {
                    "on_part_begin": self._begin_part,
                    "on_header_field": self._take_header,
                    "on_header_value": self._take_header,
                    "on_header_end": self._end_header,
                    "on_part_data": self._take_content,
                    "on_part_end": self._end_part,
                    "on_end": self._end,
                },
            )
        except FormParserError:
            raise forms.malformed() from None

    def write(self, data: bytes) -> None:
        try:
            self._parser.write(data)
        except FormParserError:
            raise forms.malformed() from None

    def finish(self) -> None:
        if not self._ended:
            raise forms.malformed()
        if not self.spools:
            raise HTTPException(422, "Choose a file first.")

    def _begin_part(self) -> None:
        self._header, self._held = bytearray(), bytearray()
        self._disposition: dict[bytes, bytes] = {}
        self._own: Spool | None = None

    def _take_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def _end_header(self) -> None:
        header, name = bytes(self._header), b"content-disposition"
        self._header.clear()
        if header.lower().startswith(name):
            self._disposition = parse_options_header(header[len(name) :].strip())[1]

    def _take_content(self, data: bytes, start: int, end: int) -> None:
        self._held += data[start:end]
        if len(self._held) > SMALL:
            if b"filename" not in self._disposition:
                raise HTTPException(413, f"A field is too long. {forms.HOW}")
            self._own = self._own or self._new_spool(large=True)
            self._own.stream.write(self._held)
            self._held.clear()

    def _end_part(self) -> None:
        name = self._disposition.get(b"filename")
        if name is None:
            self._take_field(self._disposition.get(b"name"), self._held.decode(errors="replace"))
        # A form whose file box was left empty sends a part with neither name nor content.
        elif name or self._held or self._own:
            self._take_file(name.decode(errors="replace") or "upload")

    def _take_field(self, name: bytes | None, value: str) -> None:
        if name != b"custodian":
            raise HTTPException(422, f"The one field besides files is `custodian`. {forms.HOW}")
        if len(value) > LONGEST_CUSTODIAN:
            raise HTTPException(422, f"A custodian's name may have {LONGEST_CUSTODIAN} characters.")
        self.custodian = value.strip()

    def _take_file(self, name: str) -> None:
        self._count += 1
        if self._count > MAX_FILES:
            raise forms.too_many_files()
        shared = self.spools[-1] if self.spools and not self.spools[-1].large else None
        spool = self._own or shared or self._new_spool(large=False)
        spool.stream.write(self._held)
        spool.files.append((name, spool.stream.tell() if spool.large else len(self._held)))

    def _new_spool(self, large: bool) -> Spool:
        stream = self._open_files.enter_context(TemporaryFile(dir=self._folder))  # noqa: SIM115
        self.spools.append(Spool(stream, large))
        return self.spools[-1]

    def _end(self) -> None:
        self._ended = True
