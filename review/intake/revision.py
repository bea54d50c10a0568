"""Replaces an email's text with a better reading of it, under the same number."""

from dataclasses import dataclass, replace

from review.intake import gains
from review.intake.gains import Gain
from review.privilege import legends
from review.storage import log, samples, store
from review.storage.matter import Matter
from review.storage.rows import Rows

WHOLENESS = {"unreadable": 0, "partial": 1, "ok": 2}


@dataclass(frozen=True)
class Revised:
    gained_text: bool
    returned: bool
    """It was not responsive, and is undecided again."""


def improves(matter: Matter, number: int, rows: Rows) -> bool:
    """Whether this reading has words or a fault that the matter's lacks, and loses nothing."""
    status, revision, fingerprint = matter.run(
        "SELECT status, revision, fingerprint FROM emails JOIN keys ON email = number "
        "WHERE number = ?",
        [number],
    ).fetchone()
    sql = "SELECT count(*) FROM attachments WHERE email = ? AND apart"
    if matter.value(sql, [number]) > len(rows.attachments):
        # Another load file gave it attachments that this reading lacks.
        return False
    if revision == 0 or WHOLENESS[rows.status] > WHOLENESS[status]:
        return True
    if status == rows.status == "ok" and fingerprint == rows.fingerprint:
        return False
    had, has = store.index_entry(matter, number).content_words, rows.index_entry.content_words
    if WHOLENESS[rows.status] == WHOLENESS[status]:
        return has > had
    # A newer reader may see a fault that an older one missed. A run without OCR sees no more.
    had_ocr = matter.value("SELECT 1 FROM attachments WHERE email = ? AND ocr", [number])
    return has >= had and not had_ocr


def with_own_fingerprint(matter: Matter, number: int, rows: Rows) -> Rows:
    """The new rows, with the fingerprint by which the email's source is known if added again."""
    own = matter.value("SELECT fingerprint FROM keys WHERE email = ?", [number])
    return replace(rows, fingerprint=own)


def revise(matter: Matter, reviewer: str, number: int, rows: Rows) -> Revised:
    """Replace the email's text, within the caller's transaction.

    If it gains words, its privilege check and any decision that it is not responsive are withdrawn.
    """
    old = matter.run("SELECT * FROM emails WHERE number = ?", [number]).fetchone()
    gain = gains.of(store.index_entry(matter, number), rows, is_format_1=old["revision"] == 0)
    if has_new_fault := WHOLENESS[rows.status] < WHOLENESS[old["status"]]:
        gain = Gain.TEXT
    sql = "SELECT 1 FROM keys WHERE fingerprint = ? AND email != ?"
    if matter.value(sql, [rows.fingerprint, number]):
        # It turns out to be a duplicate. Both keep their numbers and decisions.
        rows = with_own_fingerprint(matter, number, rows)
    store.rewrite(matter, number, rows)
    matter.run(
        "UPDATE emails SET status = ?, revision = revision + 1, screened = -1 WHERE number = ?",
        [rows.status, number],
    )
    matter.run("UPDATE counsel SET searched = min(searched, ?)", [number - 1])
    for progress in ("grouped", legends.PROGRESS):
        matter.catch_up_again(progress, number)
    matter.set("revised", matter.setting("revised", 0) + 1)
    if gain == Gain.NOTHING:
        return Revised(False, False)
    action = log.begin(matter, reviewer, "revision")
    finding = "and found not to be whole" if has_new_fault else "with more text"
    action.record(number, "revision", None, f"read again, {finding}")
    action.change(number, "checked", 0)
    if gain == Gain.PROPERTIES:
        return Revised(True, False)
    if returned := old["responsive"] == 0:
        action.change(number, "responsive", None)
        action.change(number, "skipped", 0)
    if samples.holds(matter, number) and log.current(matter, number, "code") == "not responsive":
        action.change(number, "code", None)
    return Revised(True, returned)
