"""What the command line and the pages both say of adding mail, and of reading it again."""

from reports.formats import counted
from review.coding.labels import Outcome
from review.intake.addition import Added
from review.intake.rereading import Reread


def addition(added: Added) -> list[str]:
    lines = [
        f"Added {counted(added.new, 'new email')} and {counted(added.duplicates, 'duplicate')}; "
        f"{added.known:,} {'was' if added.known == 1 else 'were'} in the matter already."
    ]
    counts = {
        "Rows of a load file kept with their emails, as attachments: {:,}.": added.attachments,
        "Emails that their source calls privileged or the like, marked for a check: {:,}.": (
            added.cautions
        ),
        "Emails of the matter that gained text, or proved not to be whole: {:,}.": added.revised,
        "Of those, not responsive before and now back in the queue: {:,}.": added.returned,
    }
    lines += [text.format(count) for text, count in counts.items() if count]
    outcomes: dict[Outcome, str] = {
        "taken": "Labels taken as decisions: {:,}.",
        "disputed": "Labels not taken, since a decision or a responsive duplicate differs: {:,}.",
        "unread": "Non-responsive labels not taken, since the mail was not read whole: {:,}.",
        "sampled": "Labels not taken, since the open sample holds the email "
        "(`review validate --codes` takes codes): {:,}.",
    }
    lines += [text.format(added.labels[k]) for k, text in outcomes.items() if added.labels[k]]
    return lines + ["The validation is now stale."] * added.made_stale


def outcome(reread: Reread) -> list[str]:
    if not reread.emails:
        return ["Every email has been read whole, so there is nothing to read again."]
    lines = [
        f"Emails read again: {reread.done - reread.need_source:,}. "
        f"Gained text: {reread.gained_text:,}. Now read whole: {reread.now_whole:,}."
    ]
    if reread.returned:
        lines.append(f"Not responsive before, and now back in the queue: {reread.returned:,}.")
    if reread.need_source:
        lines.append(
            f"Not read again, being archives or having no original: {reread.need_source:,}. "
            "Add their sources again instead, with any passwords."
        )
    return lines + ["The validation is now stale."] * reread.made_stale
