"""Decisions made outside the matter: labels that come with the mail, and coding sheets."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from review.coding.decisions import code_for
from review.errors import ConflictError
from review.storage import copies, log, samples, store, timezone
from review.storage.control_numbers import named
from review.storage.matter import Matter
from sources.errors import InputError
from sources.tables import open_table, parse_label
from sources.writing import Cell, write_csv, writing_text

IMPORT = "import"

_COLUMNS = (
    *("control_number", "id", "responsive", "inspected", "warning"),
    *("from", "to", "date", "subject", "text"),
)
_LONGEST_CELL = 32_767

Outcome = Literal["taken", "known", "disputed", "unread", "sampled"]


def take(matter: Matter, reviewer: str, number: int, responsive: bool) -> Outcome:
    """Make a label a decision, unless that would overrule a reviewer or hide a responsive email."""
    # An old label is no blind code, and saying whether it agrees would unseal the sample.
    if samples.holds(matter, number):
        return "sampled"
    latest = log.latest(matter, number, "responsive")
    if latest and latest["value"] == responsive:
        return "known"
    # Where copies disagree, the responsive one wins.
    if latest and not (latest["via"] == IMPORT and responsive):
        return "disputed"
    if not (responsive or _is_whole(matter, number)):
        return "unread"
    log.begin(matter, reviewer, IMPORT).change(number, "responsive", responsive)
    return "taken"


def write_sheet(matter: Matter, path: Path) -> None:
    """The open sample's uncoded emails, for coding in a spreadsheet."""
    samples.note_served(matter)
    with matter.snapshot():
        _require_sample(matter)
        with writing_text(path, encoding="utf-8-sig") as stream:
            write_csv(stream, _sheet(matter))


def read_sheet(matter: Matter, reviewer: str, path: Path) -> int:
    """Take all of a sheet's codes or none. Gives how many were new."""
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
    """Tells whether the code is new."""
    numbers = [each for each in named(matter, name) if samples.holds(matter, each)]
    if len(numbers) != 1:
        raise InputError("it does not name one email of the open sample")
    number = numbers[0]
    label = None if text.casefold() == "undecidable" else parse_label(text)
    code = "undecidable" if label is None else code_for(label)
    if label is False and not _is_whole(matter, number) and not parse_label(inspected):
        raise InputError(
            "that email was not read whole. Code it undecidable, or look at its originals "
            "and put yes in the column `inspected`"
        )
    if log.current(matter, number, "code") not in (None, code):
        raise InputError("that email already has another code")
    is_new = log.current(matter, number, "code") is None
    action = log.begin(matter, reviewer, "sample")
    action.change(number, "code", code)
    if is_new and label is False and not _is_whole(matter, number):
        action.record(number, "inspected", None, True)
    return is_new


def _is_whole(matter: Matter, number: int) -> bool:
    return bool(matter.value("SELECT status = 'ok' FROM emails WHERE number = ?", [number]))


def _require_sample(matter: Matter) -> None:
    if samples.current(matter) is None:
        raise ConflictError("No sample is open. `mailsift review validate --draw` draws one.")


def _sheet(matter: Matter) -> Iterator[Sequence[Cell]]:
    yield _COLUMNS
    for number in matter.column(f"{samples.SEALED} AND code IS NULL ORDER BY position"):
        email, first = store.email(matter, number), copies.of(matter, number)[0]
        text, warning = email.content, email.reason or ""
        if len(text) > _LONGEST_CELL:
            warning += " A spreadsheet cuts a text this long: read it in the browser."
        people = email.sender, "; ".join((*email.to, *email.cc, *email.bcc))
        date = timezone.stamp(email.date, timezone.of(matter)) if email.date else email.raw_date
        yield email.id, first.id, "", "", warning.strip(), *people, date, email.subject, text
