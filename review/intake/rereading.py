"""Reads a matter's partial and unreadable mail again, with OCR or with passwords."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from review.errors import NotFoundError
from review.intake import revision
from review.intake.merged_reading import read_again
from review.privilege import screening
from review.storage import copies, store
from review.storage.matter import Matter
from review.storage.rows import Rows, rows_of
from review.validation import elusion
from sources.content import SCANNED
from sources.ocr.ahead import Read, read_ahead
from sources.options import ReadOptions
from sources.record import Email


@dataclass(frozen=True)
class Unread:
    """The mail that was not read whole. One email may have both causes, or neither."""

    emails: int
    with_scans: int
    with_locked_files: int


@dataclass
class Reread:
    emails: int = 0
    done: int = 0
    gained_text: int = 0
    now_whole: int = 0
    returned: int = 0
    """The emails that were not responsive, and are undecided again."""
    need_source: int = 0
    """The emails that can be read again only by adding their source."""
    made_stale: bool = False


@dataclass(frozen=True)
class _Readings:
    number: int
    revision: int
    old: Email
    new: Email | None


def unread(matter: Matter) -> Unread:
    says = (
        "(instr(reason, {0}) OR EXISTS "
        "(SELECT 1 FROM attachments a WHERE a.email = number AND instr(a.reason, {0})))"
    )
    counts = matter.run(
        f"SELECT count(*), total({says.format('?1')}), total({says.format('?2')}) "
        "FROM emails JOIN contents ON email = number WHERE status != 'ok'",
        [SCANNED, "encrypted"],
    ).fetchone()
    return Unread(*map(int, counts))


def reread(matter: Matter, reviewer: str, options: ReadOptions, outcome: Reread) -> None:
    """Fills in `outcome` as it goes. Each email is saved when it is read, so it is safe to stop."""
    validated = elusion.standing(matter)
    numbers = matter.column("SELECT number FROM emails WHERE status != 'ok' ORDER BY number")
    outcome.emails = len(numbers)
    for each in read_ahead(_tasks(matter, numbers, options)):
        if not each.new:
            outcome.need_source += 1
        elif replace(each.new, reason=each.old.reason) != each.old:
            _save(matter, reviewer, each, rows_of(each.new), outcome)
        outcome.done += 1
    screening.catch_up(matter)
    outcome.made_stale = validated and not elusion.standing(matter)


def _tasks(
    matter: Matter, numbers: list[int], options: ReadOptions
) -> Iterator[tuple[int, Read[_Readings]]]:
    """For each email, its size in bytes and the function that reads it."""
    for number in numbers:
        try:
            with matter.snapshot():
                seen, old = _revision(matter, number), store.with_originals(matter, number)
        except NotFoundError:
            continue
        # An archive would become many emails. Format 1 kept no original of a .msg, and once such an
        # email is revised, it is no longer recognised when its source is added again.
        is_archive = any(copy.unlisted for copy in copies.of(matter, number))
        if is_archive or not _size(old) or (seen == 0 and old.original is None):
            yield 0, partial(list, [_Readings(number, seen, old, None)])
        else:
            yield _size(old), partial(_read, number, seen, old, options)


def _size(email: Email) -> int:
    kept = [email.original, *(file.original for file in email.attachments)]
    return sum(map(len, filter(None, kept)))


def _read(number: int, seen: int, old: Email, options: ReadOptions) -> list[_Readings]:
    return [_Readings(number, seen, old, read_again(old, options))]


def _save(matter: Matter, reviewer: str, readings: _Readings, rows: Rows, outcome: Reread) -> None:
    with matter.writing():
        # Meanwhile its source may have been removed, or added again.
        if _revision(matter, readings.number) == readings.revision:
            revised = revision.revise(matter, reviewer, readings.number, rows)
            outcome.gained_text += revised.gained_text
            outcome.returned += revised.returned
            outcome.now_whole += rows.status == "ok"


def _revision(matter: Matter, number: int) -> int:
    found: int = matter.value("SELECT revision FROM emails WHERE number = ?", [number])
    return found
