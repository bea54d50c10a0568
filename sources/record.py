"""An email, whatever file it came from."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Status = Literal["ok", "partial", "unreadable"]


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    text: str = ""
    status: Status = "ok"
    reason: str | None = None
    media_type: str = "application/octet-stream"
    original: bytes | None = None
    """The file as it was sent, kept only when the reader is asked for originals."""


@dataclass(frozen=True, slots=True)
class Email:
    id: str
    text: str
    subject: str = ""
    source: str = ""
    status: Status = "ok"
    reason: str | None = None
    sender: str = ""
    to: tuple[str, ...] = ()
    cc: tuple[str, ...] = ()
    bcc: tuple[str, ...] = ()
    date: datetime | None = None
    raw_date: str = ""
    message_id: str = ""
    references: tuple[str, ...] = ()
    """The Message-IDs in References and In-Reply-To."""
    custodian: str = ""
    attachments: tuple[Attachment, ...] = ()
    responsive: bool | None = None
    original: bytes | None = None
    """The MIME message as it was stored, kept only when the reader is asked for originals."""
    unlisted: bool = False
    """This unreadable record stands for an unknown number of emails: the part of an archive,
    mailbox or folder that could not be listed."""

    @property
    def content(self) -> str:
        """All that the models read besides the subject: the body, then each attachment."""
        if not self.attachments:
            return self.text
        return "\n".join([self.text, *(f"{a.name}\n{a.text}" for a in self.attachments)])


@dataclass(frozen=True, slots=True)
class NotMail:
    """A file in a folder or an archive that holds no email."""

    source: str
