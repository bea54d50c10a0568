"""A spreadsheet on which the open sample is coded away from the browser."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from review.errors import ConflictError
from review.storage import copies, log, samples, store, timezone
from review.storage.control_numbers import named
from review.storage.matter import Matter
from sources.errors import InputError
from sources.tables import open_table, parse_label
from sources.writing import Cell, write_csv, writing_text

_COLUMNS = (
    *("control_number", "id", "responsive", "inspected", "warning"),
    *("from", "to", "date", "subject", "text"),
)
_LONGEST_CELL = 32_767


def write(matter: Matter, path: Path) -> None:
    """Write a row for each of the open sample's uncoded emails."""
    samples.note_served(matter)
    with matter.snapshot():
        _require_sample(matter)
        with writing_text(path, encoding="utf-8-sig") as stream:
            write_csv(stream, _rows(matter))


def read(matter: Matter, reviewer: str, path: Path) -> int:
    """Take all of a sheet's codes or none, and give how many were new."""
    with open_table(path, expect=_COLUMNS) as table:
        name_at, code_at = table.column("control_number", "id"), table.column("responsive")
        seen_at = table.column("inspected")
        if name_at is None or code_at is None:
            raise InputError(f"{path} needs the columns control_number (or id) and responsive.")
        rows = [
            (line, cells[name_at], cells[code_at], "" if seen_at is None else cells[seen_at])
            for line, cells in table.rows
            if cells[code_at].strip()
        ]
    with matter.writing():
        _require_sample(matter)
        taken = 0
        for line, *cells in rows:
            try:
                taken += _take_code(matter, reviewer, *map(str.strip, cells))
            except InputError as error:
                raise InputError(f"{path}, line {line}: {error}. No code was taken.") from None
        samples.finish_if_coded(matter, reviewer)
    return taken


def _take_code(matter: Matter, reviewer: str, name: str, text: str, inspected: str) -> bool:
    """Record one row's code, and tell whether it is new."""
    numbers = [each for each in named(matter, name) if samples.holds(matter, each)]
    if len(numbers) != 1:
        raise InputError("it does not name one email of the open sample")
    number = numbers[0]
    label = None if text.casefold() == "undecidable" else parse_label(text)
    code = "undecidable" if label is None else samples.code_for(label)
    if label is False and not store.is_whole(matter, number) and not parse_label(inspected):
        raise InputError(
            "that email was not read whole. Code it undecidable, or look at its originals "
            "and put yes in the column `inspected`"
        )
    if log.current(matter, number, "code") not in (None, code):
        raise InputError("that email already has another code")
    is_new = log.current(matter, number, "code") is None
    action = log.begin(matter, reviewer, "sample")
    action.change(number, "code", code)
    if is_new and label is False and not store.is_whole(matter, number):
        action.record(number, "inspected", None, True)
    log.pad(action)
    return is_new


def _require_sample(matter: Matter) -> None:
    if samples.current(matter) is None:
        raise ConflictError("No sample is open. `mailsift review validate --draw` draws one.")


def _rows(matter: Matter) -> Iterator[Sequence[Cell]]:
    yield _COLUMNS
    for number in matter.column(f"{samples.SEALED} AND code IS NULL ORDER BY position"):
        email, first = store.email(matter, number), copies.of(matter, number)[0]
        text, warning = email.content, email.reason or ""
        if len(text) > _LONGEST_CELL:
            warning += " A spreadsheet cuts a text this long: read it in the browser."
        people = email.sender, "; ".join((*email.to, *email.cc, *email.bcc))
        date = timezone.stamp(email.date, timezone.of(matter)) if email.date else email.raw_date
        yield email.id, first.id, "", "", warning.strip(), *people, date, email.subject, text
