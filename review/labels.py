"""Decisions made outside the matter: labels that come with the mail, and coding sheets."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from review import log, samples, store
from review.decisions import code_for
from review.errors import ConflictError
from review.matter import Matter
from review.numbers import named
from sources.errors import InputError
from sources.tables import open_table, parse_label
from sources.writing import Cell, write_csv, writing_text

IMPORT = "import"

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
    if (
        not responsive
        and matter.value("SELECT status FROM emails WHERE number = ?", [number]) != "ok"
    ):
        return "unread"
    log.begin(matter, reviewer, IMPORT).change(number, "responsive", responsive)
    return "taken"


def write_sheet(matter: Matter, path: Path) -> None:
    """The open sample's uncoded emails, for coding in a spreadsheet."""
    with matter.snapshot():
        _require_sample(matter)
        with writing_text(path, encoding="utf-8-sig") as stream:
            write_csv(stream, _sheet(matter))


def read_sheet(matter: Matter, reviewer: str, path: Path) -> int:
    """Take all of a sheet's codes or none. Gives how many were new."""
    with open_table(path, expect=("control_number", "id", "responsive")) as table:
        name_at, code_at = table.column("control_number", "id"), table.column("responsive")
        if name_at is None or code_at is None:
            raise InputError(f"{path} needs the columns control_number (or id) and responsive.")
        rows = [
            (f"{path}, line {line}", cells[name_at].strip(), cells[code_at].strip())
            for line, cells in table.rows
            if cells[code_at].strip()
        ]
    with matter.writing():
        _require_sample(matter)
        before = log.last(matter)
        for place, name, text in rows:
            numbers = [each for each in named(matter, name) if samples.holds(matter, each)]
            if len(numbers) != 1:
                raise InputError(f"{place}: it does not name one email of the open sample.")
            code = _code(place, text)
            if log.current(matter, numbers[0], "code") not in (None, code):
                raise ConflictError(f"{place}: that email already has another code.")
            log.begin(matter, reviewer, "sample").change(numbers[0], "code", code)
        taken = log.last(matter) - before
        samples.finish_if_coded(matter, reviewer)
    return taken


def _require_sample(matter: Matter) -> None:
    if samples.current(matter) is None:
        raise ConflictError("No sample is open. `mailsift review validate --draw` draws one.")


def _sheet(matter: Matter) -> Iterator[list[Cell]]:
    yield ["control_number", "id", "responsive", "not_read", "from", "date", "subject", "text"]
    for number in matter.column(f"{samples.SEALED} AND code IS NULL ORDER BY position"):
        email, first = store.email(matter, number), store.copies(matter, number)[0]
        date = email.date.isoformat() if email.date else email.raw_date
        yield [
            email.id,
            first.id,
            "",
            email.reason,
            email.sender,
            date,
            email.subject,
            email.content,
        ]


def _code(place: str, text: str) -> samples.Code:
    if text.casefold() in ("undecidable", "?"):
        return "undecidable"
    with suppress(InputError):
        if (label := parse_label(text)) is not None:
            return code_for(label)
    raise InputError(f"{place}: a code is yes, no or undecidable.")
