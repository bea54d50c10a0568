"""Records and undoes reviewers' decisions. One that has returned is on the disk."""

import sqlite3
from dataclasses import dataclass, field

from review.coding import checks, queue
from review.errors import ConflictError, UninspectedError
from review.storage import log, samples
from review.storage.matter import Matter
from review.storage.numbers import control_number
from review.validation import elusion
from sources.errors import InputError

DIRECT = "direct"
"""What the log calls a decision on an email that no queue had served to that reviewer."""


@dataclass(frozen=True)
class Decision:
    """What is None or False is left as it is."""

    responsive: bool | None = None
    privileged: bool | None = None
    skip: bool = False
    undecidable: bool = False
    note: str = ""
    inspected: bool = False
    """The reviewer has looked at the originals of mail that was not read whole."""
    hold: bool = False
    """Should this be a sample's last code, the sample stays open, so that it can be corrected."""
    claim: checks.Claim = field(default_factory=checks.Claim)

    @property
    def settles(self) -> bool:
        return self.responsive is not None or self.skip or self.undecidable


@dataclass(frozen=True)
class Undone:
    number: int
    via: str


def decide(matter: Matter, reviewer: str, number: int, version: int, decision: Decision) -> None:
    """Record a decision, unless it rests on a `version` that has since been overtaken."""
    if (decision.responsive is not None) + decision.skip + decision.undecidable > 1:
        raise InputError("Give only one of responsive, skip and undecidable.")
    if not (decision.settles or decision.privileged is not None or decision.note or decision.claim):
        raise InputError("Give at least one of responsive, privileged, skip, undecidable and note.")
    if decision.privileged is False:
        checks.prepare(matter, [number])
    with matter.writing():
        log.require_version(matter, version)
        email = matter.run("SELECT * FROM emails WHERE number = ?", [number]).fetchone()
        sampled = samples.holds(matter, number)
        served = matter.value(
            "SELECT queue FROM leases WHERE email = ? AND reviewer = ?", [number, reviewer]
        )
        changes = _changes(email, decision, sampled)
        for name in changes.keys() - {"skipped"}:
            log.require_unopposed(matter, number, version, name, changes[name])
        if decision.claim and not changes.get("privileged", email["privileged"]):
            raise InputError("A ground and a description belong to a privileged email.")
        if decision.responsive is not None:
            _check_samples(matter, version, served)
        if decision.responsive is False and email["status"] != "ok" and not decision.inspected:
            raise UninspectedError(
                "This email was not read whole, so it is never taken to be non-responsive. "
                "Look at its originals, then confirm that you have (`inspected`)."
            )
        if decision.privileged is False:
            checks.require_seen(matter, number, version)
        action = log.begin(matter, reviewer, "sample" if sampled else served or DIRECT)
        for name, value in changes.items():
            action.change(number, name, value)
        if decision.privileged is False:
            checks.clear(action, number, version)
        checks.save_claim(action, number, decision.claim)
        if decision.note:
            action.record(number, "note", None, decision.note)
        if decision.settles or (served == "privilege" and decision.privileged is not None):
            matter.run("DELETE FROM leases WHERE email = ? AND reviewer = ?", [number, reviewer])
        if "code" in changes and not decision.hold:
            samples.finish_if_coded(matter, reviewer)


def undo(matter: Matter, reviewer: str) -> Undone:
    """Take back the reviewer's latest step that still stands, and hand them its email again."""
    with matter.writing():
        step = _latest(matter, reviewer)
        if step is None:
            raise ConflictError("You have nothing to undo.")
        number, via = step["email"], step["via"]
        rows = matter.run(
            "SELECT * FROM log WHERE action = ? ORDER BY number DESC", [step["action"]]
        ).fetchall()
        _check_undo(matter, step, rows)
        action = log.begin(matter, reviewer, via, undoes=step["action"])
        for row in rows:
            _take_back(action, row)
        if via in queue.MEMBERS:
            queue.lease(matter, reviewer, via, number)
    return Undone(number, via)


