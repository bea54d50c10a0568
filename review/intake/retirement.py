"""Takes emails out of a matter. Their numbers are never used again, and the log keeps its rows."""

from review.errors import ConflictError
from review.redaction.redactions import MADE
from review.storage import log, samples, store
from review.storage.control_numbers import control_number
from review.storage.matter import Matter


def retire(action: log.Action, number: int, why: str, family: int | None = None) -> None:
    matter = action.matter
    if samples.holds(matter, number):
        raise ConflictError(
            "That would take an email out of the open sample. Finish or abandon the sample first."
        )
    store.erase(matter, number)
    matter.run("DELETE FROM emails WHERE number = ?", [number])
    matter.run("INSERT INTO retired VALUES (?, ?)", [number, family])
    matter.run("UPDATE retired SET family = ? WHERE family = ?", [family, number])
    action.record(number, "retired", None, why)
    matter.set("mail_removed", log.last(matter))


def join_family(matter: Matter, reviewer: str, child: int, parent: int, row_id: str) -> None:
    """A load file's attachment has stood as an email. Its family takes over its decisions."""
    theirs, ours = (
        matter.run("SELECT * FROM emails WHERE number = ?", [each]).fetchone()
        for each in (child, parent)
    )
    action = log.begin(matter, reviewer, "import")
    for field in ("responsive", "privileged"):
        if theirs[field] and not ours[field]:
            action.change(parent, field, True)
    for redaction in log.codes(matter, child, MADE):
        action.code(parent, MADE, redaction)
    matter.run("DELETE FROM copies WHERE email = ? AND id = ?", [child, row_id])
    if not matter.value("SELECT 1 FROM copies WHERE email = ?", [child]):
        matter.run("UPDATE disclosed SET family = ? WHERE family = ?", [parent, child])
        retire(action, child, f"joined its family, {control_number(parent)}", parent)
