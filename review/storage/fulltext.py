"""What goes into the full-text index."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from review.storage.folding import folded
from sources.record import Email

BOUNDARY = "\ue000"
"""Stands as a word between attachments, so that no phrase runs across. No text folds to it."""

Execute = Callable[[str, Sequence[object]], object]
"""Runs one SQL statement, on a matter or on the bare connection that a migration has."""


class Entry(NamedTuple):
    """The folded text of one email, as a row of the index."""

    sender: str
    recipients: str
    cc: str
    bcc: str
    others: str
    """The people of its further headers, such as Reply-To and X-From."""
    subject: str
    filename: str
    text: str

    @property
    def content_words(self) -> set[str]:
        """The words of the subject, the attachments' names and the text."""
        return set(f"{self.subject} {self.filename} {self.text}".split()) - {BOUNDARY}


COLUMNS = Entry._fields
PEOPLE = ("sender", "recipients", "cc", "bcc", "others")

_NAMES, _VALUES = ", ".join(COLUMNS), ", ".join("?" * len(COLUMNS))


def entry_of(email: Email, others: Sequence[str] = ()) -> Entry:
    return Entry(
        sender=folded(email.sender),
        recipients=" ".join(map(folded, email.to)),
        cc=" ".join(map(folded, email.cc)),
        bcc=" ".join(map(folded, email.bcc)),
        others=_parted(others),
        subject=folded(email.subject),
        filename=_parted(each.name for each in email.attachments),
        text=_parted([email.text, *(each.text for each in email.attachments)]),
    )


def add(run: Execute, number: int, entry: Entry) -> None:
    run(f"INSERT INTO words (rowid, {_NAMES}) VALUES (?, {_VALUES})", [number, *entry])


def remove(run: Execute, number: int, entry: Entry) -> None:
    """The index keeps no text, so it must be told exactly what it was given."""
    run(
        f"INSERT INTO words (words, rowid, {_NAMES}) VALUES ('delete', ?, {_VALUES})",
        [number, *entry],
    )


def _parted(texts: Iterable[str]) -> str:
    return f" {BOUNDARY} ".join(filter(None, map(folded, texts)))
