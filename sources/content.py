"""What a parser finds in one file: text, files, pictures, and the reasons why some was not read."""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import unquote

from sources import limits
from sources.errors import UnreadableError, reason_for
from sources.options import ReadOptions
from sources.record import Attachment
from sources.text.charsets import unix_lines, valid
from sources.text.garbled import GARBLED

SCANNED = "scanned, or a picture"
REMOVED = "empty, or taken out of the message"
LINK = "Link"
UNKNOWN_TYPE = "application/octet-stream"

_LETTER = re.compile(r"\w")


@dataclass(slots=True)
class Budget:
    """What one message, with everything inside it, has used of the limits."""

    options: ReadOptions
    parts: int = 0
    unpacked: int = 0
    characters: int = 0
    ocr_pages: int = 0
    started: float = field(default_factory=time.monotonic)

    def unpacking(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """The blocks, each counted against the limit as it goes by."""
        for block in blocks:
            self.unpack(len(block))
            yield block

    def unpack(self, size: int) -> None:
        self.unpacked += size
        if self.unpacked > limits.UNPACKED_BYTES:
            raise UnreadableError(
                f"unpacks past the limit of {limits.UNPACKED_BYTES // limits.MB} MB for a message"
            )


@dataclass(frozen=True, slots=True)
class Child:
    """A file inside a message or another file."""

    name: str
    data: bytes | None
    media_type: str = UNKNOWN_TYPE
    charset: str | None = None
    inline: bool = False
    """It is shown in the body, and not listed as an attachment."""
    parsed: "Content | None" = None
    """Its content, if the parent's parser has read it already, as it does an attached message."""
    is_strip: bool = False
    """It is a picture that makes up a large one with others beside it."""


@dataclass(frozen=True, slots=True)
class Picture:
    data: bytes
    """A picture file, or the PDF that has the page. Empty if it could not be taken out."""
    place: Literal["attached", "inline", "document"] = "document"
    page: int | None = None
    """For a page of a PDF that may show more words than its text has, counted from 0."""
    original: bytes = b""
    """The PDF of which `data` is an unlocked or repaired copy. No two copies have the same bytes,
    so OCR knows a page that it has read before by this."""


@dataclass(slots=True)
class Content:
    """What one file holds. A parser fills it in, so what it found before a fault is kept."""

    budget: Budget
    depth: int = 0
    fields: dict[str, Any] = field(default_factory=dict)
    """The header fields of the Email."""
    texts: list[str] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)
    """Lines from outside the running text, each once: link targets, authors, comments."""
    children: list[Child] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """The reasons why some of it was not read. Any one keeps its email from being `ok`."""
    attachments: list[Attachment] = field(default_factory=list)
    """The children, once the dispatcher has read them."""
    has_logos: bool = False
    """It shows pictures that were taken for decoration, or that lie on a server."""
    is_full: bool = False
    """Text was left off, at the limit."""
    ocr: bool = False
    """Some of its text was recognised from pictures."""

    def guarded(self) -> "_Guard":
        """A block in which any error becomes a fault, so that the other parts are still read."""
        return _Guard(self)

    def count_part(self) -> None:
        self.budget.parts += 1
        if self.budget.parts > limits.PARTS:
            raise UnreadableError(f"more than the limit of {limits.PARTS:,} attachments")
        self.check_time()

    def check_time(self) -> None:
        if time.monotonic() - self.budget.started > limits.MESSAGE_SECONDS:
            raise UnreadableError(f"past the limit of {limits.MESSAGE_SECONDS} seconds")

    def inner(self) -> "Content":
        """A new content, for a message or a file inside this one."""
        return Content(self.budget, self.depth + 1)

    def check_depth(self) -> None:
        if self.depth > limits.NESTING:
            raise UnreadableError(f"nested past the limit of {limits.NESTING} levels")

    def _within_limit(self, text: str) -> str:
        room = max(0, limits.TEXT_CHARACTERS - self.budget.characters)
        if len(text) > room:
            text, self.is_full = text[:room], True
            self.faults.append(f"text past the limit of {limits.TEXT_CHARACTERS:,} characters")
        self.budget.characters += len(text)
        return text

    def add_note(self, text: str, label: str = "") -> None:
        text = " ".join(text.replace("\0", " ").split())
        if _LETTER.search(text):
            line = valid(f"{label}: {text}" if label else text)
            if line not in self.notes and (line := self._within_limit(line)):
                self.notes[line] = None

    def add_link(self, target: str) -> None:
        """Counsel may be named nowhere but in the address behind a link."""
        if not target.lstrip().lower().startswith(("#", "cid:", "javascript:", "about:")):
            self.add_note(unquote(target), LINK)

    def add_text(self, text: str) -> None:
        text = self._within_limit(text)
        if text.count("\ufffd") * 10 > len(text):
            self.faults.append(GARBLED)
        if text and not text.isspace():
            self.texts.append(valid(unix_lines(text)))

    def add_file(
        self,
        name: str,
        data: bytes,
        media_type: str = UNKNOWN_TYPE,
        charset: str | None = None,
        inline: bool = False,
    ) -> None:
        self.children.append(Child(name, data, media_type, charset, inline))

    def add_unpacked(self, name: str, data: bytes) -> None:
        """Add a file that was taken out of a document, and so counts against the limits."""
        self.count_part()
        self.budget.unpack(len(data))
        self.add_file(name, data)

    def absorb(self, other: "Content") -> None:
        """Take in what a parser found in the isolated process, under this message's limits."""
        for text in other.texts:
            self.add_text(text)
        for line in other.notes:
            self.add_note(line)
        for child in other.children:
            self.add_unpacked(child.name, child.data or b"")
        self.pictures += other.pictures
        self.faults += other.faults
        self.has_logos |= other.has_logos

    def attach(self, name: str, inner: "Content", media_type: str, original: bytes | None) -> None:
        """Add a file that has been parsed already."""
        self.children.append(Child(name, original, media_type, parsed=inner))

    def attach_unread(self, name: str, reason: str) -> None:
        inner = self.inner()
        inner.faults.append(reason)
        self.attach(name, inner, UNKNOWN_TYPE, None)


@dataclass(slots=True)
class _Guard:
    """A class, since `contextmanager` would take a twentieth of the time of reading plain mail."""

    content: Content

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> bool:
        if isinstance(error, Exception):
            self.content.faults.append(reason_for(error))
        return isinstance(error, Exception)
