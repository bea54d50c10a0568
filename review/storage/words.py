"""The full-text index: what goes into it, and how plain text becomes a query that cannot fail."""

import re
from collections.abc import Callable, Sequence

from review.storage.folding import folded
from sources.record import Email

LONGEST_QUERY = 1_000

COLUMNS = ("sender", "recipients", "cc", "bcc", "others", "subject", "filename", "text")
PEOPLE = COLUMNS[:5]

Runs = Callable[[str, Sequence[object]], object]

_NAMES, _VALUES = ", ".join(COLUMNS), ", ".join("?" * len(COLUMNS))
_PIECE = re.compile(r'(-?)(?:["“”]([^"“”]*)["“”]|(\S+))')


def columns(email: Email, others: Sequence[str] = ()) -> tuple[str, ...]:
    """The folded text of each of COLUMNS. `others` are the people of its further headers."""
    texts = (
        *([email.sender], email.to, email.cc, email.bcc, others, [email.subject]),
        [each.name for each in email.attachments],
        [email.text, *(each.text for each in email.attachments)],
    )
    return tuple(" ".join(map(folded, parts)) for parts in texts)


def add(run: Runs, number: int, texts: Sequence[str]) -> None:
    run(f"INSERT INTO words (rowid, {_NAMES}) VALUES (?, {_VALUES})", [number, *texts])


def remove(run: Runs, number: int, texts: Sequence[str]) -> None:
    """The index keeps no text, so it must be told what it was given."""
    run(
        f"INSERT INTO words (words, rowid, {_NAMES}) VALUES ('delete', ?, {_VALUES})",
        [number, *texts],
    )


def phrase(text: str) -> str:
    """Matches these words in this order, whatever their case, accents and punctuation."""
    return f'"{folded(text)}"'


def has_word(text: str) -> bool:
    return any(character.isalnum() for character in text)


def query(text: str) -> str | None:
    """All the words and "phrases"; `word*` is a prefix, `-word` excludes, `OR` joins neighbours.

    None if the text has no word to look for.
    """
    wanted: list[list[str]] = []
    unwanted: list[str] = []
    either = False
    for minus, quoted, word in _PIECE.findall(text):
        if word in ("OR", "AND") and wanted and not minus:
            either = word == "OR"
        elif has_word(quoted or word):
            piece = phrase(quoted or word) + ("*" if word.endswith("*") else "")
            if minus:
                unwanted.append(piece)
            elif either:
                wanted[-1].append(piece)
            else:
                wanted.append([piece])
            either = False
    if not wanted:
        return None
    found = " AND ".join(f"({' OR '.join(choices)})" for choices in wanted)
    return f"({found}) NOT ({' OR '.join(unwanted)})" if unwanted else found
