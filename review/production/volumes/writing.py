"""Lays numbered documents out in a volume's folders, with its two load files."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from review.production.rendering import stamping
from review.production.volumes.family import Document, Family
from review.production.volumes.formats import Format
from review.production.volumes.records import Treatment
from sources.errors import UnreadableError
from sources.processes.isolated import IsolatedProcess
from sources.writing.loadfile import write_load_file

FILES_A_FOLDER = 1_000

_FOLDERS = {"IMAGES": "IMG", "TEXT": "TEXT", "NATIVES": "NATIVE"}
_SUFFIX = re.compile(r"\.[a-z0-9]{1,8}")


@dataclass(frozen=True)
class _Placed:
    """A document with its numbers, and its files' paths less their suffixes."""

    document: Document
    stamps: list[str]
    images: list[str]
    text: str
    native: str


@dataclass(frozen=True)
class PlacedFamily:
    family: Family
    members: list[_Placed]

    @property
    def pages(self) -> int:
        return sum(len(each.stamps) for each in self.members)


@dataclass(frozen=True)
class Written:
    pages: int
    row: dict[str, str]
    lines: list[str]
    """Its lines of the Opticon file."""
    digest: bytes
    """The digest of its images, text and native, in that order."""


class UndrawableError(UnreadableError):
    """A document's pages could be counted, and yet hung or crashed the drawing of them."""

    def __init__(self, email: int, position: int, why: str) -> None:
        super().__init__(why)
        self.email, self.position = email, position


class Layout:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = folder.name
        self._counts = Counter[str]()
        for part in ("DATA", *_FOLDERS):
            (folder / part).mkdir(mode=0o700, parents=True)

    def place(self, family: Family, documents: list[Document]) -> PlacedFamily:
        """Give each file its path. Call this in Bates order, from one thread."""
        members = []
        for document, numbers in zip(documents, family.record.ranges, strict=True):
            stamps = numbers.stamps(document.pages.count)
            files = stamps if family.record.details.format is Format.TIFF else stamps[:1]
            images = [self._next("IMAGES", name) for name in files]
            text = self._next("TEXT", stamps[0])
            native = self._next("NATIVES", stamps[0]) if document.native else ""
            members.append(_Placed(document, stamps, images, text, native))
        return PlacedFamily(family, members)

    def write(self, process: IsolatedProcess, placed: PlacedFamily) -> list[Written]:
        family, members = placed.family, placed.members
        whole = {"BEGATTACH": members[0].stamps[0], "ENDATTACH": members[-1].stamps[-1]}
        written = []
        for position, member in enumerate(members):
            parent = {"PARENTBATES": members[0].stamps[0] if position else ""}
            try:
                written.append(self._write(process, family, member, whole | parent))
            except UnreadableError as error:
                raise UndrawableError(family.number, position, str(error)) from error
        return written

    def write_load_files(self, columns: Mapping[str, str], written: Iterable[Written]) -> None:
        data = self.folder / "DATA"
        (opticon := data / f"{self.name}.opt").touch(0o600)
        with opticon.open("w", encoding="ascii", newline="\r\n") as lines:

            def rows() -> Iterator[list[str]]:
                for each in written:
                    lines.writelines(each.lines)
                    yield [each.row.get(field, "") for field in columns]

            write_load_file(data / f"{self.name}.dat", list(columns.values()), rows())

    def _write(
        self, process: IsolatedProcess, family: Family, placed: _Placed, links: dict[str, str]
    ) -> Written:
        document, stamps = placed.document, placed.stamps
        legend, as_images = family.record.state.legend, family.record.details.format is Format.TIFF
        images = stamping.stamped(process.call, document.pages, stamps, legend, as_images)
        files = {
            f"{stem}.{kind}": data for stem, (kind, data) in zip(placed.images, images, strict=True)
        }
        lines = [
            f"{stamp},{self.name},{path},{f'Y,,,{len(stamps)}' if stamp == stamps[0] else ',,,'}\n"
            for stamp, path in zip(stamps, files, strict=False)
        ]
        paths = {"TEXTPATH": f"{placed.text}.txt"}
        files[paths["TEXTPATH"]] = document.text.encode(errors="replace")
        if native := document.native:
            suffix = native.suffix if _SUFFIX.fullmatch(native.suffix) else ".bin"
            paths["NATIVEPATH"] = placed.native + suffix
            files[paths["NATIVEPATH"]] = native.content
        digest = hashlib.sha256()
        for path, content in files.items():
            (file := within(self.folder, path)).touch(0o600, exist_ok=False)
            file.write_bytes(content)
            digest.update(content)
        row = {
            "BEGBATES": stamps[0],
            "ENDBATES": stamps[-1],
            "PAGECOUNT": str(len(stamps)),
            "CONFIDENTIALITY": legend,
            "REDACTED": "Yes" if document.treatment is Treatment.REDACTED else "No",
        }
        return Written(len(stamps), document.fields | row | links | paths, lines, digest.digest())

    def _next(self, part: str, name: str) -> str:
        number, at = divmod(self._counts[part], FILES_A_FOLDER)
        self._counts[part] += 1
        folder = f"{part}\\{_FOLDERS[part]}{number + 1:03d}"
        if not at:
            within(self.folder, folder).mkdir(mode=0o700)
        return f"{folder}\\{name}"


def within(folder: Path, path: str) -> Path:
    """The file that a load file's path names."""
    return folder.joinpath(*PureWindowsPath(path).parts)
