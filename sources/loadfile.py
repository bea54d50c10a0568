"""Concordance load files: the text and native files that they name, and how to write one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC
from itertools import chain
from pathlib import Path

from sources.charsets import decode, unix_lines
from sources.errors import UnreadableError, reason_for
from sources.files.origin import Origin
from sources.messages.drafts import with_new_lines
from sources.messages.single import read_any_file
from sources.options import ReadOptions
from sources.record import Email
from sources.tables.delimited import COLUMN, NEWLINE, QUOTE, VALUES
from sources.writing import writing_text

HEADER = (
    *("BEGBATES", "CUSTODIAN", "FROM", "TO", "CC", "BCC", "DATESENT", "SUBJECT"),
    *("MESSAGEID", "REFERENCES", "READSTATUS", "READREASON", "TEXT"),
)
_FILE_NAME = re.compile(r"[^\n]{1,250}\.txt", re.IGNORECASE)
_ESCAPES = str.maketrans({COLUMN: " ", NEWLINE: "(R)", "\n": NEWLINE, QUOTE: QUOTE * 2})


def fields(email: Email) -> list[str]:
    """The email under HEADER. The text holds that of its attachments."""
    return [
        email.id,
        email.custodian,
        email.sender,
        *(f"{VALUES} ".join(people) for people in (email.to, email.cc, email.bcc)),
        email.date.astimezone(UTC).isoformat() if email.date else email.raw_date,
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


def decoded(cells: list[str]) -> list[str]:
    return [cell.replace(NEWLINE, "\n") for cell in cells]


def is_file_name(text: str) -> bool:
    """Whether a text field holds the path of the text instead."""
    return bool(_FILE_NAME.fullmatch(text) and (" " not in text or "\\" in text))


def path_parts(path: str) -> list[str]:
    """The parts of a path that stays below the load file's folder, and none for any other."""
    parts = [part for part in re.split(r"[\\/]", path) if part not in ("", ".")]
    leaves = ".." in parts or "\0" in path or re.match(r"[A-Za-z]:|\\\\|/", path)
    return [] if leaves else parts


def with_files(
    email: Email, text_path: str, native_path: str, origin: Origin, options: ReadOptions
) -> Email:
    """A row with its text from its text file or, failing that, from its native file."""
    text = email.text.strip()
    if is_file_name(text):
        text_path, text = text, ""
        email = replace(email, text="")
    fault = "the load file gives no text for it, as with a scan"
    if text_path and not text:
        try:
            found = unix_lines(decode(_neighbour(origin, text_path), options.encoding))
            email, text = replace(email, text=found), found.strip()
        except (OSError, UnreadableError) as error:
            fault = f"its text file cannot be read: {reason_for(error)}"
    if native_path and (not text or options.originals):
        try:
            data = _neighbour(origin, native_path)
        except (OSError, UnreadableError) as error:
            fault += f"; its native file cannot be read: {reason_for(error)}"
        else:
            name = re.split(r"[\\/]", native_path)[-1]
            native = read_any_file(data, origin._replace(name=name), options)
            return _with_native(email, native) if text else filled(email, native)
    if text:
        return email
    return replace(email, status="unreadable", reason=fault)


def _with_native(row: Email, native: Email) -> Email:
    """The native is what gets produced, so a reviewer must see all that it holds."""
    whole = replace(filled(row, native), text=with_new_lines(row.text, native.text).strip())
    if native.status == "ok" or not (native.sender or native.subject):
        # The row's text is that of the document, recognised from its pages if need be.
        files = (replace(file, status="ok", reason=None) for file in native.attachments)
        return replace(whole, status="ok", reason=None, attachments=tuple(files))
    return replace(whole, status="partial")


def filled(row: Email, message: Email) -> Email:
    """A message that a row holds or names, with whatever the row says of it."""
    parts = ("subject", "sender", "to", "cc", "bcc", "date", "raw_date", "message_id", "references")
    said = {part: getattr(row, part) for part in parts if getattr(row, part)}
    return replace(
        message,
        id=row.id,
        source=row.source,
        custodian=row.custodian,
        responsive=row.responsive,
        **said,
    )


def _neighbour(origin: Origin, path: str) -> bytes:
    if origin.neighbour is None:
        raise UnreadableError("files that an upload or a tar archive names are not opened")
    if not (parts := path_parts(path)):
        raise UnreadableError("the path leaves the load file's folder")
    return origin.neighbour(parts)
