"""A case as a list of steps: where each stands, and the page on which it goes on."""

from dataclasses import dataclass
from typing import Literal

from reports.formats import counted
from review.coding import queue
from review.production.privilege_log import entries as log_entries
from review.production.volumes import planning, protocol, records
from review.redaction import overview, propagation, redactions
from review.reporting import recall_wording
from review.reporting.advice import advice
from review.reporting.progress import Status
from review.storage.matter import Matter

State = Literal["urgent", "to do", "ready", "under way", "up to date", "done", "optional", "later"]
"""A step that is `ready` can be taken now, though others may come first."""

MOST_PLANNED = 2_000
"""Planning a volume reads all the responsive mail. Past this many, that is left to the preview."""

_SETUP, _VOLUMES, _VALIDATION = "/review/setup", "/review/volumes", "/review/validation"
_SUGGESTIONS = "/review/redactions?suggest=true"
_PRESSING: tuple[State, ...] = ("urgent", "to do", "ready")


@dataclass(frozen=True)
class Step:
    name: str
    state: State
    text: str
    action: str
    address: str


def steps(matter: Matter, status: Status) -> list[Step]:
    plan = None
    if status.responsive <= MOST_PLANNED:
        with matter.snapshot():
            plan = planning.plan(matter, protocol.of(matter))
    return [
        _mail(status),
        _requests(status),
        _counsel(status),
        _scope(status),
        _review(status),
        _privilege(matter, status),
        _redaction(matter, is_small=plan is not None),
        _validation(status),
        _production(matter, status, plan),
    ]


def next_of(among: list[Step]) -> Step | None:
    """The most pressing step and, of several such, the earliest in the case."""
    return next((step for state in _PRESSING for step in among if step.state == state), None)


def _mail(status: Status) -> Step:
    if not status.emails:
        return Step("Mail", "to do", "The matter has no mail yet.", "Add mail", _SETUP)
    text = f"The matter holds {counted(status.emails, 'distinct email')}."
    if flawed := status.partial + status.unreadable:
        text += f" {flawed:,} could not be read whole."
    if status.gaps:
        text += f" Mail is missing from {counted(len(status.gaps), 'source')}."
        return Step("Mail", "to do", text, "See what is missing", "/review/sources")
    return Step("Mail", "done", text, "Add more mail", _SETUP)


def _requests(status: Status) -> Step:
    if status.requests:
        text = f"The review answers {counted(len(status.requests), 'numbered request')}."
    elif status.request:
        text = "The request is set."
    else:
        guided = status.search or status.model or status.responsive
        text = "No request is set, so reviewers are not told what to look for."
        return Step("Requests", "optional" if guided else "to do", text, "Set the requests", _SETUP)
    return Step("Requests", "done", text, "Change the requests", _SETUP)


def _counsel(status: Status) -> Step:
    if any(status.counsel.values()):
        text = f"The list has {counted(len(status.counsel), 'entry', 'entries')}."
        return Step("Counsel", "done", text, "Change the list", _SETUP)
    lack = "The list matches no mail" if status.counsel else "No counsel are listed"
    text = f"{lack}, so a production needs a waiver."
    # Whoever has produced without a list has given that waiver.
    state: State = "optional" if status.disclosures else "to do"
    return Step("Counsel", state, text, "List the lawyers", _SETUP)


def _scope(status: Status) -> Step:
    if not status.scope:
        text = "The review covers all dates and custodians."
        return Step("Scope", "optional", text, "Set a scope", "/review/scope")
    text = f"The scope holds {status.scope.effect.inside:,} of the emails."
    return Step("Scope", "done", text, "Change the scope", "/review/scope")


