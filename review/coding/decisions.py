"""Records reviewers' decisions. Each is safely on the disk before `decide` returns."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from review.coding import codes, privilege_checks
from review.errors import ConflictError, UninspectedError
from review.privilege import screening
from review.storage import log, requests, samples
from review.storage.matter import Matter
from review.validation import elusion
from sources.errors import InputError

DIRECT = "direct"
"""What the log calls a decision on an email that no queue had served to that reviewer."""


@dataclass(frozen=True)
class Decision:
    """A field that is None, or a switch that is False, leaves the email as it is."""

    responsive: bool | None = None
    privileged: bool | None = None
    skip: bool = False
    undecidable: bool = False
    note: str = ""
    inspected: bool = False
    """The reviewer has looked at the originals of mail that was not read whole."""
    hold: bool = False
    """Should this be a sample's last code, the sample stays open, so that it can be corrected."""
    claim: privilege_checks.Claim = field(default_factory=privilege_checks.Claim)
    requests: Sequence[int] | None = None
    """All the requests that the email answers. Naming any makes it responsive."""
    tags: Sequence[str] | None = None

    @property
    def settles(self) -> bool:
        """Whether it takes the email out of the reviewer's hands."""
        return self.responsive is not None or self.skip or self.undecidable


def decide(matter: Matter, reviewer: str, number: int, version: int, decision: Decision) -> None:
    """Record a decision, unless it rests on a `version` that has since been overtaken."""
    decision = _checked(decision)
    if decision.privileged is False:
        screening.for_reading(matter, [number])
    with matter.writing():
        log.require_version(matter, version)
        email = matter.run("SELECT * FROM emails WHERE number = ?", [number]).fetchone()
        sampled = samples.holds(matter, number)
        served = matter.value(
            "SELECT queue FROM leases WHERE email = ? AND reviewer = ?", [number, reviewer]
        )
        changes = _changes(email, decision, sampled)
        if sampled:
            _check_coder(matter, reviewer, number, decision)
        requests.check_known(matter, decision.requests or ())
        # Whoever has read an email may overrule what was decided without reading it.
        uncontested = {"skipped", "responsive"} if email["in_bulk"] else {"skipped"}
        for name in changes.keys() - uncontested:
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
            privilege_checks.require_seen(matter, number, version)
        action = log.begin(matter, reviewer, "sample" if sampled else served or DIRECT)
        for name, value in changes.items():
            action.change(number, name, value)
        if decision.privileged is False:
            privilege_checks.clear(action, number, version)
        privilege_checks.save_claim(action, number, decision.claim)
        _save_codes(action, number, version, decision)
        if decision.inspected and email["status"] != "ok":
            action.record(number, "inspected", None, True)
        if decision.note:
            action.record(number, "note", None, decision.note)
        if log.last(matter) < action.number and not _is_resent(action, number, version):
            # Without a row, the next undo would take back an earlier step on another email.
            action.record(number, "confirmed", None, "confirmed as it stood")
        if sampled:
            log.pad(action)
        if decision.settles or (served == "privilege" and decision.privileged is not None):
            matter.run("DELETE FROM leases WHERE email = ? AND reviewer = ?", [number, reviewer])
        if "code" in changes and not decision.hold:
            samples.finish_if_coded(matter, reviewer)


def _checked(decision: Decision) -> Decision:
    if decision.requests:
        if decision.responsive is False or decision.skip or decision.undecidable:
            raise InputError("Only a responsive email can be coded to a request.")
        decision = replace(decision, responsive=True)
    if (decision.responsive is not None) + decision.skip + decision.undecidable > 1:
        raise InputError("Give only one of responsive, skip and undecidable.")
    if replace(decision, inspected=False, hold=False) == Decision():
        raise InputError(
            "Give at least one of responsive, requests, privileged, skip, undecidable, "
            "tags and note."
        )
    if decision.tags is not None:
        decision = replace(decision, tags=requests.checked_tags(decision.tags))
    return decision


def _save_codes(action: log.Action, number: int, version: int, decision: Decision) -> None:
    if decision.requests is not None:
        codes.save(action, number, version, "request", sorted(decision.requests))
    if decision.tags is not None:
        codes.save(action, number, version, "tag", decision.tags)
    codes.drop_stray_requests(action, number)


def _is_resent(action: log.Action, number: int, version: int) -> bool:
    """Whether this repeats the reviewer's last step, as after a double click or a lost answer."""
    sql = (
        "SELECT email FROM log WHERE reviewer = ? AND number = action AND number > ? "
        "ORDER BY number DESC LIMIT 1"
    )
    return bool(action.matter.value(sql, [action.reviewer, version]) == number)


def _changes(email: sqlite3.Row, decision: Decision, sampled: bool) -> dict[str, log.Value]:
    changes: dict[str, log.Value] = {}
    if decision.undecidable:
        if not sampled:
            raise ConflictError("Only an email of the open sample can be undecidable. Skip it.")
        changes["code"] = "undecidable"
    if decision.responsive is not None and sampled:
        changes["code"] = samples.code_for(decision.responsive)
    elif decision.responsive is not None:
        changes["responsive"] = decision.responsive
    if decision.privileged is not None:
        changes["privileged"] = decision.privileged
    if decision.skip:
        changes["skipped"] = email["skipped"] + 1
    return changes


def _check_coder(matter: Matter, reviewer: str, number: int, decision: Decision) -> None:
    """Refuse any second code, since refusing only one that differs would give the first away."""
    coder = samples.coder(matter, number)
    is_coding = decision.settles or decision.requests is not None or decision.tags is not None
    if is_coding and coder not in (None, reviewer):
        raise ConflictError(
            f"{coder} has coded this email in the open sample, so your decision was not saved."
        )


def _check_samples(matter: Matter, version: int, served: str | None) -> None:
    """Refuse a decision from a page that was opened before a sample was drawn.

    It would make the validation stale, or code a sampled email that was not shown blind.
    """
    if served == "sample":
        return
    predates_draw = version <= samples.last_draw(matter)
    is_from_a_queue = served not in (None, "privilege")
    if (predates_draw and elusion.standing(matter)) or (
        samples.current(matter) and (predates_draw or is_from_a_queue)
    ):
        raise ConflictError(
            "A sample was drawn since you opened this email, so your decision was not saved."
        )
