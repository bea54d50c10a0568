"""A record from the reader, and the email of the matter that it is, if there is one."""

from dataclasses import dataclass, replace

from review.storage import copies, keys, store
from review.storage.folding import words
from review.storage.matter import Matter
from review.storage.rows import Rows, rows_of
from sources.record import Email
from sources.text.charsets import valid

_KEPT_WORDS = 0.9
"""The share of an email's words that a new reading must have, to be taken for the same email."""


@dataclass(frozen=True)
class Arrival:
    copy: copies.Copy
    rows: Rows
    fingerprint_if_whole: bytes | None
    """For mail that was not read whole, the fingerprint that a reader blind to that gave it."""
    responsive: bool | None
    cautions: tuple[str, ...]
    attached_to: str
    family_ids: tuple[str, ...]
    absent_ids: tuple[tuple[str, str], ...]


def prepare(email: Email) -> Arrival:
    is_whole = email.status == "ok"
    return Arrival(
        copy=copies.copy_of(email),
        rows=rows_of(email),
        fingerprint_if_whole=None if is_whole else keys.fingerprint(replace(email, status="ok")),
        responsive=email.responsive,
        cautions=tuple(map(valid, email.cautions)),
        attached_to=valid(email.attached_to),
        family_ids=tuple(map(valid, email.family_ids)),
        absent_ids=tuple((valid(first), valid(last)) for first, last in email.absent_ids),
    )


def recognise(matter: Matter, arrival: Arrival, has_format_1: bool) -> int | None:
    """The number of the email that this record is a copy of, if the matter has it.

    A better reader gives other text for the same mail, so an equal fingerprint is not the only way.
    """
    rows = arrival.rows
    number = matter.value("SELECT email FROM keys WHERE fingerprint = ?", [rows.fingerprint])
    number = number or _by_bytes(matter, arrival) or _once_thought_whole(matter, arrival)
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
        [rows.sent, f"/{name}"],
    ):
        old = store.email(matter, number)
        # The name of a PST's item has the file's name and the item's place in it.
        is_that_item = rows.original.form == "converted" and old.subject == rows.contents.subject
        if (is_that_item and old.date) or _resembles(old, rows, is_same_place=False):
            return int(number)
    return None


def _once_thought_whole(matter: Matter, arrival: Arrival) -> int | None:
    """The email that an earlier reader made of this very record, without seeing its fault."""
    if arrival.fingerprint_if_whole is None:
        return None
    number: int | None = matter.value(
        "SELECT email FROM keys JOIN copies USING (email) "
        "WHERE fingerprint = ? AND id = ? AND source = ? AND NOT is_attachment",
        [arrival.fingerprint_if_whole, arrival.copy.id, arrival.copy.source],
    )
    return number


def _by_bytes(matter: Matter, arrival: Arrival) -> int | None:
    """The email with the very same original, unless its text says something else."""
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
    had, has = (
        store.index_entry(matter, number).content_words,
        arrival.rows.index_entry.content_words,
    )
    return number if had <= has or has <= had or _is_partial(matter, number, arrival) else None


def _is_partial(matter: Matter, number: int, arrival: Arrival) -> bool:
    """Whether either reading is partial. Two of one scan may each have words of their own."""
    status = matter.value("SELECT status FROM emails WHERE number = ?", [number])
    return not arrival.copy.id_given and (status, arrival.rows.status) != ("ok", "ok")


def _resembles(old: Email, new: Rows, is_same_place: bool) -> bool:
    """Whether the new reading can be of the email that format 1 read as `old`."""
    had = set(words(f"{old.subject}\n{old.text}"))
    has = set(" ".join(new.index_entry).split())
    if not had:
        return is_same_place or old.status != "ok" or set(words(old.content)) <= has
    # Format 1 garbled some accented letters, so words that have them cannot be compared.
    had = {word for word in had if word.isascii()} or had
    date = new.contents.date
    is_same_day = old.date is None or date is None or date.startswith(old.date.date().isoformat())
    return (is_same_day or is_same_place) and len(had & has) >= _KEPT_WORDS * len(had)
