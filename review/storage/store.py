"""Puts emails into a matter's tables and takes them out again."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from review.errors import NotFoundError, StorageError
from review.storage import fulltext, originals
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from review.storage.rows import Header, Rows, attachment_of, email_of
from sources.record import Attachment, Email, Form

_ROWS_AT_ONCE = 1_000


@dataclass(frozen=True)
class Original:
    form: Form | None
    """None for a row of a table, or a source that was too large to keep."""
    name: str


def insert(matter: Matter, rows: Rows) -> int:
    """Give the new email's number. The caller must put it in the index before it commits."""
    number = matter.size() + 1
    matter.run(
        "INSERT INTO emails (number, status, thread, near) VALUES (?, ?, ?, ?)",
        [number, rows.status, number, number],
    )
    rows.insert(matter.run, number)
    return number


def rewrite(matter: Matter, number: int, rows: Rows) -> None:
    """Replace an email's text, originals and entry in the index."""
    erase(matter, number)
    rows.insert(matter.run, number)
    fulltext.add(matter.run, number, rows.index_entry)


def erase(matter: Matter, number: int) -> None:
    """Take out an email's text and originals, but for the files that other mail carries too."""
    fulltext.remove(matter.run, number, index_entry(matter, number))
    digests = matter.column("SELECT digest FROM attachments WHERE email = ?", [number])
    for table in ("keys", "contents", "originals", "attachments", "unpacked", "meanings"):
        matter.run(f"DELETE FROM {table} WHERE email = ?", [number])
    matter.run_many(
        "DELETE FROM files WHERE digest = ?1 "
        "AND NOT EXISTS (SELECT 1 FROM attachments WHERE digest = ?1)",
        [[digest] for digest in digests],
    )


def email(matter: Matter, number: int) -> Email:
    """The email's text and headers, with its control number as its id."""
    row = matter.run(
        "SELECT contents.*, status FROM contents JOIN emails ON number = email WHERE email = ?",
        [number],
    ).fetchone()
    if row is None:
        raise NotFoundError(f"{control_number(number)} has been removed from the matter.")
    attached = matter.run("SELECT * FROM attachments WHERE email = ? ORDER BY position", [number])
    return email_of(control_number(number), row, tuple(map(attachment_of, attached)))


def emails(matter: Matter, first: int, last: int) -> Iterator[Email]:
    """Yield an email for every number, and a blank one for each retired number."""
    # One long read would keep the write-ahead log from ever being emptied. No read stays open over
    # a yield, since the caller's next write would then fail if anyone else had written meanwhile.
    for start in range(first, last + 1, _ROWS_AT_ONCE):
        span = [start, min(last, start + _ROWS_AT_ONCE - 1)]
        attached: dict[int, list[Attachment]] = {}
        for row in matter.run(
            "SELECT * FROM attachments WHERE email BETWEEN ? AND ? ORDER BY email, position", span
        ):
            attached.setdefault(row["email"], []).append(attachment_of(row))
        found = {
            row["email"]: row
            for row in matter.run(
                "SELECT contents.*, status FROM contents JOIN emails ON number = email "
                "WHERE email BETWEEN ? AND ?",
                span,
            )
        }
        for number in range(span[0], span[1] + 1):
            if number in found:
                yield email_of(
                    control_number(number), found[number], tuple(attached.get(number, ()))
                )
            else:
                yield Email(control_number(number), "")


def is_whole(matter: Matter, number: int) -> bool:
    return bool(matter.value("SELECT status = 'ok' FROM emails WHERE number = ?", [number]))


def other_people(matter: Matter, number: int) -> list[Header]:
    """The name and value of each further header that names people, such as Reply-To."""
    headers = matter.value("SELECT headers FROM contents WHERE email = ?", [number])
    return [(name, people) for name, people in json.loads(headers)["others"]]


def index_entry(matter: Matter, number: int) -> fulltext.Entry:
    others = [people for _, people in other_people(matter, number)]
    return fulltext.entry_of(email(matter, number), others)


def with_originals(matter: Matter, number: int) -> Email:
    """The email with its bytes as received and its attachments' files, where it has them."""
    with matter.snapshot():
        stored = email(matter, number)
        digests = matter.column(
            "SELECT digest FROM attachments WHERE email = ? ORDER BY position", [number]
        )
        files = {digest: file(matter, digest) for digest in set(digests)}
        row = matter.run("SELECT * FROM originals WHERE email = ?", [number]).fetchone()
    attached = zip(stored.attachments, digests, strict=True)
    stored = replace(
        stored, attachments=tuple(replace(each, original=files[d]) for each, d in attached)
    )
    if row is None:
        return stored
    packed = originals.Packed(*tuple(row)[1:])
    original = originals.unpack(packed, lambda digest: files[digest] or b"")
    if original is None:
        raise StorageError(f"The original of {stored.id} is damaged. Restore a backup.")
    return replace(stored, original=original, form=packed.form, original_name=packed.name)


def original_of(matter: Matter, number: int) -> Original:
    row = matter.run("SELECT form, name FROM originals WHERE email = ?", [number]).fetchone()
    return Original(*row) if row else Original(None, "")


def without_attachments(matter: Matter, number: int) -> bytes | None:
    """The original. If it is MIME, its large attachments are left out, and it still parses."""
    row = matter.run("SELECT form, rest FROM originals WHERE email = ?", [number]).fetchone()
    if row is None:
        return None
    is_mime = row["form"] != "file"
    return zlib.decompress(row["rest"]) if is_mime else with_originals(matter, number).original


def attachment(matter: Matter, number: int, position: int) -> Attachment:
    """An attachment with its file. The first has position 1."""
    row = matter.run(
        "SELECT * FROM attachments WHERE email = ? AND position = ?", [number, position]
    ).fetchone()
    if row is None:
        raise NotFoundError("The email has no such attachment.")
    return replace(attachment_of(row), original=file(matter, row["digest"]))


def file(matter: Matter, digest: bytes) -> bytes | None:
    packed = matter.value("SELECT compressed FROM files WHERE digest = ?", [digest])
    return None if packed is None else zlib.decompress(packed)
