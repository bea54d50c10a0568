"""Reads past and new requests into one table of categories."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from screening.frame import (
    UNKNOWN,
    Frame,
    Known,
    category,
    read_frame,
    require_examples,
    words,
)
from sources.errors import InputError
from sources.options import ReadOptions
from sources.tables import parse_label

Codes = NDArray[np.int32]

MOST_ROWS = 500_000
_LABELS = ("ACTION", "approved", "decision")
_APPROVALS = {"approved", "approve", "granted", "grant", "allowed", "allow", "accepted"}
_DENIALS = {"denied", "deny", "rejected", "reject", "refused", "declined", "revoked"}
_UNDECIDED = {"pending", "open", "undecided", "in review", "withdrawn", "cancelled", "canceled"}
_DATE = re.compile(r"((19|20)\d\d[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](19|20)\d\d)([ t].*)?")


@dataclass(frozen=True)
class AccessOptions:
    read: ReadOptions
    denied: Sequence[str] = ()
    ignore: Sequence[str] = ()


@dataclass(frozen=True)
class Requests:
    """The history's rows, then the new requests'."""

    ids: list[str]
    columns: list[str]
    codes: Codes
    """A row for each column, in which equal values have equal numbers."""
    known: Known
    history: int
    ignored: dict[str, str]
    """Why each column that is not used was left out."""
    rows: Sequence[int]
    """Those of the table that is scored, as a spreadsheet numbers them."""
    cells: dict[str, Sequence[str]]
    """That table's columns, as it writes them."""
    has_ids: bool


def read_requests(history: Path, requests: Path | None, options: AccessOptions) -> Requests:
    names = (options.read.label_column,) if options.read.label_column else _LABELS
    past = read_frame(history, names, options.read)
    label = past.require(*names, fix="Name the column of decisions with --label-column.")
    known = _decisions(past, label, options.denied)
    require_examples(known, history, ("denied requests", "approved requests"))

    id_name = options.read.id_column or "id"
    ignored = past.asked_to_ignore(options.ignore)
    columns = [name for name in past.columns if name not in (label, past.find(id_name), *ignored)]
    ignored |= {name: why for name in columns if (why := _useless(past.columns[name]))}
    columns = [name for name in columns if name not in ignored]
    if not columns:
        raise InputError(f"{history} has no column of repeated values to learn from.")

    frames = [past, read_frame(requests, columns, options.read)] if requests else [past]
    if sum(len(frame.lines) for frame in frames) > MOST_ROWS:
        raise InputError(f"There are more than {MOST_ROWS:,} past and new requests together.")
    if options.read.id_column:
        frames[-1].require(id_name, fix="Check --id-column.")
    fix = "The history has it: add it, or leave it out with --ignore."
    codes = [
        _code([cell for frame in frames for cell in frame.columns[frame.require(name, fix=fix)]])
        for name in columns
    ]
    ids = [each for frame in frames for each in _ids(frame, id_name)]
    known = np.pad(known, (0, len(ids) - len(known)), constant_values=UNKNOWN)
    scored = frames[-1]
    cells = {name: scored.columns[scored.require(name, fix=fix)] for name in columns}
    has_ids = scored.find(id_name) is not None
    return Requests(
        ids, columns, np.array(codes), known, len(past.lines), ignored, scored.rows, cells, has_ids
    )


def _decisions(frame: Frame, column: str, denied: Sequence[str]) -> Known:
    def is_denied(cell: str) -> bool | None:
        if category(cell) in _UNDECIDED:
            return None
        if cell.casefold() in _APPROVALS | _DENIALS:
            return cell.casefold() in _DENIALS
        if _DENIALS & set(words(column).split()):
            return parse_label(cell)
        return not parse_label(cell)

    fix = "Name the values that mean denied with --denied."
    if not denied:
        known = frame.labels(column, is_denied, fix)
        says_which = _APPROVALS | _DENIALS | {"action"}
        spoken = {*words(column).split(), *map(str.casefold, frame.columns[column])}
        if (known == 1).sum() > 2 * (known == 0).sum() and not says_which & spoken:
            raise InputError(
                f"Most requests in {frame.path} would count as denied, so column {column!r} "
                f"may be the other way round. {fix}"
            )
        return known
    values = set(map(category, set(frame.columns[column])))
    if absent := [value for value in denied if category(value) not in values]:
        raise InputError(f"No decision in {frame.path} is {absent[0]!r}. Check --denied.")
    meanings = dict.fromkeys(_UNDECIDED) | dict.fromkeys(map(category, denied), True)
    return frame.labels(column, lambda cell: meanings.get(category(cell), False), fix)


def _useless(cells: Sequence[str]) -> str | None:
    values = set(map(category, set(cells)))
    if len(values) == 1:
        return "always the same"
    # New requests fall on new days, so what a date seems to tell in a random split is not real.
    if all(map(_DATE.fullmatch, values - {""})):
        return "dates"
    return "never the same" if len(values) == len(cells) else None


def _code(cells: Sequence[str]) -> Codes:
    numbers: dict[str, int] = {}
    code = {c: numbers.setdefault(category(c), len(numbers)) for c in dict.fromkeys(cells)}
    return np.array([code[cell] for cell in cells], np.int32)


def _ids(frame: Frame, name: str) -> list[str]:
    cells = frame.columns[found] if (found := frame.find(name)) else [""] * len(frame.lines)
    return [cell or str(number) for number, cell in enumerate(cells, 1)]
