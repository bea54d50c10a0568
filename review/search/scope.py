"""The dates, custodians and terms that a review keeps to.

The table `outside` lists the emails that they leave out. Whatever changes mail takes it off that
list at once, so until `catch_up` has run, the scope can only be too wide.
"""

import hashlib
import json
import time
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from review.errors import ConflictError
from review.search import fields, matching, term_list, vocabulary
from review.search.query import CODING_FIELDS, Days, Phrase, TooBroadError, Value, walk
from review.storage import copies, log, samples, timezone
from review.storage.matter import Matter
from sources.errors import InputError

IN_SCOPE = "e.number NOT IN (SELECT email FROM outside)"
"""SQL that holds for an email `e` in the scope. Counts, samples and productions keep to it."""

RULES = ("dates", "custodians", "terms")
EARLIEST_YEAR = 1990
"""An earlier date is a broken clock's or a converter's, such as 1 January 1970 or 1980."""

_DAY = 86_400
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Scope:
    since: str | None = None
    """A day, as 2001-05-03."""
    until: str | None = None
    custodians: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()
    """An email is in if any of them hits it."""

    def __bool__(self) -> bool:
        return self != Scope()

    @property
    def days(self) -> Days | None:
        ends = self.since or str(date.min), self.until or str(date.max)
        return Days(*map(date.fromisoformat, ends)) if self.since or self.until else None

    def parsed_terms(self) -> list[term_list.Term]:
        return term_list.terms_of("\n".join(self.terms))


@dataclass(frozen=True)
class Effect:
    """An email that several rules leave out counts under the first, so the counts add up."""

    inside: int
    by_dates: int
    by_custodians: int
    by_terms: int
    kept_undated: int
    """Kept in the scope, though their dates are missing or absurd."""
    kept_unassigned: int
    """Kept in the scope, though they have no custodian."""
    kept_unread: int
    """Kept in the scope, though a rule would leave them out had they been read whole."""
    responsive_outside: int
    too_broad: int
    """Terms that cannot be run on this much mail. Each is taken to hit all of it."""

    @property
    def outside(self) -> int:
        return self.by_dates + self.by_custodians + self.by_terms


@dataclass(frozen=True)
class Standing:
    """A matter's scope as its pages, reports and API state it."""

    scope: Scope
    effect: Effect
    set_by: str
    set_at: str


def current(matter: Matter) -> Scope:
    saved = matter.setting("scope", {})
    custodians, terms = (tuple(saved.get(name, ())) for name in ("custodians", "terms"))
    return Scope(saved.get("since"), saved.get("until"), custodians, terms)


def standing(matter: Matter) -> Standing | None:
    if not (scope := current(matter)):
        return None
    by, at = matter.run(
        "SELECT reviewer, at FROM log WHERE email IS NULL AND field = 'scope' "
        "ORDER BY number DESC LIMIT 1"
    ).fetchone()
    left_out = dict(matter.run("SELECT rule, count(*) FROM outside GROUP BY rule").fetchall())
    responsive = matter.value(
        "SELECT count(*) FROM outside CROSS JOIN emails ON number = email WHERE responsive = 1"
    )
    undated, unassigned, unread, too_broad = matter.setting("scope_kept", [0, 0, 0, 0])
    effect = Effect(
        inside=matter.count() - sum(left_out.values()),
        by_dates=left_out.get("dates", 0),
        by_custodians=left_out.get("custodians", 0),
        by_terms=left_out.get("terms", 0),
        kept_undated=undated,
        kept_unassigned=unassigned,
        kept_unread=unread,
        responsive_outside=responsive,
        too_broad=too_broad,
    )
    return Standing(scope, effect, by, at)


def checked(matter: Matter, scope: Scope) -> Scope:
    """Refuse a scope that has a slip in it, and spell its custodians as the matter does."""
    if scope.since and scope.until and scope.until < scope.since:
        raise InputError("The scope ends before it starts.")
    held = copies.all_custodians(matter)
    custodians = []
    for name in scope.custodians:
        spellings = [each for each in held if each.casefold() == name.strip().casefold()]
        if not spellings and name not in current(matter).custodians:
            raise InputError(f"The matter has no custodian called “{name[:80]}”.")
        custodians += spellings or [name]
    terms = scope.parsed_terms()
    for term in terms:
        nodes = (each for each in walk(term.query.root) if isinstance(each, Phrase | Value))
        if field := next((each.field for each in nodes if each.field in CODING_FIELDS), None):
            raise InputError(
                f"Line {term.line}: a scope cannot use {field}:, which changes as mail is reviewed."
            )
    lines = tuple(dict.fromkeys(term.query.text for term in terms))
    return replace(scope, custodians=tuple(sorted(set(custodians))), terms=lines)


def preview(matter: Matter, scope: Scope, zone: str | None = None) -> Effect:
    """What a checked scope would leave out."""
    _require_no_second_look(matter)
    _prepare(matter, scope)
    days_in = ZoneInfo(timezone.checked(zone)) if zone else timezone.of(matter)
    with matter.snapshot():
        return _judge(matter, scope, days_in)[1]


def change(matter: Matter, reviewer: str, scope: Scope, zone: str | None = None) -> None:
    """Set the scope, and with it the time zone if one is given. Both go on record."""
    scope, zone = checked(matter, scope), None if zone is None else timezone.checked(zone)
    with matter.writing():
        _require_no_second_look(matter)
        action = log.begin(matter, reviewer, "setup")
        if zone and zone != (before := timezone.of(matter).key):
            matter.set("timezone", zone)
            action.record(None, "timezone", before, zone)
        _save(action, scope)
        if log.last(matter) >= action.number:
            matter.run("DELETE FROM outside")
            matter.set("scope_set", action.number)
    catch_up(matter)


