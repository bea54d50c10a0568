"""The sentences in which the command line, the pages and the report all state recall."""

import math
from dataclasses import dataclass
from typing import Literal

from reports.formats import UNDEFINED, counted, whole
from review.reporting.progress import Status
from review.reporting.scope_wording import rules
from review.validation.elusion import Attempt, Plan, deciding
from review.validation.second_look import SecondLook

READ_IN_AN_HOUR = 50
FULL_CONFIDENCE = 0.95

Tone = Literal["good", "warn", "bad"]


@dataclass(frozen=True)
class RecallClaim:
    tone: Tone
    headline: str
    details: list[str]


def down(share: float) -> str:
    """A percentage rounded down, so that no bound is ever overstated."""
    return f"{math.floor(round(share * 1000, 9)) / 10:g}%"


def target(share: float) -> str:
    """A percentage that someone chose, which needs no rounding."""
    return f"{share * 100:g}%"


def claim(status: Status) -> RecallClaim:
    """What may be said of recall now, with all that limits it."""
    missing = [
        "No claim can be made about the whole collection, since mail is missing from the "
        f"matter: {'; '.join(status.gaps)}."
    ] * bool(status.gaps)
    if not status.validations:
        details = ["Only a random sample supports a claim.", *missing]
        return RecallClaim("warn", "Recall is not validated.", details)
    latest = deciding(status.validations) or status.validations[-1]
    details = [result(latest)]
    if latest.attempt > 1:
        details.append(f"This is attempt {latest.attempt}. {_confidence(latest.confidence)}")
    if later := len(status.validations) - latest.attempt:
        details.append(f"{counted(later, 'later sample was', 'later samples were')} abandoned.")
    if status.scope:
        details.append(
            f"Recall is measured within the scope only: {rules(status.scope.scope)}. It says "
            f"nothing of the {counted(status.scope.effect.outside, 'email')} outside."
        )
    details += missing
    details += [f"The claim leaves out missing mail: {gap}." for gap in status.dismissed_gaps]
    if latest.recall is None:
        state = "is being coded" if latest.state == "open" else "was abandoned"
        if latest.stale and latest.state == "open":
            details.append(f"It is stale already: {latest.stale}. Abandon it and draw another.")
        return RecallClaim("warn", f"Recall is not validated: the sample {state}.", details)
    details.append(f"The bound assumes that reviewers coded correctly. {checked(status)}")
    rests_on_unread = False
    if unread := status.coded_unread - status.set_aside:
        read = max(0, latest.found - unread)
        without = read / (read + latest.recall.most_missed) if read else 0
        rests_on_unread = without < latest.target
        details.append(
            f"Of the emails found, {unread:,} were coded responsive unread. If none of those is "
            f"really responsive, the lower bound is {down(without)}."
        )
    if withheld := status.withheld + status.awaiting_privilege_check:
        details.append(f"Recall counts what was found, with {withheld:,} withheld for privilege.")
    bound, goal = down(latest.recall.lower_bound), target(latest.target)
    if latest.stale:
        return RecallClaim("warn", f"The validation is stale: {latest.stale}.", details)
    if not latest.passed:
        return RecallClaim(
            "bad", f"The {goal} target is not shown: the lower bound is {bound}.", details
        )
    recall = "Within the scope, recall" if status.scope else "Recall"
    if status.gaps:
        return RecallClaim(
            "warn", f"{recall} is at least {bound} of the mail that was read in.", details
        )
    headline = (
        f"{recall} is at least {bound} with {target(latest.confidence)} confidence, "
        f"which meets the {goal} target."
    )
    overturned = any(each.overturned for each in status.second_looks)
    doubted = latest.confidence < FULL_CONFIDENCE or overturned or rests_on_unread
    return RecallClaim("warn" if doubted else "good", headline, details)


def _confidence(confidence: float) -> str:
    if confidence >= FULL_CONFIDENCE:
        return (
            "Every earlier one passed or was abandoned before any email was served, "
            "so it keeps its 95% confidence."
        )
    return (
        "Each earlier one that failed, or was abandoned once its mail had been served, costs 5 "
        f"points, so the confidence that holds over them all is {target(confidence)}."
    )


