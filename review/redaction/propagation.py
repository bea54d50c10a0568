"""Mail that still shows what was redacted in other mail. It is withheld until someone decides.

Such mail is found afresh from its text each time, so the answer cannot go stale. Only hits in the
bytes or on the pages of a file are saved, because finding those takes a preview or an export.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from review.redaction import detection, redactions
from review.redaction.detection import Detector
from review.redaction.matching import RUN, merged
from review.redaction.redactions import ALLOWED, MADE, SCANS_SEEN, FamilyRedactions, Redaction
from review.storage import log, store
from review.storage.matter import Matter
from sources.content import SCANNED
from sources.ocr import tesseract

SHOWING = "still showing what was redacted elsewhere"
UNSEARCHED = "holding a scan that cannot be searched for redacted words without Tesseract"
FILE_CHANGED = "changed since an attachment was redacted"

LEAVE = (ALLOWED, SCANS_SEEN)
_DECISIONS = (MADE, *LEAVE)
"""The kinds of code by which someone settles what a redaction does to an email."""

Holds = dict[int, str | None]
"""Each email that is due to be produced, with the reason that holds it back, if any does."""


@dataclass(frozen=True, slots=True)
class FileHit:
    """A redaction that a file shows although the text that was read from it does not."""

    position: int
    """That of the attachment, or 0 for the email's own file."""
    redaction: int


def allowed(matter: Matter, number: int) -> frozenset[int]:
    """The redactions of other mail that someone has decided this email may show."""
    return frozenset(map(int, log.codes(matter, number, ALLOWED)))


def let_through(matter: Matter, number: int) -> set[int]:
    """The same, with the redactions for which its scans may go unsearched."""
    return {int(n) for kind in LEAVE for n in log.codes(matter, number, kind)}


def shown(matter: Matter, number: int, detector: Detector) -> set[int]:
    """The redactions that the email shows or may show, and that nobody has decided on."""
    if not detector:
        return set()
    return _seen(matter, number, detector) | _unsearched(matter, number, detector)


def has_unsearchable_scan(matter: Matter, number: int) -> bool:
    """Whether the email would leave with a scan that nothing here can read."""
    if tesseract.program():
        return False
    status, reason = matter.run(
        "SELECT status, reason FROM emails JOIN contents ON email = number WHERE number = ?",
        [number],
    ).fetchone()
    if status == "ok":
        return False
    own = redactions.of(matter, number)
    sql = "SELECT digest FROM attachments WHERE email = ? AND instr(reason, ?)"
    # A family's own redacted words keep back each unread file until someone has looked at it.
    scans = matter.column(sql, [number, SCANNED])
    if any(own.is_cleared(each) and not own.withheld(each) for each in scans):
        return True
    # A scan in the body leaves in the email's own file, which any redaction keeps back.
    return not own and SCANNED in (reason or "")


def _unsearched(matter: Matter, number: int, detector: Detector) -> set[int]:
    """The redactions of other mail whose words may stand in such a scan."""
    if not (detector.finder and has_unsearchable_scan(matter, number)):
        return set()
    settled = {int(n) for kind in _DECISIONS for n in log.codes(matter, number, kind)}
    return {n for n, each in detector.redactions.items() if each.kind == "text"} - settled


def _seen(matter: Matter, number: int, detector: Detector) -> set[int]:
    own, digests = redactions.of(matter, number), redactions.digests(matter, number)
    found = detector.in_email(store.email(matter, number), digests, own)
    for hit in _saved_hits(matter, number):
        redaction = detector.redactions.get(hit.redaction)
        if redaction and not _is_kept_back(redaction, hit.position, digests, own):
            found.add(hit.redaction)
    return found - allowed(matter, number) if found else found


def with_holds(
    matter: Matter, holds: Holds, detector: Detector, known_clear: Collection[int] = ()
) -> Holds:
    """The holds, with one added for each email that awaits a decision on a redaction."""
    if not detector:
        return holds
    changed = set(with_changed_files(matter))

    def reason(number: int) -> str | None:
        if number in changed:
            return FILE_CHANGED
        if number in known_clear:
            return None
        if _seen(matter, number, detector):
            return SHOWING
        return UNSEARCHED if _unsearched(matter, number, detector) else None

    return {number: why or reason(number) for number, why in holds.items()}


