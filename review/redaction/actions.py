"""What a reviewer does: redact words, box part of a page, withhold a file, and take any back."""

from collections.abc import Collection
from dataclasses import replace

from review.errors import ConflictError, NotFoundError
from review.redaction import detection, propagation, redactions
from review.redaction.matching import Finder
from review.redaction.redactions import CLEARED, MADE, Redaction
from review.storage import copies, log, samples, store
from review.storage.control_numbers import number_of
from review.storage.matter import Matter
from sources.errors import InputError

LONGEST_TEXT = 20_000
VIA = "redaction"


def number_for(matter: Matter, name: str) -> int:
    """The email's number, unless its redactions would tell a blind sample how it was coded."""
    if samples.holds(matter, number := number_of(matter, name)):
        raise ConflictError("This email is in the open sample. Redact it once that has ended.")
    return number


def redact(matter: Matter, reviewer: str, number: int, *wanted: Redaction) -> list[Redaction]:
    with matter.writing():
        action = log.begin(matter, reviewer, VIA)
        return [redactions.make(action, number, each) for each in wanted]


def checked_text(matter: Matter, number: int, redaction: Redaction) -> Redaction:
    """A mistyped redaction would look like safety and give none, so its words must be there."""
    redaction = replace(redaction, text=" ".join(redaction.text.split()))
    if not (finder := Finder([redaction.phrase])):
        raise InputError("A redaction needs at least one letter or digit.")
    email = store.with_originals(matter, number)
    texts = [*detection.texts_of(email), *copies.custodians(copies.of(matter, number))]
    texts += [text for each in email.attachments for text in (each.name, each.text)]
    files = [email.original, *(each.original for each in email.attachments)]
    if not (
        any(map(finder.matches, texts))
        # The words may stand in a scan that nothing has read yet.
        or any(each.status != "ok" for each in email.attachments)
        or any(detection.in_bytes(file, finder) for file in files)
    ):
        raise InputError("Those words are not in this email or its attachments. Give whole words.")
    return redaction


def digest_at(matter: Matter, number: int, position: int) -> bytes:
    digests = redactions.digests(matter, number)
    if not 0 < position <= len(digests):
        raise NotFoundError("The email has no such attachment.")
    return digests[position - 1]


def undo(matter: Matter, reviewer: str, number: int, redaction: int) -> None:
    """Take a redaction out of this email alone, or take back the decision to let it show here."""
    with matter.writing():
        action, value = log.begin(matter, reviewer, VIA), str(redaction)
        kinds = [k for k in (MADE, *propagation.LEAVE) if value in log.codes(matter, number, k)]
        if not kinds:
            raise NotFoundError("The email has no such redaction.")
        for kind in kinds:
            action.code(number, kind, value, on=False)


def clear(matter: Matter, reviewer: str, number: int, position: int) -> None:
    """Record that someone looked at the file, and saw no redacted words outside its boxes."""
    with matter.writing():
        action, digest = log.begin(matter, reviewer, VIA), digest_at(matter, number, position)
        for code in redactions.of(matter, number).clearances(digest):
            action.code(number, CLEARED, code)


def decide(
    matter: Matter, reviewer: str, redaction: int, numbers: Collection[int], apply: bool
) -> None:
    """Make a redaction in these other emails too, or let them show its words."""
    with matter.writing():
        found = redactions.numbered(matter, [redaction])
        if not found:
            raise NotFoundError("There is no such redaction.")
        step = propagation.apply if apply else propagation.allow
        step(log.begin(matter, reviewer, VIA), numbers, found[0])
