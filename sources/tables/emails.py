"""One row of a table or load file as an email."""

import json
import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat, starmap, zip_longest
from typing import Any, cast, get_args

from sources.dispatch.emails import read_message
from sources.errors import InputError
from sources.files.origin import Origin
from sources.options import ReadOptions
from sources.record import Attachment, Email, Status
from sources.tables import natives
from sources.tables.cautions import cautions
from sources.tables.columns import Columns, columns_of
from sources.tables.labels import parse_label
from sources.tables.sheets import Header, Row, fitted, too_many_cells
from sources.text.charsets import unix_lines, valid
from sources.text.dates import parse_date, parse_zone
from sources.text.garbled import looks_garbled
from sources.text.headers import addresses, looks_like_mime, message_ids, person
from sources.writing.loadfile import NEWLINE
from sources.writing.spreadsheets import unescaped

_EXCEL_CELL_LIMIT = 32_767
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_CONTROL_NUMBER = re.compile(r"[A-Za-z_-]*\d+")


@dataclass(frozen=True)
class RowContext:
    """What is known of a sheet before its rows are read."""

    origin: Origin
    options: ReadOptions
    header: Header
    text: str | None
    """The name of its text column."""
    is_load_file: bool
    day_first: bool | None
    is_encoding_assumed: bool
    has_natives: bool = False
    """Some native file that it names is there."""

    def columns(self, header: Header) -> Columns:
        """The columns of a row with this header. Only in JSON is it not the sheet's own."""
        if header == self.header:
            return self._own_columns
        return columns_of(header, self.text, self.options, self.is_load_file)

    @cached_property
    def _own_columns(self) -> Columns:
        return columns_of(self.header, self.text, self.options, self.is_load_file)


def email_of(context: RowContext, number: int, row: Row) -> Email | None:
    """The email in this row, or None for a row of totals."""
    origin, options = context.origin, context.options
    line, header, cells = row
    columns, fault = context.columns(header), None
    if len(cells) != len(header):
        cells, fault = _reshaped(context, columns, line, cells, len(header))
    if context.is_load_file:
        cells = [each.replace(NEWLINE, "\n") for each in cells]
    text = "" if columns.text is None else _tidy(cells[columns.text])
    if not text or columns.more_text:
        more = (columns.spare_text if not text else ()) + columns.more_text
        text = _tidy("\n".join([text, *(cells[column] for column in more)]))
    subject = "" if columns.subject is None else _tidy(cells[columns.subject])
    if not (text or subject) and _TOTAL.fullmatch(cells[0]):
        return None
    try:
        label = None if columns.label is None else parse_label(cells[columns.label])
    except InputError as error:
        raise InputError(f"{origin.source}, line {line}: {error}.") from None
    id, custodian = unescaped(cell(cells, columns.id)), cell(cells, columns.custodian)
    id_given, custodian_given = bool(id), bool(custodian)
    if columns.status is not None:
        # Mailsift wrote this row, and may have made either from a path.
        said = cell(cells, columns.id_given)
        id_given = said == "true" if said else bool(_CONTROL_NUMBER.fullmatch(id))
        custodian_given = custodian_given and cell(cells, columns.custodian_given) == "true"
    may_caution = fault or columns.cautions or columns.written_cautions is not None
    has_cautions = options.headers and may_caution
    email = Email(
        id or f"{origin.id}#{number}",
        text,
        subject,
        f"{origin.source}#{number}",
        custodian=options.custodian or custodian or origin.custodian,
        responsive=label,
        cautions=_cautions(context, columns, header, cells, fault) if has_cautions else (),
        id_given=id_given,
        cells=_other_cells(columns, header, cells) if options.cells else (),
        custodian_given=custodian_given or bool(options.custodian),
        **_headers(context, columns, cells) if options.headers and columns.has_headers else {},
    )
    return _completed(email, context, columns, cells, fault)


def _other_cells(columns: Columns, header: Header, cells: list[str]) -> tuple[tuple[str, str], ...]:
    named = enumerate(zip(header, cells, strict=True))
    return tuple(pair for place, pair in named if place not in (columns.text, columns.id))


def _cautions(
    context: RowContext, columns: Columns, header: Header, cells: list[str], fault: str | None
) -> tuple[str, ...]:
    found = [*cautions(header, cells, columns.cautions)]
    found += filter(None, cell(cells, columns.written_cautions).split("; "))
    may_hide = columns.links.are_used or columns.cautions
    if fault and context.is_load_file and may_hide:
        found.append("Row: damaged, so its family and its coding are unknown")
    return tuple(dict.fromkeys(found))


