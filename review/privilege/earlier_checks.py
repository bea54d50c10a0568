"""Checks made in a format 1 matter stand, unless today's rules find a cause that they did not."""

import json

from review.privilege import marks
from review.storage import log
from review.storage.control_numbers import control_number
from review.storage.matter import Matter


def pending(matter: Matter) -> list[int]:
    return matter.column("SELECT email FROM earlier_checks")


def settle(matter: Matter) -> None:
    """Keep or withdraw each earlier check. Call it once the pending emails are screened."""
    with matter.writing():
        for number, saved in matter.run("SELECT * FROM earlier_checks").fetchall():
            seen = set(json.loads(saved))
            stands = _causes(matter, number, is_marked=bool(seen)) <= seen
            checked = log.last(matter) if stands else 0
            matter.run("UPDATE emails SET checked = ? WHERE number = ?", [checked, number])
        matter.run("DELETE FROM earlier_checks")


def _causes(matter: Matter, number: int, is_marked: bool) -> set[str]:
    """What marks the email today, under the names that format 1 gave to such causes."""
    causes = set()
    for kind, detail in matter.run("SELECT kind, detail FROM marks WHERE email = ?", [number]):
        # Whoever cleared an email for naming counsel has judged counsel's words in it.
        if not (is_marked and kind.startswith("unchecked")):
            causes.add(detail if kind in ("mention", "author", "passage", "file") else kind)
    for group in marks.GROUPS:
        causes.update(map(control_number, marks.privileged_kin(matter, number, group, -1)))
    return causes | ({"not read whole"} if marks.of(matter, number).unread else set())
