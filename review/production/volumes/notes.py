"""What a lead should know before a volume goes, besides its counts."""

from review.production.rendering import office
from review.production.volumes.planning import Plan
from review.production.volumes.preview import Tally
from review.production.wording import some, unread_warning
from review.redaction import suggestions
from review.storage.control_numbers import control_number
from review.storage.matter import Matter


def notes(matter: Matter, plan: Plan, volume: Tally) -> list[str]:
    going, said = [each.family for each in plan.due], []
    if any(office.MISSING in each.cause for each in volume.problems):
        said.append(f"{office.MISSING}, so Word and PowerPoint files cannot go as images.")
    if plan.undecided:
        said.append(
            "Mail that has been produced already now awaits a decision on privilege or redaction, "
            f"and may need a clawback: {some(map(control_number, plan.undecided))}."
        )
    if personal := [number for number in going if suggestions.open_in(matter, number)]:
        said.append(
            "Mail that goes has numbers or passwords that are usually redacted: "
            f"{some(map(control_number, personal))}."
        )
    if plan.detector:
        # Where a family has redacted words of its own, its unread attachments are withheld.
        said += unread_warning(matter, (each.family for each in plan.due if not each.state.unread))
    exported = matter.column(
        "SELECT family FROM disclosed JOIN disclosures ON number = disclosure WHERE kind = 'export'"
    )
    if twice := len(set(exported).intersection(going)):
        said.append(f"Emails that were also in an export, without Bates numbers: {twice:,}.")
    if going and plan.unnamed_custodians:
        said.append(
            "Custodians that are only the names of folders or files are left blank until a lead "
            f"confirms them: {some(plan.unnamed_custodians)}."
        )
    return said


def differing(changed: list[str]) -> str:
    """Whether a volume that was written again is the same as before."""
    if not changed:
        return "Every document is the same as it was."
    return (
        f"These documents differ from those first written: {some(changed)}. They have been "
        "clawed back, redacted or read again since, or the fonts or LibreOffice have changed."
    )
