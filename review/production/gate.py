"""The one way out of a matter. Whatever hands mail to the other side passes through here."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from review.coding import holds
from review.errors import ConflictError
from review.privilege import counsel, screening
from review.production import inspection
from review.redaction import detection, propagation, redactions
from review.redaction.detection import Detector
from review.redaction.propagation import Holds
from review.search import scope
from review.storage import disclosures, log, samples
from review.storage.matter import Matter

REDACTED = "redacted, which only a volume can carry"

_TRIES = 5
_WITHHELD_MEANWHILE = (
    "Someone withheld one of these emails while they were being written, so nothing went out. "
    "Try again."
)


class WaiverNeededError(ConflictError):
    """The counsel list matches no mail, and nobody has waived it."""


def lacks_counsel(matter: Matter) -> str | None:
    """Why the counsel list protects nothing, if it does not."""
    counts = counsel.terms(matter)
    if any(counts.values()):
        return None
    return "the counsel list matches no mail" if counts else "no counsel list"


def require_counsel(matter: Matter, waive: bool) -> str | None:
    """Refuse to produce without a counsel list or a waiver. Gives what was waived, if anything."""
    screening.catch_up(matter)
    lack = lacks_counsel(matter)
    if lack and not waive:
        cause = (
            "The counsel list matches no mail, so it would withhold nothing. Correct its spelling"
            if counsel.listed(matter)
            else "Producing mail needs a list of counsel, so that privileged mail is withheld. "
            "Give one"
        )
        raise WaiverNeededError(f"{cause}, or waive the list on record.")
    return lack


def require_no_second_look(matter: Matter) -> None:
    if (sample := samples.current(matter)) and sample.kind == "second look":
        raise ConflictError("That would unblind the open second look. Finish or abandon it.")


def reasons(matter: Matter, detector: Detector, as_files: bool = False) -> Holds:
    """Each email that is due, in order, with the reason that holds it back, if any does.

    Mail that leaves `as_files` cannot be redacted, so any redaction of its own holds it too.
    """
    found = holds.reasons(matter)
    if as_files:
        for number in matter.column(f"SELECT number FROM emails e WHERE {redactions.REDACTED}"):
            if number in found:
                found[number] = found[number] or REDACTED
    return propagation.with_holds(matter, found, detector)


@contextmanager
def screened(matter: Matter, writing: bool = False) -> Iterator[None]:
    """Hold the matter at a moment when the scope and all the privilege marks are up to date."""
    for _ in range(_TRIES):
        scope.catch_up(matter)
        screening.catch_up(matter)
        with matter.writing() if writing else matter.snapshot():
            if not (screening.behind(matter) or scope.behind(matter)):
                yield
                return
    raise ConflictError("The matter is changing, as when mail is added. Try again.")


@contextmanager
def inspected(
    matter: Matter, numbers: Collection[int], detector: Detector, folder: Path
) -> Iterator[None]:
    """`screened` for writing, once these emails' files have been searched for every redaction.

    They were written with `detector`, so only newer redactions are looked for. That may be slow,
    and is done before the matter is locked. `folder` takes the scratch files.
    """
    known = set(detector.redactions)
    for _ in range(_TRIES):
        with screened(matter, writing=True):
            new = [each for each in redactions.standing(matter) if each.number not in known]
            if not new:
                yield
                return
        if inspection.any_shown(matter, numbers, detection.detector_for(matter, new), folder):
            raise ConflictError(_WITHHELD_MEANWHILE)
        known.update(each.number for each in new)
    raise ConflictError("People keep making new redactions, so nothing went out. Try again.")


def record(
    matter: Matter,
    reviewer: str,
    kind: str,
    name: str,
    numbers: Collection[int],
    waived: str | None = None,
    as_files: bool = False,
) -> int:
    """Put it on record that these emails leave, unless one has been held since it was written.

    Call it within `inspected`, before anyone can take the files.
    """
    held = reasons(matter, detection.detector_for(matter), as_files)
    if any(held.get(number, "not due") for number in numbers):
        raise ConflictError(_WITHHELD_MEANWHILE)
    if waived:
        log.begin(matter, reviewer, "setup").record(None, "waiver", None, waived)
    return disclosures.record(matter, reviewer, kind, name, numbers)
