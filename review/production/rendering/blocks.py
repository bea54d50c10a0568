"""Lays text out as the blocks that document.typ draws, so that none of it runs off the page."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, zip_longest
from typing import Any

Block = dict[str, Any]

_LINE, _TABLE_LINE, _CELL_EDGES = 92, 104, 1.4
"""In characters: a line of text, a line of a table, and what each cell's edges take."""
_WIDE_TABLE_LINE = 142
_COLUMNS = 8
_FIGURE = re.compile(r"(?<!\S)[-($€£\d][-$€£\d,.%)]{0,19}(?!\S)")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\u202d\u202e]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def fields(rows: Sequence[tuple[str, str]]) -> Block:
    """Names and values, with a rule below them."""
    cells = [cell for name, value in rows for cell in (f"{name}:", _breakable(value, _LINE - 14))]
    return {"kind": "fields", "cells": cells}


def notice(text: str) -> Block:
    return {"kind": "notice", "text": _breakable(text, 50)}


def body(text: str, tabular: bool = False) -> list[Block]:
    """The text line for line. Tabs make a table if it is `tabular`, or if its rows are even."""
    if "\t" not in text:
        return _lines(text)
    blocks: list[Block] = []
    for has_tabs, run in groupby(text.split("\n"), lambda line: "\t" in line):
        lines = list(run)
        rows = [line.split("\t") for line in lines]
        is_even = len(rows) > 1 and len(set(map(len, rows))) == 1
        is_indented = all("\t" not in line.strip() for line in lines)
        is_header = all(len(row) == 2 and row[0].rstrip().endswith(":") for row in rows)
        if has_tabs and not (is_indented or is_header) and (tabular or is_even):
            blocks += _tables(rows)
        else:
            blocks += _lines("\n".join(lines))
    return blocks


def _lines(text: str) -> list[Block]:
    turns = [(False, text)]
    if _RIGHT_TO_LEFT.search(text):
        grouped = groupby(text.split("\n"), _is_right_to_left)
        turns = [(way, "\n".join(lines)) for way, lines in grouped]
    # Typst drops a block's last line if it is empty.
    return [
        {
            "kind": "text",
            "rtl": way,
            "text": _breakable(lines, _LINE) + "\u200b" * _ends_blank(lines),
        }
        for way, lines in turns
    ]


def _ends_blank(text: str) -> bool:
    return not text or text.endswith("\n")


def _tables(rows: list[list[str]]) -> Iterator[Block]:
    """A wide table is set in parts, one below another, with its rows numbered."""
    count = max(map(len, rows))
    # Half of a figure reads as another figure, so each must fit on one line of its cell.
    figures = (each for row in rows for cell in row for each in _FIGURE.findall(cell))
    need = max(map(len, figures), default=1) + _CELL_EDGES
    widths = (max(1, *map(_width, column)) for column in zip_longest(*rows, fillvalue=""))
    if count <= _COLUMNS and sum(min(need, w + _CELL_EDGES) for w in widths) <= _TABLE_LINE:
        yield _table(rows, count)
        return
    at_once = min(_COLUMNS, int((_TABLE_LINE - len(f"({len(rows)})") - _CELL_EDGES) // need))
    for first in range(0, count, at_once):
        last = min(count, first + at_once)
        part = [
            [f"({n})", *row[first:last]] for n, row in enumerate(rows, 1) if any(row[first:last])
        ]
        if part:
            yield from _lines(f"(Columns {first + 1} to {last} of {count}, by row)")
            yield _table(part, last - first + 1)


def listing(rows: list[list[str]]) -> Block:
    """A table for a `wide` page, with its first row repeated on each."""
    return _table(rows, len(rows[0]), _WIDE_TABLE_LINE) | {"headed": True}


def _table(rows: list[list[str]], count: int, line: int = _TABLE_LINE) -> Block:
    rows = [row + [""] * (count - len(row)) for row in rows]
    widths = [max(1, *map(_width, column)) for column in zip(*rows, strict=True)]
    room = line - count * _CELL_EDGES
    most = next(n for n in range(line, 0, -1) if sum(min(n, w) for w in widths) <= room)
    cells = [_breakable(cell, most + 1) for row in rows for cell in row]
    return {"kind": "table", "widths": [min(most, width) for width in widths], "cells": cells}


def _width(cell: str) -> int:
    return len(cell) if cell.isascii() else sum(2 if each > "\u058f" else 1 for each in cell)


def _breakable(text: str, room: int) -> str:
    """A word that is longer than its line would run off the page, and so would a run of spaces."""
    text = _CONTROL.sub(lambda each: "\n" if each[0] in "\f\v\u2028\u2029" else " ", text)
    text = text.expandtabs().replace(" " * room, " " * (room - 2) + "\n")
    return _long_word(room).sub(lambda word: "\u200b".join(_pieces(word[0], room - 1)), text)


def _pieces(word: str, length: int) -> Iterator[str]:
    start = 0
    length = length if word.isascii() else length // 2
    for at, character in enumerate(word):
        if at - start >= length and unicodedata.category(character)[0] != "M":
            yield word[start:at]
            start = at
    yield word[start:]


@cache
def _long_word(room: int) -> re.Pattern[str]:
    # Chinese and Japanese break anywhere without help.
    letter = "[^ \n\u3040-\u9fff]"
    return re.compile(f"(?<!{letter}){letter}{{{room},}}")


def _is_right_to_left(text: str) -> bool:
    strong = (way for way in map(unicodedata.bidirectional, text) if way in ("L", "R", "AL"))
    return next(strong, "L") != "L"