def _family_files(written: str) -> tuple[Attachment, ...]:
    """The attachments of a family that `mailsift read` printed."""
    files = [file for file in json.loads(written) if isinstance(file, dict)] if written else []
    return tuple(
        Attachment(
            valid(str(file.get("name") or "")),
            valid(str(file.get("text") or "")),
            file["status"] if file.get("status") in get_args(Status) else "ok",
            valid(str(file.get("reason") or "")) or None,
            ocr=file.get("ocr") is True,
            id=valid(str(file.get("row_id") or "")),
            apart="row_id" in file,
        )
        for file in files
    )


def _completed(
    email: Email, context: RowContext, columns: Columns, cells: list[str], fault: str | None
) -> Email:
    """The email with whatever its text column does not hold, or the reason why that is lost."""
    if columns.status is not None and (status := cells[columns.status]) in get_args(Status):
        # Mailsift wrote this row: it holds all the text there is, and says how much that is.
        email = replace(email, text=f"{email.text}\n{cell(cells, columns.attachments)}".strip())
        if files := _family_files(cell(cells, columns.family_files)):
            email = replace(email, attachments=files)
        if context.options.originals and context.is_load_file:
            email = _with_files(email, context, columns, cells)
        reason = None if status == "ok" else cell(cells, columns.reason) or status
        return replace(email, status=cast(Status, status), reason=reason)
    if context.is_load_file and not fault:
        email = _with_files(email, context, columns, cells)
    elif columns.text is None:
        fault = fault or "the row has no text field"
    if columns.text is not None and len(cells[columns.text]) == _EXCEL_CELL_LIMIT:
        fault = "the text fills a spreadsheet cell, so it was probably cut"
    if context.is_encoding_assumed and looks_garbled("\n".join(cells)):
        fault = fault or natives.NEEDS_ENCODING
    if looks_like_mime(email.text) and not email.attachments:
        raw = read_message(email.text.encode(), context.origin, context.options, "utf-8")
        email = natives.with_row_fields(email, raw)
    if fault:
        return replace(email, status="partial" if email.text else "unreadable", reason=fault)
    return email


def _with_files(email: Email, context: RowContext, columns: Columns, cells: list[str]) -> Email:
    named = cell(cells, columns.text_path), cell(cells, columns.native)
    return natives.with_files(email, *named, context.origin, context.options, context.has_natives)


def _reshaped(
    context: RowContext, columns: Columns, line: int, cells: list[str], width: int
) -> tuple[list[str], str | None]:
    """The cells of a row that has too few or too many, and the fault if that is one.

    Programs leave out empty cells at the end of a row, but never in a load file.
    """
    padded = fitted(cells, width)
    if padded and not (context.is_load_file and len(cells) < width):
        lacks_text = columns.text is not None and columns.text >= len(cells)
        return padded, f"line {line} ends before its text column" if lacks_text else None
    if not context.is_load_file:
        raise too_many_cells(context.origin.source, line, len(cells), width)
    # No field but the first can be trusted to be in its column, so all are read as text.
    shifted = [cells[0]] + [""] * (width - 1)
    if columns.text is not None:
        shifted[columns.text] = "\n".join(cells)
    return shifted, f"line {line} has {len(cells)} fields under {width} columns"


def _tidy(text: str) -> str:
    return unix_lines(text).replace("\xa0", " ").strip()


def cell(cells: list[str], column: int | None) -> str:
    return "" if column is None else cells[column].strip()


def _headers(context: RowContext, columns: Columns, cells: list[str]) -> dict[str, Any]:
    raw_date = cell(cells, columns.date)
    if raw_date and ":" not in raw_date:
        raw_date = f"{raw_date} {cell(cells, columns.time)}".strip()
    people = (columns.sender, columns.to, columns.cc, columns.bcc)
    sender, to, cc, bcc = map(_people, repeat(cells), people, columns.names)
    authors = (cell(cells, column) for column in columns.authors)
    return {
        "sender": ", ".join(sender or dict.fromkeys(filter(None, authors))),
        "to": to,
        "cc": cc,
        "bcc": bcc,
        "date": parse_date(raw_date, context.day_first, parse_zone(cell(cells, columns.zone))),
        "raw_date": raw_date,
        "message_id": cell(cells, columns.message_id),
        "references": message_ids(cell(cells, columns.references)),
    }


def _people(cells: list[str], column: int | None, names: int | None) -> tuple[str, ...]:
    if names is None:
        return () if column is None else addresses(cells[column])
    pairs = zip_longest(cell(cells, names).split(";"), cell(cells, column).split(";"), fillvalue="")
    return tuple(filter(None, starmap(person, pairs)))
