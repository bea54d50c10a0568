"""What a review should do next, in words."""

from dataclasses import dataclass

from reports.formats import counted
from review.reporting.progress import Status
from review.reporting.recall_wording import Tone, down, target
from review.validation.elusion import deciding


@dataclass(frozen=True)
class Advice:
    text: str
    tone: Tone | None = None


def advice(status: Status) -> Advice:
    if sample := status.open_sample:
        verb = "Code" if sample.coded < sample.to_code else "Finish"
        return Advice(f"{verb} the open {sample.kind} sample before reading on.")
    latest, goal = deciding(status.validations), target(status.guidance.target)
    if latest is None or latest.recall is None:
        return _on_reading(status)
    bound = down(latest.recall.lower_bound)
    if not latest.passed:
        failed = (
            f"The last validation did not show its {target(latest.target)} target: "
            f"the lower bound was {bound}."
        )
        if latest.stale:
            return Advice(f"{failed} {_on_reading(status, since_failure=True).text}", "warn")
        enough = latest.recall.estimate >= latest.target
        step = "Read on, or draw a larger sample." if enough else "Read on before trying again."
        return Advice(f"{failed} {step}", "bad")
    if latest.stale:
        return _on_reading(status)
    if status.guidance.target > max(latest.target, latest.recall.lower_bound):
        passed = f"The validation passed at {target(latest.target)}, with a lower bound of {bound}"
        return Advice(f"{passed}. The target is now {goal}, which it does not show.", "warn")
    return Advice("The validation has passed. Reading on would make it stale.", "good")


def _on_reading(status: Status, since_failure: bool = False) -> Advice:
    guidance, goal = status.guidance, target(status.guidance.target)
    if guidance.p is None:
        return Advice("Nothing responsive has been found yet. Keep reading, or try a search.")
    if status.set_aside and not status.undecided:
        return Advice("Every email has a decision. Validate, to test the mail set aside unread.")
    if not status.undecided:
        return Advice("Every email has a decision. Validate to put that on record.", "good")
    if guidance.time_to_validate and since_failure:
        return Advice("The reading since then suggests that it is time to validate again.")
    if guidance.time_to_validate:
        why = (
            "If it were lower, the queue would very likely still be finding more."
            if guidance.p
            else "Too little mail is left undecided for it to be lower."
        )
        text = f"Time to validate: recall is probably past {goal}. {why} This is only advice."
        return Advice(text, "good")
    if not status.unread:
        return Advice("The ranked queue is empty. Decide the skipped and unreadable mail.")
    if not guidance.recent:
        return Advice("Keep reading. The queue has served too little lately to judge by.")
    return Advice(
        f"Keep reading. The queue's last {counted(guidance.recent, 'decision')} found "
        f"{guidance.recently_found:,} responsive, and recall may still be under {goal}."
    )
