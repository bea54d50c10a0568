"""Takes the labels that come with the mail as decisions."""

from typing import Literal

from review.storage import log, samples, store
from review.storage.matter import Matter

IMPORT = "import"

Outcome = Literal["taken", "known", "disputed", "unread", "sampled"]


def take(matter: Matter, reviewer: str, number: int, responsive: bool) -> Outcome:
    """Make a label a decision, unless that would overrule a reviewer or hide a responsive email."""
    # An old label is no blind code, and saying whether it agrees would unseal the sample.
    if samples.holds(matter, number):
        return "sampled"
    latest = log.latest(matter, number, "responsive")
    if latest and latest["value"] == responsive:
        return "known"
    # Where copies disagree, the responsive one wins.
    if latest and not (latest["via"] == IMPORT and responsive):
        return "disputed"
    if not (responsive or store.is_whole(matter, number)):
        return "unread"
    log.begin(matter, reviewer, IMPORT).change(number, "responsive", responsive)
    return "taken"
