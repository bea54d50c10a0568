"""Puts emails into a matter's tables and takes them out again."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from review.errors import NotFoundError
from review.storage import keys, words
from review.storage.matter import Matter
from review.storage.numbers import control_number
from sources.charsets import valid
from sources.record import Attachment, Email, Status

_ROWS_AT_ONCE = 1_000


@dataclass(frozen=True, slots=True)
class Copy:
    """One of the places where an email was found."""

    id: str
    custodian: str
    source: str


@dataclass(frozen=True, slots=True)
class Prepared:
    """An email as rows. Making them is the slow part, which any process can do."""

    copy: Copy
    responsive: bool | None
    status: Status
    unlisted: bool
    day: str | None
    fingerprint: bytes
    groups: tuple[bytes, bytes]
    contents: tuple[str | None, ...]
    words: tuple[str, str, str]
    attachments: tuple[tuple[object, ...], ...]
    files: dict[bytes, bytes]
    original: bytes | None


def prepare(email: Email) -> Prepared:
    headers = {
        name: getattr(email, name)
        for name in ("to", "cc", "bcc", "raw_date", "message_id", "references")
    }
    date = email.date.isoformat() if email.date else None
    digests = [keys.digest(each) for each in email.attachments]
    return Prepared(
        copy=Copy(valid(email.id), valid(email.custodian), valid(email.source)),
        responsive=email.responsive,
        status=email.status,
        unlisted=email.unlisted,
        day=date[:10] if date else None,
        fingerprint=keys.fingerprint(email),
        groups=(keys.thread_keys(email), keys.sketch(email.content)),
        contents=_valid_row(
            email.subject, email.sender, date, json.dumps(headers), email.reason, email.text
        ),
        words=words.indexed(email),
        attachments=tuple(
            (at, *_valid_row(a.name, a.media_type, a.status, a.reason), digest, valid(a.text))
            for at, (a, digest) in enumerate(zip(email.attachments, digests, strict=True), 1)
        ),
        files={
            digest: each.original
            for each, digest in zip(email.attachments, digests, strict=True)
            if each.original is not None
        },
        original=zlib.compress(email.original, 1) if email.original is not None else None,
    )


def _valid_row(*texts: str | None) -> tuple[str | None, ...]:
    return tuple(text and valid(text) for text in texts)


def insert(matter: Matter, number: int, email: Prepared) -> None:
    matter.run(
        "INSERT INTO emails (number, status, day, thread, near) VALUES (?, ?, ?, ?, ?)",
        [number, email.status, email.day, number, number],
    )
    matter.run("INSERT INTO keys VALUES (?, ?, ?, ?)", [number, email.fingerprint, *email.groups])
    matter.run("INSERT INTO contents VALUES (?, ?, ?, ?, ?, ?, ?)", [number, *email.contents])
    matter.run(
        "INSERT INTO words (rowid, people, subject, text) VALUES (?, ?, ?, ?)",
        [number, *email.words],
    )
    if email.original is not None:
        matter.run("INSERT INTO originals VALUES (?, ?)", [number, email.original])
    for row in email.attachments:
        matter.run("INSERT INTO attachments VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [number, *row])
    for file in email.files.items():
        matter.run("INSERT OR IGNORE INTO files VALUES (?, ?)", file)


def email(matter: Matter, number: int) -> Email:
    """The email's text and headers, with its control number as its id."""
    return next(emails(matter, number, number))


def emails(matter: Matter, first: int, last: int) -> Iterator[Email]:
    # Short reads, since one long one would keep the write-ahead log from ever being emptied.
    # None stays open over a yield: a write after it would fail if anyone else had written since.
    for start in range(first, last + 1, _ROWS_AT_ONCE):
        span = [start, min(last, start + _ROWS_AT_ONCE - 1)]
        attached: dict[int, list[Attachment]] = {}
        for row in matter.run(
            "SELECT * FROM attachments WHERE email BETWEEN ? AND ? ORDER BY email, position", span
        ):
            attached.setdefault(row["email"], []).append(_attachment(row))
        for row in matter.run(
            "SELECT contents.*, status FROM contents JOIN emails ON number = email "
            "WHERE email BETWEEN ? AND ? ORDER BY email",
            span,
        ).fetchall():
            yield _email(row, tuple(attached.get(row["email"], ())))


def with_originals(matter: Matter, number: int) -> Email:
    stored = email(matter, number)
    packed = matter.value("SELECT compressed FROM originals WHERE email = ?", [number])
    return replace(
        stored,
        original=None if packed is None else zlib.decompress(packed),
        attachments=tuple(
            attachment(matter, number, position + 1) for position in range(len(stored.attachments))
        ),
    )


def attachment(matter: Matter, number: int, position: int) -> Attachment:
    """An attachment with its file. The first has position 1."""
    row = matter.run(
        "SELECT * FROM attachments LEFT JOIN files USING (digest) WHERE email = ? AND position = ?",
        [number, position],
    ).fetchone()
    if row is None:
        raise NotFoundError("The email has no such attachment.")
    return replace(_attachment(row), original=row["content"])


def copies(matter: Matter, number: int) -> list[Copy]:
    rows = matter.run(
        "SELECT id, custodian, source FROM copies WHERE email = ? ORDER BY rowid", [number]
    )
    return [Copy(*row) for row in rows]


def custodians(found: list[Copy]) -> list[str]:
    return [name for name in dict.fromkeys(copy.custodian for copy in found) if name]


def _attachment(row: sqlite3.Row) -> Attachment:
    return Attachment(row["name"], row["text"], row["status"], row["reason"], row["media_type"])


def _email(row: sqlite3.Row, attachments: tuple[Attachment, ...]) -> Email:
    headers = json.loads(row["headers"])
    return Email(
        id=control_number(row["email"]),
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
