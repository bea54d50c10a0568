"""Reads a volume back from the disk, as the other side will, before it counts as produced."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from review.errors import StorageError
from review.production.rendering import pages
from review.production.volumes import labels
from review.production.volumes.bates import Range
from review.production.volumes.family import Family
from review.production.volumes.writing import within
from review.redaction import detection
from review.redaction.detection import Detector
from review.redaction.redactions import FamilyRedactions
from review.storage.control_numbers import control_number
from sources import limits
from sources.errors import UnreadableError
from sources.processes.isolated import IsolatedProcess
from sources.writing.loadfile import COLUMN, NEWLINE, QUOTE

_MAIL_FIELDS = ("FROM", "TO", "CC", "BCC", "SUBJECT", "FILENAME")
_OWN_FIELDS = ("CUSTODIAN", "ALLCUSTODIANS", "DATESENT")
"""Another family's redaction does not reach these."""
_PAGES_A_SECOND = 10


@dataclass(frozen=True, slots=True)
class Secrets:
    """What a family's files must not show."""

    own: FamilyRedactions
    allowed: frozenset[int]
    stamps: tuple[str, ...]
    """Its legend and its date, which are not the mail's own words."""

    @classmethod
    def of(cls, family: Family) -> Self:
        stamps = family.record.state.legend, family.date, family.record.details.timezone
        return cls(family.redactions, family.allowed, stamps)


@dataclass(frozen=True, slots=True)
class Expected:
    """What was written for one document."""

    email: int
    range: Range
    pages: int
    digest: bytes
    secrets: Secrets | None
    """None if nothing in the matter is redacted."""


@dataclass(frozen=True)
class Entry:
    """What the load files say of one document."""

    expected: Expected
    row: dict[str, str]
    lines: list[list[str]]

    @property
    def images(self) -> list[str]:
        return [line[2] for line in self.lines]

    @property
    def paths(self) -> list[str]:
        return [*self.images, self.row["TEXTPATH"], *filter(None, [self.row["NATIVEPATH"]])]


class CheckError(StorageError):
    def __init__(self, fault: str) -> None:
        super().__init__(f"The volume failed its check: {fault}. Nothing was produced.")


def entries(folder: Path, columns: Mapping[str, str], expected: list[Expected]) -> Iterator[Entry]:
    """Each document, once its row and lines are found to agree with what was numbered."""
    rows, documents = _rows(folder / "DATA" / f"{folder.name}.dat"), _opticon(folder)
    if next(rows, None) != list(columns.values()):
        raise CheckError("its load file has the wrong fields")
    named = 2  # The load files themselves.
    try:
        for each, cells, lines in zip(expected, rows, documents, strict=True):
            entry = Entry(each, dict(zip(columns, cells, strict=True)), lines)
            stamps = each.range.stamps(each.pages)
            said = {"BEGBATES": stamps[0], "ENDBATES": stamps[-1], "PAGECOUNT": str(each.pages)}
            if (
                any(entry.row.get(name, value) != value for name, value in said.items())
                or [line[0] for line in lines] not in (stamps, stamps[:1])
                or lines[0][3:] != ["Y", "", "", str(each.pages)]
            ):
                raise CheckError(f"its load files misnumber {stamps[0]}")
            named += len(entry.paths)
            yield entry
    except (ValueError, IndexError):
        raise CheckError("its load files do not list every document once") from None
    if sum(len(files) for _, _, files in os.walk(folder)) != named:
        raise CheckError("it holds other files than its load files name")


def check(process: IsolatedProcess, folder: Path, batch: list[Entry], detector: Detector) -> None:
    """Check that each document's files are those that were written, and show nothing redacted."""
    images = [[within(folder, path) for path in entry.images] for entry in batch]
    try:
        total = sum(entry.expected.pages for entry in batch)
        seconds = limits.DOCUMENT_SECONDS + total // _PAGES_A_SECOND
        read = process.call(pages.read_back, images, bool(detector), seconds=seconds)
    except UnreadableError as error:
        raise CheckError(f"an image from {batch[0].row['BEGBATES']} on is {error}") from None
    for entry, (count, shown) in zip(batch, read, strict=True):
        expected, row = entry.expected, entry.row
        digest, native = hashlib.sha256(), b""
        for path in entry.paths:
            if not (file := within(folder, path)).is_file():
                raise CheckError(f"{path} is missing")
            digest.update(content := file.read_bytes())
            native = content if path == row["NATIVEPATH"] else native
        md5 = hashlib.md5(native, usedforsecurity=False).hexdigest()
        if digest.digest() != expected.digest or (
            native and row.get("MD5HASH") not in (None, "", md5)
        ):
            raise CheckError(f"the files of {row['BEGBATES']} are not what was written")
        if count != expected.pages:
            raise CheckError(f"{row['BEGBATES']} has {count:,} pages, not {expected.pages:,}")
        if secrets := expected.secrets:
            text = within(folder, row["TEXTPATH"]).read_text("utf-8")
            if _leaks(entry, secrets, [text, shown], native, detector):
                raise CheckError(f"{control_number(expected.email)} would show redacted words")


def _leaks(
    entry: Entry, secrets: Secrets, texts: list[str], native: bytes, detector: Detector
) -> bool:
    finder, row = secrets.own.finder, entry.row
    stamps = (*secrets.stamps, *entry.expected.range.stamps(entry.expected.pages))
    texts += [row.get(name, "") for name in _MAIL_FIELDS]
    pieces = [piece for text in texts for piece in labels.between(text, *stamps)]
    cells = [piece for name in _OWN_FIELDS for piece in labels.between(row.get(name, ""))]
    if any(map(finder.matches, [*pieces, *cells])) or detection.in_bytes(native, finder):
        return True
    return bool(detector.in_texts(pieces, secrets.own) - secrets.allowed)


def _rows(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8-sig", newline="\r\n") as lines:
        for line in lines:
            cells = line.removesuffix("\r\n").split(COLUMN)
            yield [cell[1:-1].replace(QUOTE * 2, QUOTE).replace(NEWLINE, "\n") for cell in cells]


def _opticon(folder: Path) -> Iterator[list[list[str]]]:
    """The lines of each document."""
    document: list[list[str]] = []
    with (folder / "DATA" / f"{folder.name}.opt").open(encoding="ascii") as lines:
        for line in lines:
            cells = line.rstrip("\n").split(",")
            if cells[3] == "Y" and document:
                yield document
                document = []
            document.append(cells)
    if document:
        yield document
