"""A record from the reader, and the email of the matter that it is, if there is one."""

from dataclasses import dataclass

from review.storage import copies, store
from review.storage.folding import words
from review.storage.fulltext import BOUNDARY
from review.storage.matter import Matter
from review.storage.rows import Rows, rows_of
from sources.record import Email
from sources.text.charsets import valid

_KEPT_WORDS = 0.9


@dataclass(frozen=True, slots=True)
class Arrival:
    copy: copies.Copy
    responsive: bool | None
    cautions: tuple[str, ...]
    attached_to: str
    rows: Rows


def prepare(email: Email) -> Arrival:
    cautions = tuple(map(valid, email.cautions))
    parent = valid(email.attached_to)
    return Arrival(copies.copy_of(email), email.responsive, cautions, parent, rows_of(email))


def recognise(matter: Matter, arrival: Arrival, has_format_1: bool) -> int | None:
    """A better reader gives other text for the same mail, so the fingerprint is not all."""
    rows = arrival.rows
    number = matter.value("SELECT email FROM keys WHERE fingerprint = ?", [rows.fingerprint])
    number = number or _by_bytes(matter, arrival)
    return number or (from_format_1(matter, arrival) if has_format_1 else None)


def from_format_1(matter: Matter, arrival: Arrival) -> int | None:
    """The email that format 1 made of this very record. An id alone proves nothing."""
    copy = arrival.copy
    for number, source in matter.run(
        "SELECT email, source FROM copies JOIN emails e ON e.number = email "
        "WHERE id = ? AND revision = 0 AND NOT is_attachment ORDER BY source != ?",
        [copy.id, copy.source],
    ).fetchall():
        if _resembles(store.email(matter, number), arrival.rows, source == copy.source):
            return int(number)
    return _moved(matter, arrival)


def _moved(matter: Matter, arrival: Arrival) -> int | None:
    """Format 1 kept no bytes by which to know an Outlook item whose folder has a new name."""
    rows, name = arrival.rows, arrival.copy.id.rpartition("/")[2]
    if arrival.copy.id_given or rows.original is None or rows.original.form == "mime":
        return None
    for number in matter.column(
        "SELECT DISTINCT email FROM emails e CROSS JOIN copies ON email = e.number "
        "WHERE sent IS ?1 AND revision = 0 AND substr('/' || id, -length(?2)) = ?2",
        [rows.sent[0], f"/{name}"],
    ):
        old = store.email(matter, number)
        # The name of a PST's item has the file's name and the item's place in it.
        is_that_item = rows.original.form == "converted" and old.subject == rows.contents[0]
        if (is_that_item and old.date) or _resembles(old, rows, is_same_place=False):
            return int(number)
    return None


def _by_bytes(matter: Matter, arrival: Arrival) -> int | None:
    original = arrival.rows.original
    if original is None:
        return None
    # Rows of a table may name one file and yet say different things of it.
    same_copy = "" if not arrival.copy.id_given else "AND id = :id AND source = :source"
    number: int | None = matter.value(
        "SELECT email FROM originals JOIN copies USING (email) WHERE digest = :digest "
        f"AND NOT is_attachment {same_copy}",
        {"digest": original.digest, "id": arrival.copy.id, "source": arrival.copy.source},
    )
    if number is None or matter.value("SELECT revision = 0 FROM emails WHERE number = ?", [number]):
        return number
    had, has = said(store.indexed(matter, number)), said(arrival.rows.words)
    return number if had <= has or has <= had or _is_partial(matter, number, arrival) else None


def said(columns: tuple[str, ...]) -> set[str]:
    """The words of the subject, the attachments' names and the text."""
    return set(" ".join(columns[-3:]).split()) - {BOUNDARY}


def _is_partial(matter: Matter, number: int, arrival: Arrival) -> bool:
    """Two readings of the same scan may each have words that the other lacks."""
    status = matter.value("SELECT status FROM emails WHERE number = ?", [number])
    return not arrival.copy.id_given and (status, arrival.rows.status) != ("ok", "ok")


def _resembles(old: Email, new: Rows, is_same_place: bool) -> bool:
    had = set(words(f"{old.subject}\n{old.text}"))
    has = set(" ".join(new.words).split())
    if not had:
        return is_same_place or old.status != "ok" or set(words(old.content)) <= has
    # Garbled letters are mended now, and cannot be compared.
    had = {word for word in had if word.isascii()} or had
    is_same_day = old.date is None or new.day is None or old.date.isoformat()[:10] == new.day
    return (is_same_day or is_same_place) and len(had & has) >= _KEPT_WORDS * len(had)
