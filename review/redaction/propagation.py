"""Mail that still shows what was redacted in other mail. It is withheld until someone decides.

Nothing of this is saved but what only a file's bytes or pages showed, so it cannot go stale.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from review.redaction import detection, redactions
from review.redaction.detection import Detector
from review.redaction.matching import RUN, merged
from review.redaction.redactions import LEFT, MADE, Redacted, Redaction
from review.storage import log, store
from review.storage.matter import Matter
from sources.record import Email


def left(matter: Matter, number: int) -> frozenset[int]:
    return frozenset(map(int, log.codes(matter, number, LEFT)))


def shown(matter: Matter, number: int, over: Detector) -> set[int]:
    """The redactions that the email shows, and that nobody has decided on."""
    own, digests = redactions.of(matter, number), redactions.digests(matter, number)
    found = over.in_email(store.email(matter, number), digests, own)
    for position, redaction in _sightings(matter, number):
        if (each := over.redactions.get(redaction)) and not _is_met(each, position, digests, own):
            found.add(redaction)
    return found - left(matter, number) if found else found


def showing(matter: Matter, numbers: Iterable[int], over: Detector) -> dict[int, set[int]]:
    return {n: found for n in numbers if (found := shown(matter, n, over))} if over else {}


def in_files(
    matter: Matter, number: int, email: Email, message: bytes, over: Detector
) -> set[tuple[int, int]]:
    """The sightings in an email that would leave whole, as this message."""
    if not over or not (found := over.in_file(message) - left(matter, number)):
        return set()
    files = enumerate((each.original or b"" for each in email.attachments), 1)
    placed = {(at, each) for at, file in files for each in over.in_file(file) & found}
    return placed | {(0, each) for each in found - {each for _, each in placed}}


def note_sightings(matter: Matter, sighted: Mapping[int, set[tuple[int, int]]]) -> None:
    """By email: the position of an attachment, or 0 for the email's own file, and a redaction."""
    with matter.writing():
        rows = ((number, *each) for number, found in sighted.items() for each in found)
        matter.run_many("INSERT OR IGNORE INTO sightings VALUES (?, ?, ?)", rows)


def adrift(matter: Matter) -> list[int]:
    """Emails that no longer have a file that was withheld or boxed, since they were read again."""
    return matter.column(
        "SELECT DISTINCT c.email FROM codes c JOIN redactions r ON r.number = c.value "
        "WHERE c.kind = ? AND r.kind != 'text' AND NOT EXISTS "
        "(SELECT 1 FROM attachments a WHERE a.email = c.email AND a.digest = r.digest)",
        [MADE],
    )


def leave(action: log.Action, numbers: Collection[int], redaction: Redaction) -> None:
    for number in numbers:
        action.code(number, LEFT, str(redaction.number))


def apply(action: log.Action, numbers: Collection[int], redaction: Redaction) -> None:
    over = detection.detector_for(action.matter, [redaction])
    for number in numbers:
        action.code(number, LEFT, str(redaction.number), on=False)
        for each in [redaction] if redaction.kind == "text" else _for(action.matter, number, over):
            redactions.make(action, number, each)


def _for(matter: Matter, number: int, over: Detector) -> Iterable[Redaction]:
    """What keeps a withheld or boxed file out of another email, which may hold it in any way."""
    [redaction] = over.redactions.values()
    email, own = store.email(matter, number), redactions.of(matter, number)
    sighted = {
        position for position, each in _sightings(matter, number) if each == redaction.number
    }
    files = zip(email.attachments, redactions.digests(matter, number), strict=True)
    for position, (attachment, digest) in enumerate(files, 1):
        if digest == redaction.digest:
            yield redaction
        elif position in sighted or over.in_texts([attachment.name, attachment.text], own):
            yield replace(redaction, kind="attachment", digest=digest, page=0, box=None)
    for text in detection.texts_of(email):
        found = merged(over.uncovered(text, own))
        passages = [text[each.start : each.end] for each in found]
        # A piece of an interrupted quote may be one word, which alone would be redacted everywhere.
        is_long = any(len(each.phrase.words) >= RUN for each in found)
        for passage in [" ".join(passages)] if is_long else passages:
            yield replace(redaction, kind="text", digest=b"", text=passage)


def _sightings(matter: Matter, number: int) -> list[tuple[int, int]]:
    rows = matter.run("SELECT position, redaction FROM sightings WHERE email = ?", [number])
    return [(position, redaction) for position, redaction in rows]


def _is_met(redaction: Redaction, position: int, digests: list[bytes], own: Redacted) -> bool:
    if not 0 < position <= len(digests):
        # A family with any redaction goes without the email's own file.
        return bool(own)
    digest = digests[position - 1]
    is_made = redaction in own.redactions and redaction.digest in (b"", digest)
    return is_made or bool(own.withheld(digest))
