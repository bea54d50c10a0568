"""Takes back a reviewer's steps, the latest first. A step is one action of the log."""

import sqlite3
from dataclasses import dataclass

from review.coding import bulk, codes, privilege_checks, queue
from review.coding.decisions import DIRECT
from review.errors import ConflictError
from review.storage import log, samples
from review.storage.control_numbers import control_number
from review.storage.matter import Matter

_VIAS = (*queue.MEMBERS, DIRECT, privilege_checks.GROUP, bulk.BULK)
_FACTS = ("note", "inspected", "confirmed")
"""Rows that say what a reviewer wrote or did. They stay true when the decision is taken back."""
_STANDS = "undoes IS NULL AND NOT EXISTS (SELECT 1 FROM log u WHERE u.undoes = log.action)"
_DECIDED_SINCE = (
    f"SELECT 1 FROM log WHERE email = ? AND field = 'responsive' AND number > ? AND {_STANDS}"
)


@dataclass(frozen=True)
class Undone:
    number: int
    """The email of the step, or the first of them."""
    queue: str | None
    """The queue that now serves it to the reviewer again, if one does."""
    remark: str = ""
    """What else was undone, if the step changed many emails."""


def undo(matter: Matter, reviewer: str) -> Undone:
    """Take back the latest step that still stands, and hand the reviewer its email again.

    A step that a colleague has overtaken is refused once, and the next undo goes on past it.
    """
    with matter.writing():
        step = _latest(matter, reviewer)
        if step is None:
            raise ConflictError("You have nothing to undo.")
        if _closed(matter, step):
            name = control_number(step["email"]) if step["email"] else "the search"
            raise ConflictError(
                "Undo does not reach back past the start or end of a sample. "
                f"Open {name} to change it."
            )
        action = log.begin(matter, reviewer, step["via"], undoes=step["action"])
        if step["via"] == bulk.BULK:
            number, obstacle = bulk.start_undoing(action, step), None
        else:
            rows = matter.run(
                "SELECT * FROM log WHERE action = ? ORDER BY number DESC", [step["action"]]
            ).fetchall()
            if not (obstacle := _obstacle(matter, reviewer, rows)):
                return _undo_one(action, step, rows)
            action.record(step["email"], "undo", None, "undo passed over a step")
    if obstacle:
        raise ConflictError(f"{obstacle}, so nothing was undone. Undo again for the step before.")
    remark = f"Undone: {step['value']}."
    if kept := bulk.finish(matter, action.number)["kept"]:
        remark += f" Left as they are, since someone has decided them meanwhile: {kept:,}."
    return Undone(number, None, remark)


def latest_step(matter: Matter, reviewer: str) -> str | None:
    """What `undo` would take back, in a few words."""
    step = _latest(matter, reviewer)
    if step is None or _closed(matter, step):
        return None
    if step["via"] == bulk.BULK:
        return str(step["value"])
    if step["via"] == privilege_checks.GROUP:
        sql = "SELECT count(DISTINCT email) FROM log WHERE action = ?"
        return f"A privilege check of {matter.value(sql, [step['action']]):,} emails"
    rows = matter.run(
        "SELECT field, value FROM log WHERE action = ?1 "
        "AND (number = ?1 OR field IN ('request', 'sampled request') AND value IS NOT NULL)",
        [step["action"]],
    )
    return f"{control_number(step['email'])}: {', '.join(log.described(*row) for row in rows)}"


def removed_note(matter: Matter, reviewer: str, number: int) -> str:
    """The note that the reviewer has just undone on this email, for them to correct."""
    row = matter.run(
        "SELECT * FROM log WHERE reviewer = ? AND number = action ORDER BY number DESC LIMIT 1",
        [reviewer],
    ).fetchone()
    is_removal = row and (row["email"], row["field"], row["value"]) == (number, "note", None)
    return str(row["earlier"]) if is_removal else ""


def _undo_one(action: log.Action, step: sqlite3.Row, rows: list[sqlite3.Row]) -> Undone:
    matter, number = action.matter, step["email"]
    if [row["field"] for row in rows] == ["note"]:
        action.record(number, "note", rows[0]["value"], None)
    for row in rows:
        if row["field"] not in _FACTS:
            _take_back(action, row)
    codes.drop_stray_requests(action, number)
    if log.last(matter) < action.number:
        action.record(number, "undo", None, "undid a step that had changed nothing")
    if step["via"] == "sample":
        log.pad(action)
    if step["via"] in queue.MEMBERS and queue.holder(matter, number) in (None, action.reviewer):
        queue.lease(matter, action.reviewer, step["via"], number)
        return Undone(number, step["via"])
    return Undone(number, None)


def _take_back(action: log.Action, row: sqlite3.Row) -> None:
    number, name, earlier, value = row["email"], row["field"], row["earlier"], row["value"]
    if name in log.CODE_KINDS:
        action.code(number, name, earlier or value, on=value is None)
    else:
        # Format 1 logged a check as the list of its causes.
        action.change(
            number, name, 0 if name == "checked" and isinstance(earlier, str) else earlier
        )


def _obstacle(matter: Matter, reviewer: str, rows: list[sqlite3.Row]) -> str | None:
    for row in rows:
        number, name = row["email"], row["field"]
        if name in (*_FACTS, "checked", *log.CODE_KINDS):
            continue
        is_overtaken = name == "in_bulk" and matter.value(_DECIDED_SINCE, [number, row["number"]])
        if is_overtaken or log.current(matter, number, name) != row["value"]:
            return f"Someone has changed {control_number(number)} since"
        if name == "skipped" and (holder := queue.holder(matter, number)) not in (None, reviewer):
            return f"{holder} is now reading {control_number(number)}"
    return None


def _latest(matter: Matter, reviewer: str) -> sqlite3.Row | None:
    """The first row of the reviewer's latest step that still stands."""
    step: sqlite3.Row | None = matter.run(
        f"SELECT * FROM log WHERE reviewer = ? AND via IN ({', '.join('?' * len(_VIAS))}) "
        f"AND number = action AND {_STANDS} "
        "AND (email IS NULL OR email IN (SELECT number FROM emails)) ORDER BY number DESC LIMIT 1",
        [reviewer, *_VIAS],
    ).fetchone()
    return step


def _closed(matter: Matter, step: sqlite3.Row) -> bool:
    """Whether a sample began or ended after the step. Undoing it by a slip would spoil that."""
    ended = step["via"] == "sample" and not samples.current(matter)
    return ended or step["number"] <= samples.last_draw(matter)
