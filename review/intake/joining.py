"""Makes an email of the matter an attachment of another, and parts the two again."""

from collections.abc import Collection
from dataclasses import replace

from review.intake import retirement, revision
from review.redaction.redactions import MADE
from review.storage import copies, fulltext, log, store
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from review.storage.rows import rows_of
from sources.record import Attachment, Email
from sources.tables.families.gaps import NO_PARENT, ORPHAN
from sources.tables.families.joining import adopted

_OF_AN_ATTACHMENT = "an attachment: "
"""How an email's reason starts if only an attachment from its load file was not read whole."""


def attach(matter: Matter, reviewer: str, child: int, parent: int) -> list[str]:
    """Make the child an attachment. Give its cautions, which now belong to the parent."""
    held = copies.of(matter, child)
    row = replace(store.with_originals(matter, child), id=held[0].id, id_given=True)
    _rewrite(matter, reviewer, parent, adopted(store.with_originals(matter, parent), row))
    cautions = _cautions(matter, child)
    for copy in held:
        copies.add(matter, parent, replace(copy, is_attachment=True))
    for table in ("family_ids", "absent_ids"):
        matter.run(f"UPDATE OR IGNORE {table} SET email = ? WHERE email = ?", [parent, child])
    for row_id in dict.fromkeys(copy.id for copy in held):
        hand_over(matter, reviewer, child, parent, row_id)
    return [each for each in cautions if not each.startswith(ORPHAN)]


def hand_over(matter: Matter, reviewer: str, child: int, parent: int, row_id: str) -> None:
    """Give a family the decisions on an attachment's row that has stood as an email until now."""
    action = log.begin(matter, reviewer, "import")
    _inherit(action, child, parent, ("responsive", "privileged"))
    kinds = ["request", "tag", "ground"]
    kinds += [] if log.codes(matter, parent, "description") else ["description"]
    for kind in kinds:
        for value in log.codes(matter, child, kind):
            action.code(parent, kind, value)
    matter.run("DELETE FROM copies WHERE email = ? AND id = ?", [child, row_id])
    if not matter.value("SELECT 1 FROM copies WHERE email = ?", [child]):
        matter.run("UPDATE disclosed SET family = ? WHERE family = ?", [parent, child])
        retirement.retire(action, child, f"joined its family, {control_number(parent)}", parent)


def erase_attachments(action: log.Action, number: int, row_ids: Collection[str]) -> None:
    """Take out of a family the attachments that came only as these rows of a load file."""
    matter, email = action.matter, store.with_originals(action.matter, number)
    files = dict(enumerate(email.attachments, 1))
    gone = [position for position, file in files.items() if file.apart and file.id in row_ids]
    if not gone:
        return
    kept = tuple(file for position, file in files.items() if position not in gone)
    email = replace(email, attachments=kept)
    if (email.reason or "").startswith(_OF_AN_ATTACHMENT):
        fault = next((file.reason for file in kept if file.reason), None)
        reason = fault and _OF_AN_ATTACHMENT + fault
        email = replace(email, status="partial" if fault else "ok", reason=reason)
    _rewrite(matter, action.reviewer, number, email)
    # A sighting of a redaction goes by its attachment's position.
    sightings = matter.run("SELECT * FROM sightings WHERE email = ?", [number]).fetchall()
    matter.run("DELETE FROM sightings WHERE email = ?", [number])
    matter.run_many(
        "INSERT INTO sightings VALUES (?, ?, ?)",
        (
            (number, position - sum(each < position for each in gone), redaction)
            for _, position, redaction in sightings
            if position not in gone
        ),
    )
    action.record(number, "revision", None, "lost an attachment with its source")
    matter.set("mail_removed", log.last(matter))


def release_attachments(action: log.Action, parent: int, parent_id: str) -> None:
    """Before an email is erased, make an email of each attachment that another source gave it."""
    matter = action.matter
    if not (remaining := copies.of(matter, parent)):
        return
    cautions = [*_cautions(matter, parent), f"{ORPHAN}: {parent_id}"]
    for file in store.with_originals(matter, parent).attachments:
        if not (held := [copy for copy in remaining if copy.id == file.id]):
            continue
        rows = rows_of(_alone(file, held[0].source))
        number = matter.value("SELECT email FROM keys WHERE fingerprint = ?", [rows.fingerprint])
        if number is None:
            number = store.insert(matter, rows)
            fulltext.add(matter.run, number, rows.index_entry)
        for copy in held:
            copies.add(matter, number, replace(copy, is_attachment=False))
        _inherit(action, parent, number, ("privileged",))
        since = log.tick(matter, "new privilege mark", number)
        matter.run_many(
            "INSERT OR IGNORE INTO marks VALUES (?, 'caution', ?, ?)",
            ((number, caution, since) for caution in cautions),
        )


def _alone(file: Attachment, source: str) -> Email:
    return Email(
        file.id,
        file.text,
        source=source,
        status="partial",
        reason="; ".join(filter(None, [file.reason, NO_PARENT])),
        original=file.original,
        form="mime" if file.media_type == "message/rfc822" else "file",
        original_name=file.name,
    )


def _inherit(action: log.Action, giver: int, heir: int, fields: Collection[str]) -> None:
    """Pass on each of these decisions that is a yes, and every redaction."""
    matter = action.matter
    for field in fields:
        if log.current(matter, giver, field):
            action.change(heir, field, True)
    for redaction in log.codes(matter, giver, MADE):
        action.code(heir, MADE, redaction)


def _rewrite(matter: Matter, reviewer: str, number: int, email: Email) -> None:
    rows = revision.with_own_fingerprint(matter, number, rows_of(email))
    revision.revise(matter, reviewer, number, rows)


def _cautions(matter: Matter, number: int) -> list[str]:
    return matter.column("SELECT detail FROM marks WHERE email = ? AND kind = 'caution'", [number])
