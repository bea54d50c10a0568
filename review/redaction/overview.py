"""Redactions as a reviewer sees them: those of one email, and the mail that awaits a decision."""

from dataclasses import dataclass

from review.redaction import detection, propagation, redactions
from review.redaction.redactions import Redaction
from review.search.scope import IN_SCOPE
from review.search.selection import UNSEALED
from review.storage.disclosures import PRODUCED
from review.storage.matter import Matter

_CHARACTERS_SHOWN = 200


@dataclass(frozen=True)
class Pending:
    """A redaction, and the responsive mail that still shows it."""

    redaction: Redaction
    emails: list[int]


def candidates(matter: Matter) -> list[int]:
    """The mail that may go out, or that has."""
    return matter.column(
        f"SELECT number FROM emails e WHERE (responsive = 1 AND {IN_SCOPE} OR {PRODUCED}) "
        f"AND privileged IS NOT 1 AND {UNSEALED} ORDER BY number"
    )


def pending(matter: Matter, among: tuple[Redaction, ...] | None = None) -> list[Pending]:
    """Those of these redactions, or of all, that some responsive mail still shows."""
    detector, emails = detection.detector_for(matter, among), dict[int, list[int]]()
    for number in candidates(matter) if detector else ():
        for each in propagation.shown(matter, number, detector):
            emails.setdefault(each, []).append(number)
    return [Pending(detector.redactions[each], emails[each]) for each in sorted(emails)]


def shown_in(matter: Matter, number: int) -> tuple[Redaction, ...]:
    """The redactions that the email shows, and that nobody has decided on."""
    shown = propagation.shown(matter, number, detection.detector_for(matter))
    return redactions.numbered(matter, shown)


def let_through(matter: Matter, number: int) -> list[Redaction]:
    """The redactions of other mail that someone has decided not to make in this email."""
    decided, own = propagation.let_through(matter, number), redactions.of(matter, number)
    standing = redactions.standing(matter)
    return [each for each in standing if each.number in decided and each not in own.redactions]


def subject(matter: Matter, redaction: Redaction) -> str:
    """One line that says what the redaction keeps back."""
    if redaction.kind == "text":
        cut = len(redaction.text) > _CHARACTERS_SHOWN
        return f"“{redaction.text[:_CHARACTERS_SHOWN]}{'…' * cut}”"
    name = matter.value("SELECT name FROM attachments WHERE digest = ?", [redaction.digest])
    file = "a file that is no longer attached" if name is None else name or "a file with no name"
    return f"A box on page {redaction.page} of {file}" if redaction.box else f"The whole of {file}"
