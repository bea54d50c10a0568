"""Results as CSV, as JSON Lines, or as a table of the best in a terminal."""

import heapq
import io
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any

from models.result import Result, cells, columns
from sources.writing import write_csv

if TYPE_CHECKING:
    from models.chunks import ScoredEmails

SHOWN = 20
_SUBJECT_WIDTH = 60

Line = tuple[str, Result]
"""A subject and its result."""


def csv_header(explain: bool) -> bytes:
    return csv_bytes([columns(explain)])


def as_csv(scored: "ScoredEmails") -> bytes:
    return csv_bytes(cells(result) for _, result in scored)


def as_json_lines(scored: "ScoredEmails") -> bytes:
    from orjson import OPT_APPEND_NEWLINE, dumps

    return b"".join(dumps(result, option=OPT_APPEND_NEWLINE) for _, result in scored)


def as_best(scored: "ScoredEmails") -> list[Line]:
    return _best((_opening(email.subject or email.text), result) for email, result in scored)


def best_of(chunks: Iterable[list[Line]]) -> list[Line]:
    return _best(chain.from_iterable(chunks))


def show(lines: list[Line], explain: bool) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table

    from cli.reading import printable

    table = Table(box=SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in "Score", "Error":
        table.add_column(name, justify="right", no_wrap=True)
    table.add_column("Verdict")
    for name in ("Id", "Subject", "Terms") if explain else ("Id", "Subject"):
        table.add_column(name, overflow="fold")
    for subject, result in lines:
        marks = {
            "flagged": result["flagged"],
            "outlier": result["outlier"],
            result["status"]: result["status"] != "ok",
        }
        texts = [result["id"], subject, *([", ".join(result["terms"])] if explain else [])]
        table.add_row(
            f"{result['score']:.3f}",
            f"{result['reconstruction_error']:.3f}",
            ", ".join(mark for mark, applies in marks.items() if applies),
            *map(printable, texts),
        )
    Console(markup=False, emoji=False, highlight=False).print(table)


def _best(lines: Iterable[Line]) -> list[Line]:
    return heapq.nlargest(SHOWN, lines, key=lambda line: line[1]["score"])


def _opening(text: str) -> str:
    words = " ".join(text[: 4 * _SUBJECT_WIDTH].split())
    return words if len(words) <= _SUBJECT_WIDTH else f"{words[: _SUBJECT_WIDTH - 1]}…"


def csv_bytes(rows: Iterable[Any]) -> bytes:
    text = io.StringIO()
    write_csv(text, rows)
    return text.getvalue().encode()
