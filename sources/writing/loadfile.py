"""Writes Concordance load files, which read back whole."""

from collections.abc import Iterable, Sequence
from datetime import UTC, tzinfo
from itertools import chain
from pathlib import Path

from sources.record import Email
from sources.text.charsets import unix_lines
from sources.writing.files import writing_text

COLUMN, QUOTE, NEWLINE, VALUES = "\x14", "þ", "®", ";"
"""The marks between fields, around a field, for a line break in one, and between its values."""
HEADER = (
    *("BEGBATES", "CUSTODIAN", "FROM", "TO", "CC", "BCC", "DATESENT", "SUBJECT"),
    *("MESSAGEID", "REFERENCES", "READSTATUS", "READREASON", "TEXT"),
)
_ESCAPES = str.maketrans({COLUMN: " ", NEWLINE: "(R)", "\n": NEWLINE, QUOTE: QUOTE * 2})


def fields(email: Email, zone: tzinfo = UTC) -> list[str]:
    """The email under HEADER. The text holds that of its attachments."""
    return [
        email.id,
        email.custodian,
        email.sender,
        *(f"{VALUES} ".join(people) for people in (email.to, email.cc, email.bcc)),
        email.date.astimezone(zone).isoformat() if email.date else email.raw_date,
        email.subject,
        email.message_id,
        " ".join(email.references),
        email.status,
        email.reason or "",
        email.content,
    ]


def write_load_file(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The format cannot hold its own marks: ® is written (R), and U+0014 as a space."""
    with writing_text(path, encoding="utf-8-sig") as stream:
        for row in chain([header], rows):
            cells = (QUOTE + unix_lines(cell).translate(_ESCAPES) + QUOTE for cell in row)
            stream.write(COLUMN.join(cells) + "\r\n")