def result(attempt: Attempt) -> str:
    """What an attempt froze and, once it is finished, what its sample showed."""
    frozen = (
        f"{counted(attempt.found, 'responsive email')} had been found and "
        f"{attempt.undecided:,} were undecided or set aside unread."
    )
    recall = attempt.recall
    if recall is None:
        return f"{frozen} {attempt.coded:,} of the sample of {attempt.size:,} were coded."
    if not attempt.undecided:
        return f"{frozen} With nothing left to sample, the estimate and its lower bound are 100%."
    missed = (attempt.responsive or 0) + (attempt.undecidable or 0)
    text = f"{frozen} A random sample of {attempt.size:,} of those held {missed:,} responsive"
    if attempt.undecidable:
        text += f", counting {attempt.undecidable:,} that could not be decided"
    text += (
        f". Estimated recall is {down(recall.estimate)}, with a one-sided 95% lower bound of "
        f"{down(recall.lower_bound)} (at most {recall.most_missed:,} missed)."
    )
    if attempt.responsive:
        text += (
            f" Counting the sample's own finds, the estimate is {down(recall.estimate_after)} "
            f"and the lower bound {down(recall.lower_bound_after)}."
        )
    return text


def checked(status: Status) -> str:
    """What the second looks found, or that there was none."""
    looks = " ".join(map(_second_look, status.second_looks))
    return looks or "Non-responsive decisions: not checked by a second look."


def _second_look(second: SecondLook) -> str:
    if second.overturned is None:
        state = "is open" if second.state == "open" else "was abandoned"
        return f"A second look {state}, with {second.coded:,} of {second.to_code:,} coded."
    text = (
        f"A blind second look at {second.size:,} of {second.non_responsive:,} non-responsive "
        f"decisions overturned {second.overturned:,}, so with 95% confidence at most "
        f"{second.most_wrong:,} of those decisions were wrong."
    )
    if second.by_same_reviewer:
        text += f" For {second.by_same_reviewer:,} the second reviewer was also the first."
    if second.responsive_overturned:
        text += (
            f" Of the {counted(second.to_code - second.size, 'responsive email')} mixed in, it "
            f"overturned {second.responsive_overturned:,}. A second look takes no email out of the "
            "production, so those need a decision of their own."
        )
    return text


def cost(plan: Plan, status: Status) -> list[str]:
    """What a validation would take and could show, to be told before it is drawn."""
    if not plan.undecided:
        return ["Every email has a decision, so the validation has nothing to sample."]
    minutes = math.ceil(60 * plan.size / READ_IN_AN_HOUR)
    time = counted(minutes, "minute") if minutes < 90 else counted(round(minutes / 60), "hour")
    goal = target(plan.target)
    unread = "undecided or set aside unread" if status.set_aside else "undecided"
    lines = [
        f"{counted(plan.found, 'responsive email')} found; {plan.undecided:,} {unread}. "
        f"The sample is {plan.size:,} of those: about {time} at {READ_IN_AN_HOUR} an hour.",
        f"If recall is really {target(plan.assumed)}, its chance of showing the {goal} target is "
        f"{down(plan.chance)}. It passes with at most {plan.allowed:,} responsive."
        if plan.allowed >= 0
        else f"It is too small ever to show the {goal} target: "
        f"even with nothing responsive in it, the lower bound is {down(plan.best_bound)}.",
    ]
    guidance = status.guidance
    if guidance.recently_found and not (guidance.time_to_validate or status.open_sample):
        lines.append(
            f"It may be early: the queue's last {counted(guidance.recent, 'decision')} still found "
            f"{guidance.recently_found:,} responsive. Reading on makes a pass likelier."
        )
    if plan.attempt > 1:
        lines.append(f"This would be attempt {plan.attempt}. {_confidence(plan.confidence)}")
    if status.scope:
        lines.append(f"It is drawn within the scope: {rules(status.scope.scope)}.")
    return lines


def figures(attempt: Attempt) -> list[str]:
    """A row of the table of attempts: target, F, U, n, k, estimate, bound, confidence, outcome."""
    fixed = [target(attempt.target), *map(whole, (attempt.found, attempt.undecided, attempt.size))]
    if attempt.recall is None:
        outcome = f"{attempt.coded:,} coded" if attempt.served else "none served"
        return [*fixed, *[UNDEFINED] * 4, f"{attempt.state}, {outcome}"]
    return [
        *fixed,
        whole((attempt.responsive or 0) + (attempt.undecidable or 0)),
        down(attempt.recall.estimate),
        down(attempt.recall.lower_bound),
        target(attempt.confidence),
        ("passed" if attempt.passed else "failed") + (", now stale" if attempt.stale else ""),
    ]