def _review(status: Status) -> Step:
    if sample := status.open_sample:
        text = f"A {sample.kind} sample is open, with {sample.coded:,} of {sample.to_code:,} coded."
        action = "Code the sample" if sample.coded < sample.to_code else "Finish the sample"
        return Step("Review", "to do", text, action, "/review?queue=sample")
    decided = status.responsive + status.not_responsive
    if not decided:
        text = f"{counted(status.undecided, 'email awaits', 'emails await')} a decision."
        state: State = "to do" if status.undecided else "later"
        return Step("Review", state, text, "Start reviewing", _open_queue(status))
    text = (
        f"{decided:,} of {counted(decided + status.undecided, 'email')} decided, and "
        f"{status.responsive:,} responsive."
    )
    if status.passed or not status.undecided:
        return Step("Review", "done", text, "See the progress", "/review/progress")
    state = "optional" if status.guidance.time_to_validate else "to do"
    return Step(
        "Review", state, f"{text} {advice(status).text}", "Go on reviewing", _open_queue(status)
    )


def _open_queue(status: Status) -> str:
    if status.unread or not status.undecided:
        return "/review"
    return f"/review?queue={'unreadable' if status.unreadable_undecided else 'skipped'}"


def _privilege(matter: Matter, status: Status) -> Step:
    state: State = "later"
    text = "Responsive mail that may be privileged will wait here for a check."
    if waiting := queue.length(matter, "privilege"):
        state, text = "to do", f"{counted(waiting, 'email awaits', 'emails await')} a check."
        if gone := status.produced_and_marked:
            state = "urgent"
            text += f" Of those, {counted(gone, 'has', 'have')} already been produced."
    elif status.responsive:
        state = "up to date"
        text = "Nothing awaits a check."
        if status.withheld:
            text += f" {counted(status.withheld, 'email is', 'emails are')} withheld as privileged."
        if lacking := log_entries.incomplete(matter):
            text += f" The privilege log lacks a ground or a description for {len(lacking):,}."
            address = f"/review/emails/{lacking[0]}"
            return Step("Privilege", "ready", text, f"Describe {lacking[0]}", address)
    return Step("Privilege", state, text, "Check for privilege", "/review?queue=privilege")


def _redaction(matter: Matter, is_small: bool) -> Step:
    pending = overview.pending(matter) if is_small else []
    if held := {
        *propagation.with_changed_files(matter),
        *(n for each in pending for n in each.emails),
    }:
        text = f"{counted(len(held), 'email awaits', 'emails await')} a decision on a redaction."
        return Step("Redaction", "to do", text, "Decide on redactions", "/review/redactions")
    count = matter.value(f"SELECT count(*) FROM emails e WHERE {redactions.REDACTED}")
    text = f"{counted(count, 'email has', 'emails have')} redactions."
    if count and not is_small:
        text += " Other mail that shows the same is withheld until someone decides."
        return Step("Redaction", "optional", text, "Look for such mail", "/review/redactions")
    text = text if count else "Nothing has been redacted."
    return Step("Redaction", "optional", text, "Look for personal data", _SUGGESTIONS)


def _validation(status: Status) -> Step:
    state: State = "later"
    if status.open_sample and status.open_sample.kind == "validation":
        state = "under way"
    elif status.passed:
        state = "to do" if status.gaps else "done"
    elif status.responsive and not status.open_sample:
        state = "to do" if status.guidance.time_to_validate or not status.undecided else "later"
    action = "Validate" if state == "to do" else "See the validation"
    return Step("Validation", state, recall_wording.claim(status).headline, action, _VALIDATION)


def _production(matter: Matter, status: Status, plan: planning.Plan | None) -> Step:
    made = [each for each in records.every(matter) if each.kind == "volume"]
    text = "No volume has been produced."
    if made:
        text = f"{counted(len(made), 'volume has', 'volumes have')} gone, up to {made[-1].ends}."
    if replaced := len(plan.replacements if plan else records.to_claw_back(matter)):
        text += f" {counted(replaced, 'email')} that went must be replaced."
        return Step("Production", "urgent", text, "Write the clawback", _VOLUMES)
    if exported := {each.control_number for each in status.clawback if not each.bates}:
        text += f" {counted(len(exported), 'exported email')} must be asked back."
    if plan is None:
        text += " A preview shows what is ready to go."
    elif plan.due:
        text += f" {counted(len(plan.due), 'email is', 'emails are')} ready to go."
    else:
        state: State = "up to date" if made else "later"
        return Step("Production", state, text, "See the volumes", _VOLUMES)
    return Step("Production", "ready", text, "Preview the next volume", _VOLUMES)
