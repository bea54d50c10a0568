"""The rows of a table or load file as emails."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap, zip_longest
from pathlib import PurePath
from typing import Any, cast, get_args

from sources.charsets import unix_lines
from sources.dates import day_comes_first, parse_date
from sources.dispatch.emails import read_message
from sources.errors import InputError
from sources.files import neighbours
from sources.files.origin import Origin
from sources.files.streams import File, Task, ready
from sources.headers import addresses, looks_like_mime, message_ids, person
from sources.options import ReadOptions
from sources.record import Email, NotMail, Status
from sources.tables import families, natives
from sources.tables.columns import (
    Columns,
    NoTextColumnError,
    columns_of,
    expected_names,
    is_load_file,
    sampled,
    text_column,
)
from sources.tables.delimited import NEWLINE
from sources.tables.labels import parse_label
from sources.tables.sheets import Batch, Header, Sheet, fitted, sheets, too_many_cells
from sources.writing import unescaped

_EXCEL_CELL_LIMIT = 32_767
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Layout:
    origin: Origin
    options: ReadOptions
    text: str | None
    is_load_file: bool
    day_first: bool | None
    families: Columns | None
    """The columns, if some of them tie attachments to their emails."""


def split_table(file: File, options: ReadOptions) -> Iterator[Task]:
    """Raises NoTextColumnError, before any piece, if no sheet holds emails."""
    origin = file.origin
    found = list(sheets(file, options, expected_names(options)))
    layouts: list[tuple[Sheet, _Layout]] = []
    others: dict[int, InputError] = {}
    for number, sheet in enumerate(found, 1):
        try:
            layouts.append((sheet, _layout(sheet, origin, options)))
        except NoTextColumnError as error:
            others[number] = error
    if not layouts:
        raise file.fault or next(
            iter(others.values()), NoTextColumnError(f"{origin.source} is empty.")
        )
    yield from (ready(NotMail(f"{origin.source}#sheet{number}")) for number in others)
    first = 1
    for sheet, layout in layouts:
        batches = sheet.batches
        if layout.families:
            batches = families.whole_families(batches, layout.families)
        for batch in batches:
            yield Task(batch.size, partial(_read, layout, batch, first))
            first += batch.rows
    if first == 1:
        raise NoTextColumnError(f"{origin.source} has no rows under its header.")


def named_files(file: File, folder: PurePath, options: ReadOptions) -> set[str]:
    """The keys of the places that a load file in this folder reads, up to any fault in it."""
    keys: set[str] = set()
    # Its fault is reported when it is read.
    with suppress(Exception):
        for sheet in filter(is_load_file, sheets(file, options, expected_names(options))):
            columns = columns_of(sheet.header, text_column(sheet, options, ""), options, True)
            for _, header, cells in (row for batch in sheet.batches for row in batch.read()):
                if len(cells) == len(header):
                    paths = [_cell(cells, columns.text_path), _cell(cells, columns.native)]
                    paths += filter(natives.is_file_name, [_cell(cells, columns.text)])
                    keys |= {each.key for path in paths for each in neighbours.places(folder, path)}
    # No load file may hide itself or another.
    keys.discard((folder / file.origin.name).as_posix().lower())
    return {key for key in keys if not key.endswith(".dat")}


def _layout(sheet: Sheet, origin: Origin, options: ReadOptions) -> _Layout:
    text, load_file = text_column(sheet, options, origin.source), is_load_file(sheet)
    columns = columns_of(sheet.header, text, options, load_file)
    dates = [] if columns.date is None else sampled(sheet, sheet.header[columns.date])
    day_first = day_comes_first(dates)
    if day_first is None and load_file:
        day_first = False
    has_families = columns.has_families and not sheet.is_json
    return _Layout(origin, options, text, load_file, day_first, columns if has_families else None)


def _read(layout: _Layout, batch: Batch, first: int) -> Iterator[Email]:
    origin = layout.origin
    try:
        if layout.families:
            yield from _with_families(layout, layout.families, batch, first)
        else:
            yield from (email for email, _ in _emails(layout, batch, first))
    except InputError as error:
        if origin.named or layout.options.labels:
            raise
        yield origin.item(f"{first}+").unreadable(str(error), unlisted=True)


def _with_families(layout: _Layout, columns: Columns, batch: Batch, first: int) -> Iterator[Email]:
    family = families.Family(columns)
    members: list[tuple[Email, str]] = []
    for email, cells in _emails(layout, batch, first):
        if not family.takes(cells) and members:
            yield from families.joined(members, layout.options)
            members = []
        members.append((email, _cell(cells, columns.file_name)))
    if members:
        yield from families.joined(members, layout.options)


def _emails(layout: _Layout, batch: Batch, first: int) -> Iterator[tuple[Email, list[str]]]:
    origin, options = layout.origin, layout.options
    header: Header | None = None
    for number, (line, keys, cells) in enumerate(batch.read(), first):
        if keys != header:
            header = keys
            columns = columns_of(header, layout.text, options, layout.is_load_file)
            has_headers = options.headers and columns.has_headers
        fault = None
        if len(cells) != len(header):
            cells, fault = _reshaped(layout, columns, line, cells, len(header))
        if layout.is_load_file:
            cells = [cell.replace(NEWLINE, "\n") for cell in cells]
        text = "" if columns.text is None else _tidy(cells[columns.text])
        if not text or columns.more_text:
            more = (columns.spare_text if not text else ()) + columns.more_text
            text = _tidy("\n".join([text, *(cells[column] for column in more)]))
        subject = "" if columns.subject is None else _tidy(cells[columns.subject])
        if not (text or subject or layout.is_load_file) and _TOTAL.fullmatch(cells[0]):
            continue
        try:
            label = None if columns.label is None else parse_label(cells[columns.label])
        except InputError as error:
            raise InputError(f"{origin.source}, line {line}: {error}.") from None
        email = Email(
            unescaped(_cell(cells, columns.id)) or f"{origin.id}#{number}",
            text,
            subject,
            f"{origin.source}#{number}",
            custodian=options.custodian or _cell(cells, columns.custodian) or origin.custodian,
            responsive=label,
            **_headers(layout, columns, cells) if has_headers else {},
        )
        yield _completed(email, layout, columns, cells, fault), cells


def _completed(
    email: Email, layout: _Layout, columns: Columns, cells: list[str], fault: str | None
) -> Email:
    """The email with whatever its text column does not hold, or the reason why that is lost."""
    if columns.status is not None and (status := cells[columns.status]) in get_args(Status):
        # Mailsift wrote this row: it holds all the text there is, and says how much that is.
        email = replace(email, text=f"{email.text}\n{_cell(cells, columns.attachments)}".strip())
        if layout.options.originals and layout.is_load_file:
            email = _with_files(email, layout, columns, cells)
        reason = None if status == "ok" else _cell(cells, columns.reason) or status
        return replace(email, status=cast(Status, status), reason=reason)
    if layout.is_load_file and not fault:
        email = _with_files(email, layout, columns, cells)
    elif columns.text is None:
        fault = fault or "the row has no text field"
    if columns.text is not None and len(cells[columns.text]) == _EXCEL_CELL_LIMIT:
        fault = "the text fills a spreadsheet cell, so it was probably cut"
    if looks_like_mime(email.text) and not email.attachments:
        raw = read_message(email.text.encode(), layout.origin, layout.options, "utf-8")
        email = natives.filled(email, raw)
    if fault:
        return replace(email, status="partial" if email.text else "unreadable", reason=fault)
    return email


def _with_files(email: Email, layout: _Layout, columns: Columns, cells: list[str]) -> Email:
    named = _cell(cells, columns.text_path), _cell(cells, columns.native)
    return natives.with_files(email, *named, layout.origin, layout.options)


def _reshaped(
    layout: _Layout, columns: Columns, line: int, cells: list[str], width: int
) -> tuple[list[str], str | None]:
    """Programs leave out empty cells at the end of a row, but never in a load file."""
    padded = fitted(cells, width)
    if padded and not (layout.is_load_file and len(cells) < width):
        lacks_text = columns.text is not None and columns.text >= len(cells)
        return padded, f"line {line} ends before its text column" if lacks_text else None
    if not layout.is_load_file:
        raise too_many_cells(layout.origin.source, line, len(cells), width)
    # No field but the first can be trusted to be in its column, so all are read as text.
    shifted = [cells[0]] + [""] * (width - 1)
    if columns.text is not None:
        shifted[columns.text] = "\n".join(cells)
    return shifted, f"line {line} has {len(cells)} fields under {width} columns"


def _tidy(text: str) -> str:
    return unix_lines(text).replace("\xa0", " ").strip()


def _cell(cells: list[str], column: int | None) -> str:
    return "" if column is None else cells[column].strip()


def _headers(layout: _Layout, columns: Columns, cells: list[str]) -> dict[str, Any]:
    raw_date = _cell(cells, columns.date)
    if raw_date and ":" not in raw_date:
        raw_date = f"{raw_date} {_cell(cells, columns.time)}".strip()
    sender, to, cc, bcc = (
        addresses(_cell(cells, column)) if names is None else _people(cells, column, names)
        for column, names in zip(
            (columns.sender, columns.to, columns.cc, columns.bcc), columns.names, strict=True
        )
    )
    return {
        "sender": ", ".join(sender),
        "to": to,
        "cc": cc,
        "bcc": bcc,
        "date": parse_date(raw_date, layout.day_first),
        "raw_date": raw_date,
        "message_id": _cell(cells, columns.message_id),
        "references": message_ids(_cell(cells, columns.references)),
    }


def _people(cells: list[str], column: int | None, names: int) -> tuple[str, ...]:
    pairs = zip_longest(
        _cell(cells, names).split(";"), _cell(cells, column).split(";"), fillvalue=""
    )
    return tuple(filter(None, starmap(person, pairs)))
