"""Changes many emails in one action, a slice at a time, so that no reviewer waits for long.

The matter holds what is left to do, so an action that has begun can always be finished. Conditions
are SQL about a row `emails e`.
"""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from review.storage import log
from review.storage.matter import Matter

Step = Callable[[log.Action, str, dict[str, Any]], Mapping[str, int]]
"""Changes the emails for which a condition holds, given the details. It counts what it did."""

_SLICE = 1_000


def start(action: log.Action, numbers: Sequence[int], details: Mapping[str, object]) -> None:
    """Within the transaction that began the action."""
    work = [action.reviewer, action.via, action.undoes, sorted(numbers), details]
    action.matter.set(f"sweep {action.number}", work)
    action.matter.set(f"swept {action.number}", 0)


def unfinished(matter: Matter) -> list[int]:
    names = matter.column("SELECT name FROM settings WHERE name GLOB 'sweep *'")
    return sorted(int(name.split()[1]) for name in names)


def finish(matter: Matter, number: int, step: Step) -> Counter[str]:
    counts: Counter[str] = Counter()
    names = f"sweep {number}", f"swept {number}"
    if (work := matter.setting(names[0])) is None:
        return counts
    reviewer, via, undoes, numbers, details = work
    action = log.Action(matter, number, reviewer, via, undoes)
    while True:
        with matter.writing(durable=False):
            done = matter.setting(names[1], len(numbers))
            if done >= len(numbers):
                break
            counts.update(step(action, among(numbers[done : done + _SLICE]), details))
            matter.set(names[1], done + _SLICE)
        # A reviewer's decision gets its turn here.
        time.sleep(0.004)
    with matter.writing():
        matter.run("DELETE FROM settings WHERE name IN (?, ?)", names)
    return counts


def among(numbers: Sequence[int] | str) -> str:
    """`numbers` may be a JSON array of them."""
    return f"e.number IN (SELECT value FROM json_each('{numbers}'))"


def decide(action: log.Action, value: str, unread: str, rows: str) -> None:
    """Set responsiveness, and whether it was coded unread. `rows` is what follows FROM."""
    _record(action, f"SELECT e.number, 'responsive', e.responsive, {value} FROM {rows}")
    action.matter.run(
        "UPDATE emails SET responsive = new.value, in_bulk = new.unread "
        f"FROM (SELECT e.number, {value} AS value, {unread} AS unread FROM {rows}) new "
        "WHERE emails.number = new.number"
    )


def put_on(action: log.Action, kind: str, value: str, condition: str) -> None:
    rows, code = f"FROM emails e WHERE {condition} AND NOT {_HAS}", {"kind": kind, "value": value}
    _record(action, f"SELECT e.number, :kind, NULL, :value {rows}", **code)
    action.matter.run(f"INSERT INTO codes SELECT e.number, :kind, :value {rows}", code)


def take_off(action: log.Action, kind: str, value: str, condition: str) -> None:
    emails = f"SELECT e.number FROM emails e WHERE {condition}"
    _remove(
        action, f"+kind = :kind AND value = :value AND email IN ({emails})", kind=kind, value=value
    )


def drop_stray_requests(action: log.Action, condition: str) -> None:
    """Only responsive mail answers a request."""
    emails = f"SELECT e.number FROM emails e WHERE {condition} AND e.responsive IS NOT 1"
    _remove(action, f"+kind = 'request' AND email IN ({emails})")


_HAS = "EXISTS (SELECT 1 FROM codes WHERE email = e.number AND kind = :kind AND value = :value)"


def _remove(action: log.Action, which: str, **values: str) -> None:
    _record(action, f"SELECT email, kind, value, NULL FROM codes WHERE {which}", **values)
    action.matter.run(f"DELETE FROM codes WHERE {which}", values)


def _record(action: log.Action, changes: str, **values: str) -> None:
    """`changes` selects an email, a field, its earlier value and its new one."""
    action.matter.run(
        "INSERT INTO log (action, at, reviewer, via, undoes, email, field, earlier, value) "
        f"SELECT :action, :at, :reviewer, :via, :undoes, * FROM ({changes})",
        {
            "action": action.number,
            "at": log.now(),
            "reviewer": action.reviewer,
            "via": action.via,
            "undoes": action.undoes,
            **values,
        },
    )
