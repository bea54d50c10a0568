"""What the command line and the page both say of a term report."""

from reports.formats import counted
from review.search.term_report import Report


def summary(report: Report) -> list[str]:
    lines = [
        f"Together the terms hit {report.hit:,} of {counted(report.searched, 'distinct email')}. "
        "An email counts once, with its attachments."
    ]
    if report.left_out:
        lines.append(
            f"The scope's dates and custodians leave out {counted(report.left_out, 'more email')}."
        )
    if report.not_read_whole:
        unread = counted(report.not_read_whole, "email was", "emails were")
        lines.append(f"{unread} not read whole, so a term may be in a part that was not searched.")
    return lines
