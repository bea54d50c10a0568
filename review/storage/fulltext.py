"""What goes into the full-text index."""

from collections.abc import Callable, Sequence

from review.storage.folding import folded
from sources.record import Email

COLUMNS = ("sender", "recipients", "cc", "bcc", "others", "subject", "filename", "text")
PEOPLE = COLUMNS[:5]
BOUNDARY = "\ue000"
"""Stands as a word between attachments, so that no phrase runs across. No text folds to it."""

Runs = Callable[[str, Sequence[object]], object]

_NAMES, _VALUES = ", ".join(COLUMNS), ", ".join("?" * len(COLUMNS))


def columns(email: Email, others: Sequence[str] = ()) -> tuple[str, ...]:
    """The folded text of each of COLUMNS. `others` are the people of its further headers."""
    headers = ([email.sender], email.to, email.cc, email.bcc)
    parted = (
        others,
        [email.subject],
        [each.name for each in email.attachments],
        [email.text, *(each.text for each in email.attachments)],
    )
    return (
        *(" ".join(map(folded, people)) for people in headers),
        *(f" {BOUNDARY} ".join(filter(None, map(folded, parts))) for parts in parted),
    )


def add(run: Runs, number: int, texts: Sequence[str]) -> None:
    run(f"INSERT INTO words (rowid, {_NAMES}) VALUES (?, {_VALUES})", [number, *texts])


def remove(run: Runs, number: int, texts: Sequence[str]) -> None:
    """The index keeps no text, so it must be told what it was given."""
    run(
        f"INSERT INTO words (words, rowid, {_NAMES}) VALUES ('delete', ?, {_VALUES})",
        [number, *texts],
    )
