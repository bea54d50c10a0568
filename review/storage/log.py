"""The append-only log of who changed what and when, and the one way to change a decision."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from review.errors import ConflictError
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from sources.errors import InputError

Value = bool | int | str | None

CODE_KINDS = ("ground", "description", "request", "tag", "sampled request", "sampled tag")
"""The fields of the log that are rows of `codes`."""
CHANGES = "field NOT IN ('confirmed', 'undo', 'padding')"
"""SQL that leaves out the rows which change nothing, and only keep undo or the seal in order."""

_PRODUCT = "Mailsift"
_PADDED_STEP = 1_000
"""More rows than one step on one email can write, with every request and tag changed."""

_IN_OPEN_SAMPLE = "sample = (SELECT number FROM samples WHERE state = 'open') AND email = ?"
_DESCRIPTIONS = {
    "note": ("note added", "note removed"),
    "checked": ("privilege marks checked", "privilege check withdrawn"),
    "in_bulk": ("coded unread", "no longer coded unread"),
    "skipped": ("skipped", "no longer skipped"),
    "inspected": ("looked at the originals", "looked at the originals"),
    **{
        field: (text, f"{text} (taken back)")
        for field, text in {
            "redaction": "redacted",
            "unredacted": "may show what is redacted elsewhere",
            "scans seen": "scans may go unsearched for a redaction",
            "cleared": "an attachment was looked over for redacted words",
        }.items()
    },
}
"""For each field, the words for a change that sets it and for one that clears it."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def last(matter: Matter) -> int:
    return matter.value("SELECT max(number) FROM log") or 0


@dataclass(frozen=True)
class Action:
    """What one reviewer does in one step. Use it within the transaction that began it."""

    matter: Matter
    number: int
    reviewer: str
    via: str
    undoes: int | None = None

    def record(self, email: int | None, field: str, earlier: Value, value: Value) -> None:
        self.matter.run(
            "INSERT INTO log (action, at, reviewer, via, email, field, earlier, value, undoes) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                self.number,
                now(),
                self.reviewer,
                self.via,
                email,
                field,
                earlier,
                value,
                self.undoes,
            ],
        )

    def change(self, email: int, field: str, value: Value) -> None:
        """Set one of the email's decisions, or its `code` in the open sample."""
        self._change(email, field, value)
        if field == "responsive" and self.undoes is None:
            self._change(email, "in_bulk", False)

    def _change(self, email: int, field: str, value: Value) -> None:
        earlier = current(self.matter, email, field)
        if earlier == value:
            return
        if field == "code":
            self.matter.run(
                f"UPDATE sampled SET code = ?, coder = ? WHERE {_IN_OPEN_SAMPLE}",
                [value, self.reviewer if value else None, email],
            )
        else:
            self.matter.run(f"UPDATE emails SET {field} = ? WHERE number = ?", [value, email])
        self.record(email, field, earlier, value)
        if field == "privileged":
            sql = "UPDATE emails SET privileged_at = ? WHERE number = ?"
            self.matter.run(sql, [last(self.matter), email])

    def code(self, email: int, kind: str, value: str, on: bool = True) -> None:
        """Give the email a code, or take it off."""
        sql = (
            "INSERT OR IGNORE INTO codes VALUES (?, ?, ?)"
            if on
            else "DELETE FROM codes WHERE email = ? AND kind = ? AND value = ?"
        )
        if self.matter.run(sql, [email, kind, value]).rowcount:
            self.record(email, kind, *((None, value) if on else (value, None)))

    def set_codes(self, email: int, kind: str, values: Collection[str]) -> None:
        """Leave the email with these codes of the kind, and no others."""
        for value in codes(self.matter, email, kind):
            self.code(email, kind, value, on=value in values)
        for value in values:
            self.code(email, kind, value)


def begin(matter: Matter, reviewer: str, via: str, undoes: int | None = None) -> Action:
    return Action(matter, last(matter) + 1, reviewer, via, undoes)


def tick(matter: Matter, cause: str, email: int | None = None) -> int:
    """Log an event that no person caused, such as a new privilege mark, and give its row's number.

    A reviewer's `version` then tells whether they can have seen it.
    """
    begin(matter, _PRODUCT, "screening").record(email, "screening", None, cause)
    return last(matter)


def pad(action: Action) -> None:
    """End a step of a blind sample on a row number that does not tell how many rows it wrote.

    Everyone sees the last row's number, as an email's `version`. A code with a request writes one
    row more than a code without, so the count would give the code away.
    """
    if last(action.matter) >= action.number:
        action.matter.run(
            "INSERT INTO log (number, action, at, reviewer, via, field) "
            "VALUES (?1, ?1, ?2, ?3, 'setup', 'padding')",
            [action.number + _PADDED_STEP - 1, now(), _PRODUCT],
        )


def codes(matter: Matter, email: int, kind: str) -> list[str]:
    return matter.column("SELECT value FROM codes WHERE email = ? AND kind = ?", [email, kind])


def current(matter: Matter, email: int, field: str) -> Value:
    value: Value = matter.value(
        f"SELECT code FROM sampled WHERE {_IN_OPEN_SAMPLE}"
        if field == "code"
        else f"SELECT {field} FROM emails WHERE number = ?",
        [email],
    )
    return value


def latest(matter: Matter, email: int, field: str) -> sqlite3.Row | None:
    row: sqlite3.Row | None = matter.run(
        "SELECT * FROM log WHERE email = ? AND field = ? ORDER BY number DESC LIMIT 1",
        [email, field],
    ).fetchone()
    return row


def changed_since(matter: Matter, version: int, email: int | None, field: str) -> bool:
    """A `version` is the last row of the log at the moment when someone read an email."""
    sql = "SELECT 1 FROM log WHERE email IS ? AND field = ? AND number > ?"
    return bool(matter.value(sql, [email, field, version]))


def require_version(matter: Matter, version: int) -> None:
    if version > last(matter):
        raise InputError("There is no such version. Send the one that came with the email.")


def require_unopposed(matter: Matter, email: int, version: int, field: str, value: Value) -> None:
    """Refuse to overrule a decision that was made since the reviewer opened the email."""
    other = latest(matter, email, field)
    differs = current(matter, email, field) not in (None, value)
    if other and other["number"] > version and differs:
        raise ConflictError(
            f"{other['reviewer']} decided {control_number(email)} differently "
            "since you opened it, so your decision was not saved."
        )


def shown(field: str, value: Value) -> Value:
    """A logged value as people read it: SQLite keeps true and false as numbers."""
    is_flag = field in ("responsive", "privileged", "in_bulk", "inspected")
    return bool(value) if is_flag and value is not None else value


def described(field: str, value: Value) -> str:
    """A change to an email, in a word or two."""
    if field in _DESCRIPTIONS:
        when_set, when_cleared = _DESCRIPTIONS[field]
        return when_set if value else when_cleared
    if field in ("screening", "revision", "retired", "confirmed"):
        return str(value)
    if field == "bulk":
        return f"coded {value}" if value else "coding at once taken back"
    if field in CODE_KINDS:
        kind = field.removeprefix("sampled ")
        return f"{kind}: {value}" if value else f"{kind} removed"
    if value is None:
        return f"{field} cleared"
    if field == "code":
        return f"coded {value}"
    return field if value else f"not {field}"
