"""An email as the rows that a matter keeps of it, and those rows as an email again."""

import json
import re
import sqlite3
from dataclasses import astuple, dataclass
from datetime import datetime

from review.storage import fulltext, keys, originals, timezone
from review.storage.fulltext import Runs
from sources.record import Attachment, Email, Status
from sources.text.charsets import valid

_HEAD = re.compile(rb"(?:[^\r\n][^\n]*\n)*+")
_OTHER_PEOPLE = re.compile(
    rb"^((?:x-|resent-|x-original-)(?:from|to|cc|bcc|sender)|sender|reply-to|delivered-to):"
    rb"(.*(?:\n[ \t].*)*)",
    re.IGNORECASE | re.MULTILINE,
)

Header = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Rows:
    """Making them is the slow part of adding mail, and any process can do it."""

    status: Status
    day: str | None
    sent: tuple[float | None, str | None]
    fingerprint: bytes
    groups: tuple[bytes, bytes]
    contents: tuple[str | None, ...]
    words: tuple[str, ...]
    attachments: tuple[tuple[object, ...], ...]
    files: dict[bytes, bytes]
    original: originals.Packed | None

    def insert(self, run: Runs, number: int) -> None:
        """All but the row in `emails`, which must be there."""
        run("UPDATE emails SET sent = ?, day = ? WHERE number = ?", [*self.sent, number])
        run("INSERT INTO keys VALUES (?, ?, ?, ?)", [number, self.fingerprint, *self.groups])
        run("INSERT INTO contents VALUES (?, ?, ?, ?, ?, ?, ?)", [number, *self.contents])
        fulltext.add(run, number, self.words)
        if self.original:
            run(
                "INSERT INTO originals VALUES (?, ?, ?, ?, ?, ?)", [number, *astuple(self.original)]
            )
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
    date = email.date.isoformat() if email.date else None
    attached = [(each, keys.digest(each)) for each in email.attachments]
    files = {digest: each.original for each, digest in attached if each.original is not None}
    packed = None
    if email.original is not None:
        packed = originals.pack(email.original, email.form, valid(email.original_name), files)
    return Rows(
        status=email.status,
        day=date[:10] if date else None,
        sent=timezone.stored(email.date),
        fingerprint=keys.fingerprint(email),
        groups=(keys.thread_keys(email), keys.sketch(email)),
        contents=_valid(
            *(email.subject, email.sender, date, json.dumps(headers | {"others": others})),
            *(email.reason, email.text),
        ),
        words=fulltext.columns(email, [people for _, people in others]),
        attachments=tuple(
            (
                *(position, *_valid(a.name, a.media_type, a.status, a.reason), digest),
                *(a.ocr, valid(a.id), a.apart, valid(a.text)),
            )
            for position, (a, digest) in enumerate(attached, 1)
        ),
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
        *(row["name"], row["text"], row["status"], row["reason"], row["media_type"]),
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


def _valid(*texts: str | None) -> tuple[str | None, ...]:
    return tuple(text and valid(text) for text in texts)
