"""Writes the privilege log as a workbook and as a PDF."""

import io
from functools import partial
from pathlib import Path

import xlsxwriter

from review.production.privilege_log.entries import HEADER, Log
from review.production.rendering import blocks, pages, stamping, typesetting
from sources.errors import InputError, UnreadableError
from sources.processes.isolated import isolated
from sources.writing import write_files

NAME = "privilege-log"

_WIDTHS = [12, 24, 18, 12, 30, 36, 30, 20, 12, 20, 50, 40]
_KEY = "An asterisk (*) marks an attorney or a member of an attorney's staff."
_CUT = "... (the PDF has the rest)"
_PEOPLE = slice(HEADER.index("To"), HEADER.index("Bcc") + 1)
_ROWS_AT_ONCE = 200
_WIDE_PAGES = partial(typesetting.typeset, wide=True)
_LONGEST_CELL = 32_767
"""The characters that a workbook's cell holds."""


def write(log: Log, folder: Path) -> None:
    write_files({f"{NAME}.xlsx": workbook(log), f"{NAME}.pdf": pdf(log)}, folder)


def workbook(log: Log) -> bytes:
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Privilege log")
        plain = book.add_format({"text_wrap": True, "valign": "top"})
        bold = book.add_format({"bold": True})
        for row, cells in enumerate(log.rows):
            for column, cell in enumerate(cells):
                if len(cell) > _LONGEST_CELL:
                    cell = cell[: _LONGEST_CELL - len(_CUT)] + _CUT
                # It is written as a string, so that no subject is taken for a formula or a link.
                sheet.write_string(row, column, cell, plain if row else bold)
        for column, width in enumerate(_WIDTHS):
            sheet.set_column(column, column, width)
        sheet.freeze_panes(1, 0)
        book.add_worksheet("Key").write_string(0, 0, _KEY)
    return stream.getvalue()


def pdf(log: Log) -> bytes:
    header, *rows = map(_narrowed, log.rows)
    header[_PEOPLE.start] = "Recipients"
    title = blocks.body(f"PRIVILEGE LOG\n{_KEY}" + ("" if rows else "\n\nNothing is withheld."))
    try:
        parts = []
        for at in range(0, len(rows) or 1, _ROWS_AT_ONCE):
            table = blocks.listing([header, *rows[at : at + _ROWS_AT_ONCE]])
            parts.append(isolated(_WIDE_PAGES, [table] if at else [*title, table]))
        whole = isolated(pages.joined, parts) if len(parts) > 1 else parts[0]
        numbers = [f"Page {page} of {whole.count}" for page in range(1, whole.count + 1)]
        [(_, content)] = stamping.stamped(isolated, whole, numbers)
    except UnreadableError as error:
        raise InputError(f"The privilege log cannot be set as a PDF: {error}.") from error
    return content


def _narrowed(row: list[str]) -> list[str]:
    """The row with To, Cc and Bcc in one column, so that it fits a page."""
    people = [
        f"{name}: {each}" for name, each in zip(HEADER[_PEOPLE], row[_PEOPLE], strict=True) if each
    ]
    return [*row[: _PEOPLE.start], "\n".join(people), *row[_PEOPLE.stop :]]
