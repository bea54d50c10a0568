"""Changes to many emails in one action. Each is two statements, so the write lock is held briefly.

Conditions are SQL about a row `emails e`.
"""

from collections.abc import Sequence

from review.storage import log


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
        action, f"kind = :kind AND value = :value AND email IN ({emails})", kind=kind, value=value
    )


def drop_stray_requests(action: log.Action) -> None:
    """From the emails that this action has left other than responsive."""
    emails = (
        f"SELECT email FROM log WHERE action = {action.number} "
        "AND field = 'responsive' AND value IS NOT 1"
    )
    _remove(action, f"kind = 'request' AND email IN ({emails})")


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