def with_holds_for_counting(matter: Matter, holds: Holds) -> Holds:
    """`with_holds`, which reads each unchanged email only once for one set of redactions.

    Many pages show these counts. Mail that is about to leave is always read again.
    """
    if not (detector := detection.detector_for(matter)):
        return holds
    clear = _clear_revisions(matter.path, *detector.redactions.values(), *detector.finder.phrases)
    # What these emails show can change while their text and the set of redactions stay the same.
    changeable = "SELECT email FROM codes WHERE kind IN (?,?,?) UNION SELECT email FROM sightings"
    sql = f"SELECT number, revision FROM emails WHERE responsive AND number NOT IN ({changeable})"
    revisions = {(number, revision) for number, revision in matter.run(sql, _DECISIONS)}
    found = with_holds(matter, holds, detector, {number for number, _ in revisions & clear})
    clear |= {each for each in revisions if found.get(each[0], "not due") is None}
    return found


@lru_cache(maxsize=1)
def _clear_revisions(*_matter_and_redactions: object) -> set[tuple[int, int]]:
    return set()


def save_hits(matter: Matter, hits: Mapping[int, Iterable[FileHit]]) -> None:
    """Save the hits of each email, which puts it on the list of mail that awaits a decision."""
    rows = ((n, hit.position, hit.redaction) for n, found in hits.items() for hit in found)
    with matter.writing():
        matter.run_many("INSERT OR IGNORE INTO sightings VALUES (?, ?, ?)", rows)


def with_changed_files(matter: Matter) -> list[int]:
    """The emails that were read again, and no longer have a file that was boxed or withheld."""
    return matter.column(
        "SELECT DISTINCT c.email FROM codes c JOIN redactions r ON r.number = c.value "
        "WHERE c.kind = ? AND r.kind != 'text' AND NOT EXISTS "
        "(SELECT 1 FROM attachments a WHERE a.email = c.email AND a.digest = r.digest)",
        [MADE],
    )


def allow(action: log.Action, numbers: Collection[int], redaction: Redaction) -> None:
    """Let these emails go although they show the redaction, or have scans that may."""
    matter = action.matter
    detector = detection.detector_for(matter, [redaction])
    for number in numbers:
        is_for_scans = _unsearched(matter, number, detector) and not _seen(matter, number, detector)
        action.code(number, SCANS_SEEN if is_for_scans else ALLOWED, str(redaction.number))


def apply(action: log.Action, numbers: Collection[int], redaction: Redaction) -> None:
    """Make the redaction in these emails too."""
    matter = action.matter
    detector = detection.detector_for(matter, [redaction])
    for number in numbers:
        action.code(number, ALLOWED, str(redaction.number), on=False)
        is_text = redaction.kind == "text"
        for each in [redaction] if is_text else _equivalents(matter, number, redaction, detector):
            redactions.make(action, number, each)


def _equivalents(
    matter: Matter, number: int, redaction: Redaction, detector: Detector
) -> Iterator[Redaction]:
    """What keeps a boxed or withheld file out of an email that attaches, packs or quotes it."""
    email, own = store.email(matter, number), redactions.of(matter, number)
    hits = _saved_hits(matter, number)
    files = zip(email.attachments, redactions.digests(matter, number), strict=True)
    for position, (attachment, digest) in enumerate(files, 1):
        is_hit = FileHit(position, redaction.number) in hits
        if digest == redaction.digest:
            yield redaction
        elif is_hit or detector.in_texts([attachment.name, attachment.text], own):
            yield replace(redaction, kind="attachment", digest=digest, page=0, box=None)
    for text in detection.texts_of(email):
        found = merged(detector.uncovered(text, own))
        passages = [text[each.start : each.end] for each in found]
        # A piece of an interrupted quote may be one word, which alone would be redacted everywhere.
        is_long = any(len(each.phrase.words) >= RUN for each in found)
        for passage in [" ".join(passages)] if is_long else passages:
            yield replace(redaction, kind="text", digest=b"", text=passage)


def _saved_hits(matter: Matter, number: int) -> list[FileHit]:
    rows = matter.run("SELECT position, redaction FROM sightings WHERE email = ?", [number])
    return [FileHit(*row) for row in rows]


def _is_kept_back(
    redaction: Redaction, position: int, digests: list[bytes], own: FamilyRedactions
) -> bool:
    """Whether the family's own redactions now deal with a hit at this position."""
    if not 0 < position <= len(digests):
        # A family with any redaction goes without the email's own file.
        return bool(own)
    digest = digests[position - 1]
    is_made = redaction in own.redactions and redaction.digest in (b"", digest)
    return is_made or bool(own.withheld(digest))
