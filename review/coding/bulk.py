"""Codes a thread, a group of near-duplicates or a search's hits as one action.

It never overrules someone who read an email, sets aside mail that was not read whole, decides
privilege, or reaches the open sample. What it sets aside stays in the mail that validation samples.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from review.coding import related_mail
from review.errors import ConflictError
from review.search import selection
from review.search.selection import Selection
from review.storage import bulk_actions, disclosures, log, requests, samples
from review.storage.conditions import among
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from sources.errors import InputError

BULK = "bulk"
"""What the log calls such an action. It is also the field of the row that describes it."""
MOST_EMAILS = 250_000

Verdict = Literal["responsive", "not responsive", "undecided"]

_VALUES: dict[Verdict, str] = {"responsive": "1", "not responsive": "0", "undecided": "NULL"}
_NOBODY_READ = "(e.responsive IS NULL OR e.in_bulk)"


@dataclass(frozen=True)
class Group:
    kind: related_mail.Kind
    number: int
    """The email that the reviewer has read, and from which they code the rest."""


@dataclass(frozen=True)
class Coding:
    verdict: Verdict | None = None
    requests: Sequence[int] = ()
    tags: Sequence[str] = ()
    remove: bool = False
    """Take the requests and tags off, in place of putting them on."""

    @property
    def decision(self) -> Verdict | None:
        """Mail that answers a request is responsive."""
        return "responsive" if self.requests and not self.remove else self.verdict

    def __str__(self) -> str:
        codes = [*(f"request {n}" for n in self.requests), *(f"tag “{t}”" for t in self.tags)]
        return ", ".join(
            filter(None, [self.decision, *(f"remove {c}" if self.remove else c for c in codes)])
        )


@dataclass(frozen=True)
class Plan:
    """With a decision, the four counts that follow `emails` add up to it."""

    emails: int = 0
    decided: int = 0
    """Those that get the decision."""
    already: int = 0
    """Those that have it already."""
    read_otherwise: int = 0
    """Someone has read these and decided differently, which stands."""
    not_read_whole: int = 0
    """Partial or unreadable mail, which is never set aside until someone has seen its originals."""
    reversed: int = 0
    """Of those that get the decision, the ones that had been coded the other way, unread."""
    produced: int = 0
    """Of those that cease to be responsive, the ones that the other side has been sent."""


def members(matter: Matter, chosen: Group | Selection) -> list[int]:
    if isinstance(chosen, Selection):
        return selection.numbers(matter, chosen)
    with matter.snapshot():
        related_mail.require_unsealed(matter, chosen.number)
        together = related_mail.together(chosen.number, chosen.kind)
        return matter.column(f"SELECT number FROM emails e WHERE {together} AND {selection.OPEN}")


def plan(matter: Matter, chosen: Group | Selection, coding: Coding) -> Plan:
    numbers = members(matter, chosen)
    _check(matter, len(numbers), coding)
    return _plan(matter, among(numbers), coding)


def code(
    matter: Matter, reviewer: str, chosen: Group | Selection, coding: Coding, confirmed: int
) -> Plan:
    """`confirmed` is how many emails the reviewer was told that it takes in."""
    draw = samples.last_draw(matter)
    # A search can take a second, so it runs before the write lock is taken.
    numbers = members(matter, chosen)
    if len(numbers) != confirmed:
        raise ConflictError(
            f"That now takes in {len(numbers):,} emails, not {confirmed:,}, so nothing was coded."
        )
    read = chosen.number if isinstance(chosen, Group) else None
    with matter.writing():
        if samples.last_draw(matter) != draw:
            raise ConflictError("A sample has just been drawn, so nothing was coded.")
        _check(matter, len(numbers), coding)
        action = log.begin(matter, reviewer, BULK)
        action.record(read, BULK, _named(chosen), f"{len(numbers):,} at once: {coding}")
        bulk_actions.start(action, numbers, {"read": read, "coding": asdict(coding)})
    return Plan(**finish(matter, action.number))


def start_undoing(action: log.Action, first: sqlite3.Row) -> int:
    """Begin to reverse the action whose first row this is, and give an email to show for it."""
    matter = action.matter
    if first["action"] in bulk_actions.unfinished(matter):
        raise ConflictError("Those emails are still being coded. Undo it in a moment.")
    changed = "FROM log CROSS JOIN emails e ON e.number = email WHERE action = ?"
    numbers = matter.column(f"SELECT DISTINCT email {changed}", [first["action"]])
    action.record(first["email"], BULK, first["value"], None)
    bulk_actions.start(action, numbers, {"read": first["email"]})
    return int(numbers[0] if numbers else matter.value("SELECT min(number) FROM emails"))


def finish(matter: Matter, number: int) -> Counter[str]:
    """Complete an action that has begun. Give its plan's counts or, for an undo, those `kept`."""

    def step(action: log.Action, emails: str, details: dict[str, Any]) -> Mapping[str, int]:
        if action.undoes:
            return {"kept": _take_back(action, emails, details["read"])}
        return asdict(_apply(action, emails, Coding(**details["coding"]), details["read"]))

    return bulk_actions.finish(matter, number, step)


