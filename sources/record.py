"""An email, whatever file it came from."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Status = Literal["ok", "partial", "unreadable"]
Form = Literal["mime", "converted", "file"]
"""A MIME message; MIME made from an item of a PST; or any other file, such as a .msg."""


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    text: str = ""
    status: Status = "ok"
    reason: str | None = None
    media_type: str = "application/octet-stream"
    original: bytes | None = None
    """The file as it was sent, kept only when the reader is asked for originals."""
    ocr: bool = False
    """Some of its text was recognised from pictures."""
    id: str = ""
    """That of its own row, if a load file gave it one."""
    apart: bool = False
    """It came beside its email, as in a load file, and is not inside the email's original."""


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
    """The bytes as received, readable or not, kept only when the reader is asked for originals."""
    form: Form = "mime"
    """What `original` is."""
    original_name: str = ""
    """The name of the file that `original` was, with no folder, unless its form is MIME."""
    unlisted: bool = False
    """This unreadable record stands for an unknown number of emails: the part of an archive,
    mailbox or folder that could not be listed."""
    attached_to: str = ""
    """For a load file's attachment row: the id of the record that holds it as an attachment."""
    family_ids: tuple[str, ...] = ()
    """The values that its load file says its whole family shares, each as a `links.key`."""
    absent_ids: tuple[tuple[str, str], ...] = ()
    """The first and last keys of each run of attachments, if its load file lacks some of them."""
    cautions: tuple[str, ...] = ()
    """What its row, or an attachment's, says against sending it out, as in "Privileged: Yes"."""
    id_given: bool = False
    """The id stood in a table. Any other is made from a local path."""
    custodian_given: bool = False
    """The user or a table named the custodian. Any other is made from a local path."""
    cells: tuple[tuple[str, str], ...] = ()
    """The other columns of its row, by name, kept only when the reader is asked for them."""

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
