"""`mailsift review reread`."""

import sys
from contextlib import nullcontext

from cli.reading import Languages, NoOcr, Passwords, about_scans, attachment_options, reading_bars
from cli.review import output
from cli.review.arguments import MatterPath, user


def reread(
    path: MatterPath,
    passwords: Passwords = None,
    ocr_languages: Languages = None,
    no_ocr: NoOcr = False,
) -> None:
    """Read partial mail again, with OCR or passwords.

    Control numbers and decisions stay, but a non-responsive email that gains text returns to the
    queue. The sources are not needed. It is safe to repeat, and to run while people review.
    """
    from review.intake import rereading
    from review.ranking import ranker
    from review.reporting import intake_wording
    from review.storage.matter import open_matter

    options = attachment_options(no_ocr, ocr_languages, passwords)
    done = rereading.Reread()

    def so_far() -> tuple[str, int, int]:
        return f"{done.done:,} of {done.emails:,} emails", done.done, done.emails

    with open_matter(path) as matter:
        with reading_bars(so_far) if sys.stderr.isatty() else nullcontext():
            rereading.reread(matter, user(), options, done)
        if done.gained_text:
            ranker.rank_once(matter)
        left = rereading.unread(matter)
    lines = [*intake_wording.outcome(done), *about_scans(left.with_scans)]
    if left.emails:
        lines.append(
            f"Still partial or unreadable: {left.emails:,}, of which {left.with_scans:,} have "
            f"scans or pictures and {left.with_locked_files:,} have locked files."
        )
    output.say(*lines, err=True)
