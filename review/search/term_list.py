"""A list of negotiated terms: one query on each line."""

import re
from dataclasses import dataclass
from pathlib import Path

from review.search.parsing import parse
from review.search.query import Query, QueryError
from sources.errors import InputError
from sources.text.charsets import decode

MOST_TERMS = 1_000
MOST_BYTES = 1_000_000

_FAULTS_SHOWN = 10
_LIST_MARK = re.compile(r"(?:\(?(?:\d{1,4}|[a-z])[.)]|[\u2022*-])\s|\d{1,4}[,;](?=\D)")
_SPREADSHEET_CELL = re.compile(r'"((?:[^"]*"")+[^"]*)"')


@dataclass(frozen=True)
class Term:
    line: int
    query: Query


def read_file(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return text_of(stream.read(MOST_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def text_of(content: bytes, name: str) -> str:
    if len(content) > MOST_BYTES:
        raise InputError(f"{name} has over {MOST_BYTES:,} bytes, which is no list of terms.")
    text = decode(content)
    if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
        raise InputError(f"{name} is not plain text. Save the terms as text, one on each line.")
    return text


def terms_of(text: str) -> list[Term]:
    """All the lines or none, since a report that lacked one would pass for complete."""
    lines = [(at, line.strip()) for at, line in enumerate(text.splitlines(), 1) if line.strip()]
    if len(lines) > MOST_TERMS:
        raise InputError(f"A list may have {MOST_TERMS:,} terms.")
    terms, faults = [], []
    for at, line in lines:
        try:
            terms.append(Term(at, _unambiguous(line)))
        except InputError as error:
            faults.append(f"Line {at}: {error}")
    if len(faults) > _FAULTS_SHOWN:
        faults[_FAULTS_SHOWN:] = [f"So it goes on for {len(faults) - _FAULTS_SHOWN:,} more."]
    if faults:
        raise InputError("\n".join(faults))
    return terms


def _unambiguous(line: str) -> Query:
    # A spreadsheet saves a cell that has quotation marks within a further pair, and doubles them.
    if cell := _SPREADSHEET_CELL.fullmatch(line):
        line = cell[1].replace('""', '"')
    if mark := _LIST_MARK.match(line):
        raise QueryError(line, 0, mark.end(), "take the list's numbers or bullets off its lines")
    if column := re.search(r"\t+", line):
        raise QueryError(line, *column.span(), "a tab starts another column. Keep only the terms")
    query = parse(line)
    if (at := query.unbracketed_or) is not None:
        problem = "it mixes AND with OR, so brackets must say which comes first"
        if query.side_by_side:
            problem += ". Words side by side are joined by AND; a phrase needs quotes"
        raise QueryError(query.text, at, at + 2, problem)
    return query
