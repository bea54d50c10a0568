"""Reads a table of people: who they are, their figures, and the rows that are not people."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reports.metrics import Scores
from reports.summary import Block
from screening.frame import Frame, Known, category, is_missing, read_frame, words
from screening.people.numbers import read_figures, readings
from screening.people.totals import find_totals
from sources.errors import InputError
from sources.options import ReadOptions
from sources.tables import parse_label

MOST_PEOPLE = 100_000
MOST_CATEGORIES = 20
_NAMES = ("name", "full name", "person", "employee", "employee name", "id")
_LABELS = ("poi", "person of interest")
_NOT_FIGURES = ("unnamed", "zip", "zipcode", "postcode", "postal", "ssn")


@dataclass(frozen=True)
class PeopleOptions:
    read: ReadOptions
    address_column: str | None = None
    drop: Sequence[str] = ()
    ignore: Sequence[str] = ()
    ratios: Sequence[str] = ()
    linked: Sequence[str] = ()
    decimal_mark: str | None = None


@dataclass(frozen=True)
class Roster:
    frame: Frame
    """The rows that are people."""
    names: Sequence[str]
    addresses: Sequence[str]
    known: Known
    figures: dict[str, Scores]
    traits: dict[str, Scores]
    """A column of 1 and 0 for each common value of a text column, as in "grade is senior"."""
    linked: set[str]
    """The columns that were worked out from who is a person of interest."""
    dropped: list[Block]
    ignored: dict[str, str]


def read_roster(path: Path, options: PeopleOptions, has_mail: bool) -> Roster:
    """With mail, a row that has no figures is still someone to screen."""
    names = (options.read.id_column,) if options.read.id_column else _NAMES
    labels = (options.read.label_column,) if options.read.label_column else _LABELS
    frame = read_frame(path, labels, options.read)
    if len(frame.lines) > MOST_PEOPLE:
        raise InputError(f"{path} has more than {MOST_PEOPLE:,} rows.")
    name = frame.require(*names, fix="Name the column of people with --id-column.")
    label = frame.require(*labels, fix="Name the column of labels with --label-column.")
    address = _address_column(frame, options.address_column)
    ignored = frame.asked_to_ignore(options.ignore)
    rest = [column for column in frame.columns if column not in (name, label, address, *ignored)]
    ignored |= {column: "an identifier" for column in rest if _is_identifier(column)}
    rest = [column for column in rest if column not in ignored]

    whole, asked = frame, _named(frame, name, options.drop)
    frame = whole.without(asked)
    figures = read_figures(frame, rest, options.decimal_mark)
    dropped_sums = [
        np.nansum([readings(whole.columns[c][row]).get(".", 0) for row in asked]) for c in figures
    ]
    table = np.array(list(figures.values())).T
    totals = find_totals(table, np.array(dropped_sums)) if figures else []
    gone = dict.fromkeys(totals, "a totals row") | {
        row: "an empty row"
        for row, cell in enumerate(frame.columns[name])
        if _is_empty(frame, figures, rest, row) and not (has_mail and cell)
    }
    dropped: list[Block] = [
        {"id": source.columns[name][row], "line": source.lines[row], "why": why}
        for source, rows in ((whole, dict.fromkeys(asked, "named by --drop")), (frame, gone))
        for row, why in rows.items()
    ]
    frame = frame.without(gone)
    if not frame.lines:
        raise InputError(f"{path} has no figures to learn from. Add some, or --mail.")
    figures = {column: np.delete(values, list(gone)) for column, values in figures.items()}

    traits: dict[str, Scores] = {}
    linked = {frame.require(each, fix="Check --linked-column.") for each in options.linked}
    linked |= {column for column in rest if _mentions(column, (*labels, *_LABELS, "pois"))}
    for column in [column for column in rest if column not in figures]:
        traits |= (found := _traits(column, frame.columns[column]))
        if not found:
            ignored[column] = "free text or empty"
        elif column in linked:
            linked |= set(found)
    return Roster(
        frame=frame,
        names=[
            cell or f"line {line}"
            for cell, line in zip(frame.columns[name], frame.lines, strict=True)
        ],
        addresses=frame.columns[address] if address else [""] * len(frame.lines),
        known=frame.labels(label, parse_label, "Use 1 or 0, true or false, yes or no, or a blank."),
        figures=figures,
        traits=traits,
        linked=linked,
        dropped=sorted(dropped, key=lambda each: each["line"]),
        ignored=ignored,
    )


def _address_column(frame: Frame, given: str | None) -> str | None:
    if given:
        return frame.require(given, fix="Check --address-column.")
    for column, cells in frame.columns.items():
        filled = [cell for cell in cells if not is_missing(cell)]
        if 2 * len({cell for cell in filled if "@" in cell}) > len(filled):
            return column
    return None


def _is_identifier(column: str) -> bool:
    parts = words(column).split()
    return parts[-1] in ("id", "no", "number", "#", "index", "phone") or parts[0] in _NOT_FIGURES


def _mentions(column: str, names: Sequence[str]) -> bool:
    return any(f" {words(name)} " in f" {words(column)} " for name in names)


def _named(frame: Frame, column: str, names: Sequence[str]) -> list[int]:
    own = [words(cell) for cell in frame.columns[column]] if names else []
    if absent := [name for name in names if words(name) not in own]:
        raise InputError(f"{frame.path} has no row named {absent[0]!r}. Check --drop.")
    wanted = set(map(words, names))
    return [row for row, name in enumerate(own) if name in wanted]


def _is_empty(frame: Frame, figures: dict[str, Scores], columns: Sequence[str], row: int) -> bool:
    return all(
        np.isnan(figures[column][row])
        if column in figures
        else is_missing(frame.columns[column][row])
        for column in columns
    )


def _traits(column: str, cells: Sequence[str]) -> dict[str, Scores]:
    values = list(map(category, cells))
    common = Counter(filter(None, values)).most_common(MOST_CATEGORIES)
    if 2 * sum(count for _, count in common if count > 2) <= sum(map(bool, values)):
        return {}
    return {
        f"{words(column)} is {value[:60]}": np.array([each == value for each in values], float)
        for value, count in common
        if count > 2
    }