def latest_step(matter: Matter, reviewer: str) -> str | None:
    """What `undo` would take back, in a few words."""
    step = _latest(matter, reviewer)
    if step is None or _closed(matter, step):
        return None
    first = matter.run("SELECT * FROM log WHERE number = ?", [step["action"]]).fetchone()
    if step["via"] == checks.GROUP:
        sql = "SELECT count(DISTINCT email) FROM log WHERE action = ?"
        return f"A privilege check of {matter.value(sql, [step['action']]):,} emails"
    return f"{control_number(step['email'])}: {log.described(first['field'], first['value'])}"


def code_for(responsive: bool) -> samples.Code:
    return "responsive" if responsive else "not responsive"


def _latest(matter: Matter, reviewer: str) -> sqlite3.Row | None:
    vias = [*queue.MEMBERS, DIRECT, checks.GROUP]
    step: sqlite3.Row | None = matter.run(
        f"SELECT * FROM log WHERE reviewer = ? AND via IN ({', '.join('?' * len(vias))}) "
        "AND email IN (SELECT number FROM emails) "
        "AND undoes IS NULL AND NOT EXISTS (SELECT 1 FROM log u WHERE u.undoes = log.action) "
        "ORDER BY number DESC LIMIT 1",
        [reviewer, *vias],
    ).fetchone()
    return step


def _closed(matter: Matter, step: sqlite3.Row) -> bool:
    """Whether a sample began or ended since. One key too many would otherwise spoil it."""
    ended = step["via"] == "sample" and not samples.current(matter)
    return ended or step["number"] <= samples.last_draw(matter)


def _changes(email: sqlite3.Row, decision: Decision, sampled: bool) -> dict[str, log.Value]:
    changes: dict[str, log.Value] = {}
    if decision.undecidable:
        if not sampled:
            raise ConflictError("Only an email of the open sample can be undecidable. Skip it.")
        changes["code"] = "undecidable"
    if decision.responsive is not None and sampled:
        changes["code"] = code_for(decision.responsive)
    elif decision.responsive is not None:
        changes["responsive"] = decision.responsive
    if decision.privileged is not None:
        changes["privileged"] = decision.privileged
    if decision.skip:
        changes["skipped"] = email["skipped"] + 1
    return changes


def _check_samples(matter: Matter, version: int, served: str | None) -> None:
    """A page left open over a draw would spoil the sample, or code it with highlights showing."""
    if served == "sample":
        return
    unseen = version <= samples.last_draw(matter)
    if (unseen and elusion.standing(matter)) or (
        samples.current(matter) and (unseen or served not in (None, "privilege"))
    ):
        raise ConflictError(
            "A sample was drawn since you opened this email, so your decision was not saved."
        )


def _take_back(action: log.Action, row: sqlite3.Row) -> None:
    number, name, earlier, value = row["email"], row["field"], row["earlier"], row["value"]
    if name == "note":
        action.record(number, "note", value, None)
    elif name in log.CODE_KINDS:
        action.code(number, name, earlier or value, on=value is None)
    else:
        # Format 1 logged a check as the list of its causes.
        action.change(
            number, name, 0 if name == "checked" and isinstance(earlier, str) else earlier
        )


def _check_undo(matter: Matter, step: sqlite3.Row, rows: list[sqlite3.Row]) -> None:
    name = control_number(step["email"])
    if _closed(matter, step):
        raise ConflictError(
            f"Undo does not reach back past the start or end of a sample. Open {name} to change it."
        )
    for row in rows:
        is_decision = row["field"] not in ("note", "checked", *log.CODE_KINDS)
        if is_decision and log.current(matter, row["email"], row["field"]) != row["value"]:
            raise ConflictError(
                f"Someone has changed {control_number(row['email'])} since, so nothing was undone."
            )
