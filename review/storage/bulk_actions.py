"""Changes many emails in one action, a slice at a time, so that no reviewer waits for long.

The matter holds what is left to do, so an action that has begun can always be finished. Conditions
are SQL about a row `emails e`.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from review.storage import log
from review.storage.conditions import among
from review.storage.matter import Matter

Step = Callable[[log.Action, str, dict[str, Any]], Mapping[str, int]]
"""Changes the emails for which a condition holds, given the details. It counts what it did."""

_SLICE = 1_000
_HAS = "EXISTS (SELECT 1 FROM codes WHERE email = e.number AND kind = :kind AND value = :value)"


def start(action: log.Action, numbers: Sequence[int], details: Mapping[str, object]) -> None:
    """Save what the action is to do, within the transaction that began it."""
    work = [action.reviewer, action.via, action.undoes, sorted(numbers), details]
    work_setting, progress_setting = _settings(action.number)
    action.matter.set(work_setting, work)
    action.matter.set(progress_setting, 0)


def unfinished(matter: Matter) -> list[int]:
    names = matter.column("SELECT name FROM settings WHERE name GLOB 'sweep *'")
    return sorted(int(name.split()[1]) for name in names)


def finish(matter: Matter, number: int, step: Step) -> Counter[str]:
    """Run `step` on each slice that is left of the action, and add up its counts."""
    counts: Counter[str] = Counter()
    work_setting, progress_setting = _settings(number)
    if (work := matter.setting(work_setting)) is None:
        return counts
    reviewer, via, undoes, numbers, details = work
    action = log.Action(matter, number, reviewer, via, undoes)
    while True:
        with matter.writing_slice():
            # Another process may have finished the action meanwhile, and deleted the setting.
            done = matter.setting(progress_setting, len(numbers))
            if done >= len(numbers):
                break
            counts.update(step(action, among(numbers[done : done + _SLICE]), details))
            matter.set(progress_setting, done + _SLICE)
    with matter.writing():
        matter.run("DELETE FROM settings WHERE name IN (?, ?)", _settings(number))
    return counts


def decide(action: log.Action, value: str, unread: str, rows: str) -> None:
    """Set responsiveness to `value`, and whether each email was coded unread to `unread`.

    All three arguments are SQL, and `rows` is what follows FROM.
    """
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


def _settings(number: int) -> tuple[str, str]:
    return f"sweep {number}", f"swept {number}"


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
