"""Takes emails out of a matter. Their numbers are never used again, and the log keeps its rows."""

from review.errors import ConflictError
from review.redaction import redactions
from review.storage import log, samples, store


def retire(action: log.Action, number: int, why: str, family: int | None = None) -> None:
    """Erase the email. If it has become an attachment, its number now leads to `family`."""
    matter = action.matter
    if samples.holds(matter, number):
        raise ConflictError(
            "That would take an email out of the open sample. Finish or abandon the sample first."
        )
    if family is None:
        redactions.outlive(matter, number)
    store.erase(matter, number)
    matter.run("DELETE FROM emails WHERE number = ?", [number])
    matter.run("INSERT INTO retired VALUES (?, ?)", [number, family])
    matter.run("UPDATE retired SET family = ? WHERE family = ?", [family, number])
    action.record(number, "retired", None, why)
    matter.set("mail_removed", log.last(matter))
