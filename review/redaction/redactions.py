"""What reviewers have redacted or withheld. The stored originals never change.

A redaction is a row that is never altered, and a code ties it to each email that it is made in.
So the log has every step, and any of them can be undone.
"""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from review.redaction.matching import Finder, Phrase
from review.redaction.reasons import Reason
from review.storage import log
from review.storage.matter import Matter
from sources.files.origin import suffix_of
from sources.ocr.pages import Box
from sources.record import Attachment

# The kinds of code that tie a redaction to an email.
MADE = "redaction"
"""The redaction is made in the email."""
ALLOWED = "unredacted"
"""The email may go although it shows the redaction's words."""
CLEARED = "cleared"
"""Someone looked at one of the email's files, and did not see the words."""
SCANS_SEEN = "scans seen"
"""The email's scans may go unsearched for the words. Its text and files are still searched."""

_OUTLIVING = "redactions of removed mail"

WITHHELD = "Withheld"
"""What stands in place of a withheld file's name."""

REDACTED = f"e.number IN (SELECT email FROM codes WHERE kind = '{MADE}')"
"""SQL that holds for an email `e` with a redaction or a withheld attachment."""


@dataclass(frozen=True)
class Redaction:
    kind: Literal["text", "box", "attachment"]
    reason: Reason
    description: str = ""
    """What the privilege log says of it."""
    text: str = ""
    digest: bytes = b""
    """The digest of the file that is withheld or has the box."""
    page: int = 0
    box: Box | None = None
    number: int = 0

    @cached_property
    def phrase(self) -> Phrase:
        return Phrase(self.text, self.reason.label, self.number)


@dataclass(frozen=True)
class FamilyRedactions:
    """All that is kept back of one family."""

    redactions: tuple[Redaction, ...] = ()
    cleared: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.redactions)

    @cached_property
    def finder(self) -> Finder:
        return finder_of(self.redactions)

    def with_names(self, attachments: Iterable[Attachment], digests: Iterable[bytes]) -> Finder:
        """The finder for the email itself, which also finds the names of its withheld files."""
        files = [(a.name, self.withheld(d)) for a, d in zip(attachments, digests, strict=True)]
        shown = {name for name, withheld in files if not withheld}
        # Without its suffix, a name is only words that the email may use for anything.
        names = [
            Phrase(name, WITHHELD, withheld.number)
            for name, withheld in files
            if withheld and suffix_of(name) and name not in shown
        ]
        return Finder([*self.finder.phrases, *names]) if names else self.finder

    def withheld(self, digest: bytes) -> Redaction | None:
        return next(
            (r for r in self.redactions if (r.kind, r.digest) == ("attachment", digest)), None
        )

    def boxes(self, digest: bytes) -> list[Redaction]:
        return [each for each in self.redactions if (each.kind, each.digest) == ("box", digest)]

    def clearances(self, digest: bytes) -> list[str]:
        """The codes that say that a file shows none of the words. New words need a new look."""
        return [f"{phrase.number} in {digest.hex()[:16]}" for phrase in self.finder.phrases]

    def is_cleared(self, digest: bytes) -> bool:
        return self.cleared.issuperset(self.clearances(digest))

    def needs_a_look(self, attachment: Attachment, digest: bytes) -> bool:
        """Whether the words may stand in a part of the file that nobody has read."""
        is_unread = bool(attachment.original) and attachment.status != "ok"
        return is_unread and not self.is_cleared(digest)


def finder_of(redactions: Iterable[Redaction]) -> Finder:
    return Finder(each.phrase for each in redactions if each.kind == "text")


def of(matter: Matter, number: int) -> FamilyRedactions:
    made = map(int, log.codes(matter, number, MADE))
    return FamilyRedactions(numbered(matter, made), frozenset(log.codes(matter, number, CLEARED)))


def numbered(matter: Matter, numbers: Iterable[int]) -> tuple[Redaction, ...]:
    if not (wanted := list(numbers)):
        return ()
    sql = (
        "SELECT * FROM redactions WHERE number IN (SELECT value FROM json_each(?)) ORDER BY number"
    )
    return tuple(map(_redaction, matter.run(sql, [json.dumps(wanted)])))


def standing(matter: Matter) -> tuple[Redaction, ...]:
    """The redactions in force: those made in at least one email, even if it has been removed."""
    made = matter.column("SELECT DISTINCT value FROM codes WHERE kind = ?", [MADE])
    return numbered(matter, map(int, made + matter.setting(_OUTLIVING, [])))


def outlive(matter: Matter, number: int) -> None:
    """Keep an email's redactions in force, since removing it makes their words no less private."""
    if made := log.codes(matter, number, MADE):
        matter.set(_OUTLIVING, sorted({*made, *matter.setting(_OUTLIVING, [])}))


def make(action: log.Action, number: int, redaction: Redaction) -> Redaction:
    """Make it in the email, and give it back with its number. Equal redactions share a number."""
    values = [redaction.kind, redaction.reason.value, redaction.description, redaction.text]
    row = [*values, redaction.digest, redaction.page, json.dumps(redaction.box)]
    columns = "(kind, reason, description, text, digest, page, box)"
    places, matter = "(?, ?, ?, ?, ?, ?, ?)", action.matter
    made = matter.value(f"SELECT number FROM redactions WHERE {columns} = {places}", row)
    made = made or matter.run(f"INSERT INTO redactions {columns} VALUES {places}", row).lastrowid
    action.code(number, MADE, str(made))
    return replace(redaction, number=int(made or 0))


def digests(matter: Matter, number: int) -> list[bytes]:
    """The digests of the email's attachments, in order."""
    sql = "SELECT digest FROM attachments WHERE email = ? ORDER BY position"
    return matter.column(sql, [number])


def unread(matter: Matter, number: int) -> list[int]:
    """The positions of the email's attachments that were not read whole."""
    sql = "SELECT position FROM attachments WHERE email = ? AND status != 'ok' ORDER BY position"
    return matter.column(sql, [number])


def _redaction(row: sqlite3.Row) -> Redaction:
    box = json.loads(row["box"])
    return Redaction(
        *(row["kind"], Reason(row["reason"]), row["description"], row["text"], row["digest"]),
        page=row["page"],
        box=box and tuple(box),
        number=row["number"],
    )
