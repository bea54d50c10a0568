"""Turns the tabs and "[deleted: ...]" of a plain text back into tables and struck-out words."""

import csv
import io
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from review.display.highlights import Highlight, Highlights

_DELETED = re.compile(r"\[deleted: ((?:[^\[\]\n\t]|\[[^\[\]\n\t]*\])*+)\]")
_SPREADSHEET = re.compile(r"(?i).*\.(xl[st][xmb]?|f?ods|[ct]sv)")
_FILE_NAME = re.compile(r"[^\t]{1,250}\.[A-Za-z]\w{1,3}")
_LABELLED = re.compile(r"\s*+(\S{0,5}|[^\t]*: *)\t[^\t]*")
"""A numbered clause, or a header of a forwarded message."""
_MOST_CELLS = 100_000


class Run(NamedTuple):
    text: str
    is_hit: bool
    is_deleted: bool


Cell = list[Run]


@dataclass(frozen=True)
class Block:
    rows: list[list[Cell]]
    width: int
    """A block of running text is one cell, and has no width."""


class _Line(NamedTuple):
    start: int
    text: str


def blocks(text: str, name: str, highlight: Highlight) -> list[Block]:
    """Empty if the text has neither a table nor a deletion. `name` is that of its file, if any."""
    if name.lower().endswith(".csv"):
        text = _with_tabs(text)
    groups = list(_groups(text, name))
    deletions = [each.span() for each in _DELETED.finditer(text)]
    if not deletions and not any(is_table for is_table, _ in groups):
        return []
    highlights, found = Highlights(text, highlight), []
    for is_table, lines in groups:
        if is_table:
            rows = [
                [_cell(highlights, deletions, *span) for span in _spans(line)] for line in lines
            ]
            width = max(map(len, rows))
            if width * len(rows) <= _MOST_CELLS:
                rows = [row + [[]] * (width - len(row)) if row[1:] else row for row in rows]
            found.append(Block(rows, width))
        else:
            span = lines[0].start, lines[-1].start + len(lines[-1].text)
            found.append(Block([[_cell(highlights, deletions, *span)]], 0))
    return found


def _groups(text: str, name: str) -> Iterator[tuple[bool, list[_Line]]]:
    """Runs of lines, each with whether it is a table."""
    labelled: list[tuple[int, _Line]] = []
    for is_spreadsheet, lines in _files(text, name):
        tables = _sheet(lines) if is_spreadsheet else _even_runs(lines)
        labels = {line: first.start + 1 for first, *rest in tables for line in (first, *rest)}
        labelled += [(labels.get(line, 0), line) for line in lines]
    for label, group in groupby(labelled, lambda each: each[0]):
        yield bool(label), [line for _, line in group]


def _files(text: str, name: str) -> Iterator[tuple[bool, list[_Line]]]:
    """In the text of a zip or an attached message, each file follows a line with its name."""
    is_one_sheet = is_spreadsheet = bool(_SPREADSHEET.fullmatch(name))
    lines, start = list[_Line](), 0
    for line in text.split("\n"):
        if name and not is_one_sheet and _FILE_NAME.fullmatch(line):
            yield is_spreadsheet, lines
            is_spreadsheet, lines = bool(_SPREADSHEET.fullmatch(line)), []
        lines.append(_Line(start, line))
        start += len(line) + 1
    yield is_spreadsheet, lines


def _sheet(lines: list[_Line]) -> list[list[_Line]]:
    """One table, or a row with only its first cell filled would part values from their headings."""
    rows = [place for place, line in enumerate(lines) if "\t" in line.text]
    return [lines[rows[0] : rows[-1] + 1]] if rows else []


def _even_runs(lines: list[_Line]) -> list[list[_Line]]:
    """People also type tabs to indent and align, and then columns would not mean what they seem."""
    runs = (list(run) for _, run in groupby(lines, lambda line: line.text.count("\t")))
    return [
        run
        for run in runs
        if run[1:]
        and any("\t" in line.text.strip() for line in run)
        and not all(_LABELLED.fullmatch(line.text) for line in run)
    ]


def _spans(line: _Line) -> Iterator[tuple[int, int]]:
    start = line.start
    for cell in line.text.split("\t"):
        yield start, start + len(cell)
        start += len(cell) + 1


def _cell(highlights: Highlights, deletions: list[tuple[int, int]], start: int, end: int) -> Cell:
    runs: Cell = []
    place = bisect_right(deletions, (start, 0))
    while place < len(deletions) and deletions[place][0] < end:
        opening, closing = deletions[place]
        runs += [Run(*piece, False) for piece in highlights.pieces(start, opening)]
        runs += [
            Run(*piece, True)
            for piece in highlights.pieces(opening + len("[deleted: "), closing - 1)
        ]
        start, place = closing, place + 1
    return runs + [Run(*piece, False) for piece in highlights.pieces(start, end)]


def _with_tabs(text: str) -> str:
    try:
        rows = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=text[:2000].count))
        return "\n".join("\t".join(" ".join(cell.split()) for cell in row) for row in rows)
    except csv.Error:
        return text
