"""What reading a matter's mail again came to, for the terminal and the page alike."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from review.intake.rereading import Reread


def outcome(reread: "Reread") -> list[str]:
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
