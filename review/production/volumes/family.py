"""A family as the matter hands it over, and the documents that it becomes."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

from review.production.rendering.pages import Pages
from review.production.volumes.records import Produced, Treatment
from review.redaction.redactions import FamilyRedactions
from review.storage import timezone
from sources.record import Email


@dataclass(frozen=True)
class Family:
    record: Produced
    """How it is to go. It has numbers already if it is written again or replaced."""
    email: Email
    """It has its attachments' files."""
    message: bytes
    """The whole family as an .eml file."""
    digests: list[bytes]
    """Those of its attachments, in order."""
    redactions: FamilyRedactions
    allowed: frozenset[int]
    """The redactions of other mail that someone decided it may show."""
    renditions: dict[bytes, Pages]
    """By digest, the very pages on which boxes were drawn."""
    undrawable: Mapping[int, str] = field(default_factory=dict)
    """By position, the attachments whose pages failed when they were stamped, and why."""

    @property
    def number(self) -> int:
        return self.record.family

    @property
    def size(self) -> int:
        return len(self.message) + len(self.email.text)

    @property
    def date(self) -> str:
        """The email's date as the load file has it, or as it was written if it is no date."""
        if not (sent := self.email.date):
            return self.email.raw_date
        local = timezone.local(sent, ZoneInfo(self.record.details.timezone))
        return f"{local:%m/%d}/{local.year:04d} {local:%H:%M:%S}"


@dataclass(frozen=True)
class Native:
    """A file that goes as it is."""

    suffix: str
    content: bytes

    @property
    def md5(self) -> str:
        return hashlib.md5(self.content, usedforsecurity=False).hexdigest()


@dataclass(frozen=True)
class Document:
    treatment: Treatment
    pages: Pages
    text: str
    fields: dict[str, str] = field(default_factory=dict)
    """Those fields of the load file that do not depend on its numbers."""
    native: Native | None = None
    problem: str = ""
    """Why it does not go as asked, for the preview."""