def resume(matter: Matter) -> None:
    """Finish the actions that a crash interrupted, so that none is left half done."""
    for action in bulk_actions.unfinished(matter):
        finish(matter, action)


def _apply(action: log.Action, emails: str, coding: Coding, read: int | None) -> Plan:
    done = _plan(action.matter, emails, coding)
    if coding.decision:
        value = _VALUES[coding.decision]
        unread = f"{value} IS NOT NULL AND e.number != {read or 0}"
        bulk_actions.decide(
            action, value, unread, f"emails e WHERE {emails} AND {_may_take(value)}"
        )
        bulk_actions.drop_stray_requests(action, emails)
    change = bulk_actions.take_off if coding.remove else bulk_actions.put_on
    for number in coding.requests:
        change(action, "request", str(number), f"{emails} AND +e.responsive = 1")
    for tag in requests.checked_tags(coding.tags):
        change(action, "tag", tag, emails)
    return done


def _take_back(action: log.Action, emails: str, read: int | None) -> int:
    """Undo one slice. Give how many emails are left alone, since others have decided them."""
    matter = action.matter
    own = (
        "emails e CROSS JOIN log l ON l.email = e.number "
        f"WHERE {emails} AND +l.action = {action.undoes}"
    )
    decided = f"{own} AND field = 'responsive'"
    untouched = f"e.responsive IS l.value AND ({_NOBODY_READ} OR e.number = {read or 0})"
    kept = matter.column(f"SELECT l.email FROM {decided} AND NOT ({untouched})")
    # Only undecided mail, and mail coded in bulk, can have been changed.
    bulk_actions.decide(action, "l.earlier", "l.earlier IS NOT NULL", f"{decided} AND {untouched}")
    codes = matter.run(
        f"SELECT field, earlier, value, json_group_array(email) FROM {own} "
        "AND field IN ('request', 'tag') GROUP BY field, earlier, value"
    )
    for kind, earlier, value, listed in codes.fetchall():
        which = among(json.loads(listed))
        if kind == "request":
            which += f" AND NOT {among(kept)}"
        if value:
            bulk_actions.take_off(action, kind, value, which)
        else:
            answers = " AND +e.responsive = 1" if kind == "request" else ""
            bulk_actions.put_on(action, kind, earlier, which + answers)
    bulk_actions.drop_stray_requests(action, emails)
    return len(kept)


def _may_take(value: str) -> str:
    """SQL that holds for an email `e` whose responsiveness this value would change."""
    whole = " AND e.status = 'ok'" if value == "0" else ""
    return f"{_NOBODY_READ} AND e.responsive IS NOT {value}{whole}"


def _plan(matter: Matter, emails: str, coding: Coding) -> Plan:
    if not coding.decision:
        return Plan(matter.value(f"SELECT count(*) FROM emails e WHERE {emails}"))
    value = _VALUES[coding.decision]
    takes = _may_take(value)
    count, decided, already, otherwise, turned, gone = matter.run(
        f"SELECT count(*), count(*) FILTER (WHERE {takes}), "
        f"count(*) FILTER (WHERE e.responsive IS {value}), "
        f"count(*) FILTER (WHERE NOT {_NOBODY_READ} AND e.responsive IS NOT {value}), "
        f"count(*) FILTER (WHERE {takes} AND e.responsive != {value}), "
        f"count(*) FILTER (WHERE {takes} AND e.responsive = 1 AND {disclosures.PRODUCED}) "
        f"FROM emails e WHERE {emails}"
    ).fetchone()
    flawed = count - decided - already - otherwise
    return Plan(count, decided, already, otherwise, flawed, turned, gone)


def _check(matter: Matter, count: int, coding: Coding) -> None:
    tags = requests.checked_tags(coding.tags)
    if not (coding.decision or coding.requests or tags):
        raise InputError("Choose a decision, a request or a tag.")
    if coding.verdict not in (None, coding.decision):
        raise InputError("Only responsive mail can be coded to a request.")
    requests.check_known(matter, coding.requests)
    if not count:
        raise ConflictError("That takes in no email, so there is nothing to code.")
    if count > MOST_EMAILS:
        raise InputError(
            f"That takes in {count:,} emails, and {MOST_EMAILS:,} can be coded at once. "
            "Split it, by date for example."
        )
    if coding.decision and samples.current(matter):
        raise ConflictError(
            "A sample is open, and other decisions would spoil it. Only tags can be given to many "
            "emails until it ends."
        )


def _named(chosen: Group | Selection) -> str:
    if isinstance(chosen, Group):
        return f"{chosen.kind} of {control_number(chosen.number)}"
    asked = ", ".join(f"{name}={value}" for name, value in vars(chosen).items() if value)
    return f"search: {asked or 'all mail'}"
