"""A family as the matter hands it over, and the documents that it becomes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from review.production.rendering.pages import Pages
from review.production.volumes.formats import Format
from review.redaction.redactions import Redacted
from sources.record import Email


@dataclass(frozen=True, slots=True)
class Range:
    """One document's Bates numbers."""

    prefix: str
    padding: int
    first: int
    last: int

    @property
    def begins(self) -> str:
        return self.bates(self.first)

    @property
    def ends(self) -> str:
        return self.bates(self.last)

    @property
    def pages(self) -> int:
        return self.last - self.first + 1

    def bates(self, number: int) -> str:
        return f"{self.prefix}{number:0{self.padding}d}"

    def stamps(self, pages: int) -> list[str]:
        """A replacement may be longer than what it replaces. Its further pages get a suffix."""
        further = (f"{self.ends}.{page:04d}" for page in range(1, pages - self.pages + 1))
        return [*map(self.bates, range(self.first, self.last + 1)), *further]


@dataclass(frozen=True, slots=True)
class Details:
    """What goes out beside an email's content. It is recorded, for writing a volume again."""

    format: Format
    timezone: str
    custodians: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()


@dataclass(frozen=True)
class Family:
    number: int
    email: Email
    """With its attachments' files."""
    digests: list[bytes]
    native: tuple[str, bytes]
    """The email's own suffix and file."""
    details: Details
    legend: str = ""
    redacted: Redacted = field(default_factory=Redacted)
    left: frozenset[int] = frozenset()
    """The redactions of other mail that someone decided it may show."""
    renditions: dict[bytes, Pages] = field(default_factory=dict)
    """By digest, the very pages on which boxes were drawn."""
    ranges: tuple[Range, ...] = ()
    """The numbers that it has already, if it is written again or replaced."""
    withdrawn: bool = False
    """Each of its documents is to be a slip sheet."""

    undrawable: Mapping[int, str] = field(default_factory=dict)
    """By position, the attachments whose pages failed when they were stamped, and why."""

    @property
    def size(self) -> int:
        return len(self.native[1]) + len(self.email.text)


class Treatment(StrEnum):
    IMAGED = "imaged"
    NATIVE = "native"
    REDACTED = "redacted"
    WITHHELD = "withheld"


@dataclass(frozen=True)
class Document:
    treatment: Treatment
    pages: Pages
    text: str
    fields: dict[str, str] = field(default_factory=dict)
    """Those of the load file that do not depend on its numbers."""
    native: tuple[str, bytes] | None = None
    is_plain: bool = True
    """Its pages are known to be black and white."""
    problem: str = ""
    """Why it does not go as asked, for the preview."""