def follow_renaming(matter: Matter, reviewer: str, former: Collection[str], name: str) -> None:
    """Keep renamed custodians in the scope, within the transaction that renames them."""
    scope = current(matter)
    if set(former) & set(scope.custodians):
        custodians = tuple(sorted({*scope.custodians, name}))
        _save(log.begin(matter, reviewer, "setup"), replace(scope, custodians=custodians))


def behind(matter: Matter) -> bool:
    return bool(matter.setting("scope_applied", [{}]) != _state(matter))


def catch_up(matter: Matter) -> None:
    """Judge the mail again if it, the scope or the time zone has changed since the last time."""
    if not behind(matter):
        return
    _prepare(matter, current(matter))
    with matter.snapshot():
        state = _state(matter)
        rules, effect = _judge(matter, current(matter), timezone.of(matter))
        before = np.zeros_like(rules)
        for rule, name in enumerate(RULES, 1):
            listed = f"e.number IN (SELECT email FROM outside WHERE rule = '{name}')"
            before[matching.holding(matter, listed)] = rule
    steps = ["DELETE FROM outside WHERE email IN (SELECT value FROM json_each(?))"]
    steps += [f"REPLACE INTO outside SELECT value, '{name}' FROM json_each(?)" for name in RULES]
    # Should the matter change between two slices, it is still behind, and the next call goes on.
    for rule, sql in enumerate(steps):
        moved = np.flatnonzero((rules == rule) & (before != rule)).tolist()
        for start in range(0, len(moved), _ROWS_AT_ONCE):
            with matter.writing_slice():
                if _state(matter) != state:
                    return
                matter.run(sql, [str(moved[start : start + _ROWS_AT_ONCE])])
    with matter.writing():
        if _state(matter) != state:
            return
        kept = [effect.kept_undated, effect.kept_unassigned, effect.kept_unread]
        matter.set("scope_kept", [*kept, effect.too_broad])
        matter.set("scope_applied", state)
        matter.set("scope_left_out", hashlib.sha256(np.flatnonzero(rules).tobytes()).hexdigest())


def fingerprint(matter: Matter) -> str:
    """A text that changes with the scope or the mail that it leaves out. Empty with no scope."""
    scope = current(matter)
    return f"{matter.setting('scope_left_out')} {_logged(scope)}" if scope else ""


def _save(action: log.Action, scope: Scope) -> None:
    if scope != (earlier := current(action.matter)):
        action.matter.set("scope", asdict(scope) if scope else {})
        action.record(None, "scope", _logged(earlier), _logged(scope))


def _require_no_second_look(matter: Matter) -> None:
    """The counts of a narrow scope would tell how one of its emails was first decided."""
    if (sample := samples.current(matter)) and sample.kind == "second look":
        raise ConflictError("A new scope could unblind the open second look. Finish or abandon it.")


def _state(matter: Matter) -> list[object]:
    scope = matter.setting("scope", {})
    return [scope, matter.setting("scope_set"), matter.changes()] if scope else [scope]


def _prepare(matter: Matter, scope: Scope) -> None:
    vocabulary.prepare(matter, (term.query for term in scope.parsed_terms()))


def _judge(matter: Matter, scope: Scope, zone: ZoneInfo) -> tuple[NDArray[np.int8], Effect]:
    """For each email number, the first of RULES that leaves it out, counted from 1, or 0."""
    live = matching.holding(matter, "1")
    off_dates, off_custodians, off_terms, undated, unassigned = (
        np.zeros_like(live) for _ in range(5)
    )
    if days := scope.days:
        earliest = datetime(EARLIEST_YEAR, 1, 1, tzinfo=UTC).timestamp()
        plausible = f"e.sent BETWEEN {earliest} AND {time.time() + _DAY}"
        undated = ~matching.holding(matter, plausible)
        off_dates = ~undated & matching.holding(matter, f"NOT {fields.sent_in(days, zone)}")
    if scope.custodians:
        held = "SELECT email FROM copies WHERE custodian IN (SELECT value FROM json_each(?))"
        unassigned = ~matching.holding(
            matter, "e.number IN (SELECT email FROM copies WHERE custodian != '')"
        )
        named = matching.mask_of(matter, matter.column(held, [json.dumps(scope.custodians)]))
        off_custodians = ~named & ~unassigned
    too_broad = 0
    if terms := scope.parsed_terms():
        off_terms = live.copy()
        for term in terms:
            try:
                off_terms &= ~matching.matches(matter, term.query.root, undated=True, zone=zone)
            except TooBroadError:
                # Mail added since the scope was set can cause this, and must not stop the review.
                off_terms[:] = False
                too_broad += 1
    rules = np.select([~live, off_dates, off_custodians, off_terms], [0, 1, 2, 3]).astype(np.int8)
    unread = matching.holding(matter, "e.status != 'ok'") & (rules > 0)
    rules[unread] = 0
    inside = live & (rules == 0)
    responsive = matching.holding(matter, "e.responsive = 1") & ~inside
    return rules, Effect(
        inside=int(inside.sum()),
        by_dates=int((rules == 1).sum()),
        by_custodians=int((rules == 2).sum()),
        by_terms=int((rules == 3).sum()),
        kept_undated=int((undated & inside).sum()),
        kept_unassigned=int((unassigned & inside).sum()),
        kept_unread=int(unread.sum()),
        responsive_outside=int(responsive.sum()),
        too_broad=too_broad,
    )


def _logged(scope: Scope) -> str | None:
    return json.dumps(asdict(scope), ensure_ascii=False) if scope else None
