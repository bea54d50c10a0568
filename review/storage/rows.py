"""An email as the rows that a matter keeps of it, and those rows as an email again."""

import json
import re
import sqlite3
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from review.storage import fulltext, keys, originals, timezone
from review.storage.fulltext import Execute
from sources.record import Attachment, Email, Status
from sources.text.charsets import valid

_HEAD = re.compile(rb"(?:[^\r\n][^\n]*\n)*+")
_OTHER_PEOPLE = re.compile(
    rb"^((?:x-|resent-|x-original-)(?:from|to|cc|bcc|sender)|sender|reply-to|delivered-to):"
    rb"(.*(?:\n[ \t].*)*)",
    re.IGNORECASE | re.MULTILINE,
)

Header = tuple[str, str]


class ContentsRow(NamedTuple):
    subject: str
    sender: str
    date: str | None
    headers: str
    reason: str | None
    text: str


class AttachmentRow(NamedTuple):
    position: int
    name: str
    media_type: str
    status: Status
    reason: str | None
    digest: bytes
    ocr: bool
    id: str
    apart: bool
    text: str


@dataclass(frozen=True)
class Rows:
    """Making them is the slow part of adding mail, so worker processes do it."""

    status: Status
    sent: float | None
    bare_day: str | None
    """Its day, if its date has no time of day."""
    fingerprint: bytes
    thread_keys: bytes
    sketch: bytes
    contents: ContentsRow
    index_entry: fulltext.Entry
    attachments: tuple[AttachmentRow, ...]
    files: dict[bytes, bytes]
    """The attachments' compressed bytes, by their digests."""
    original: originals.Packed | None

    def insert(self, run: Execute, number: int) -> None:
        """Insert all but the row in `emails`, which must be there, and the index's entry."""
        run(
            "UPDATE emails SET sent = ?, day = ? WHERE number = ?",
            [self.sent, self.bare_day, number],
        )
        run(
            "INSERT INTO keys VALUES (?, ?, ?, ?)",
            [number, self.fingerprint, self.thread_keys, self.sketch],
        )
        run("INSERT INTO contents VALUES (?, ?, ?, ?, ?, ?, ?)", [number, *self.contents])
        if self.original:
            run("INSERT INTO originals VALUES (?, ?, ?, ?, ?, ?)", [number, *self.original])
        for row in self.attachments:
            run(f"INSERT INTO attachments VALUES (?{', ?' * len(row)})", [number, *row])
        for file in self.files.items():
            run("INSERT OR IGNORE INTO files VALUES (?, ?)", file)


def rows_of(email: Email) -> Rows:
    others = _other_people(email)
    headers = {
        name: getattr(email, name)
        for name in ("to", "cc", "bcc", "raw_date", "message_id", "references")
    }
    attachments = [_row_of(each, position) for position, each in enumerate(email.attachments, 1)]
    files = {
        row.digest: each.original
        for each, row in zip(email.attachments, attachments, strict=True)
        if each.original is not None
    }
    packed = None
    if email.original is not None:
        packed = originals.pack(email.original, email.form, valid(email.original_name), files)
    sent, bare_day = timezone.stored(email.date)
    return Rows(
        status=email.status,
        sent=sent,
        bare_day=bare_day,
        fingerprint=keys.fingerprint(email),
        thread_keys=keys.thread_keys(email),
        sketch=keys.sketch(email),
        contents=ContentsRow(
            subject=valid(email.subject),
            sender=valid(email.sender),
            date=email.date.isoformat() if email.date else None,
            headers=json.dumps(headers | {"others": others}),
            reason=email.reason and valid(email.reason),
            text=valid(email.text),
        ),
        index_entry=fulltext.entry_of(email, [people for _, people in others]),
        attachments=tuple(attachments),
        files={digest: originals.compressed(content) for digest, content in files.items()},
        original=packed,
    )


def email_of(name: str, row: sqlite3.Row, attachments: tuple[Attachment, ...]) -> Email:
    """From a row of `contents` with the email's status."""
    headers = json.loads(row["headers"])
    return Email(
        id=name,
        text=row["text"],
        subject=row["subject"],
        status=row["status"],
        reason=row["reason"],
        sender=row["sender"],
        to=tuple(headers["to"]),
        cc=tuple(headers["cc"]),
        bcc=tuple(headers["bcc"]),
        date=datetime.fromisoformat(row["date"]) if row["date"] else None,
        raw_date=headers["raw_date"],
        message_id=headers["message_id"],
        references=tuple(headers["references"]),
        attachments=attachments,
    )


def attachment_of(row: sqlite3.Row) -> Attachment:
    return Attachment(
        name=row["name"],
        text=row["text"],
        status=row["status"],
        reason=row["reason"],
        media_type=row["media_type"],
        ocr=bool(row["ocr"]),
        id=row["id"],
        apart=bool(row["apart"]),
    )


def _other_people(email: Email) -> list[Header]:
    """These headers are produced with the original, and may be the only ones to name a lawyer."""
    head = _HEAD.match(email.original) if email.original and email.form != "file" else None
    found = _OTHER_PEOPLE.findall(head[0]) if head else []
    return [
        (name.decode(), " ".join(people.decode(errors="replace").split()))
        for name, people in found
        if people.strip()
    ]


def _row_of(attachment: Attachment, position: int) -> AttachmentRow:
    return AttachmentRow(
        position=position,
        name=valid(attachment.name),
        media_type=valid(attachment.media_type),
        status=attachment.status,
        reason=attachment.reason and valid(attachment.reason),
        digest=keys.digest(attachment),
        ocr=attachment.ocr,
        id=valid(attachment.id),
        apart=attachment.apart,
        text=valid(attachment.text),
    )
