"""What the review commands print."""

from typing import TYPE_CHECKING

import typer

from cli.reading import printable

if TYPE_CHECKING:
    from review.reporting.progress import Status
    from review.storage.matter import Matter


def warn_of_unused_counsel(matter: "Matter", entries: list[str]) -> None:
    from review.privilege import counsel

    for term, count in counsel.terms(matter).items():
        if term in entries and not count and matter.size():
            say(f"No email mentions {term}. Check its spelling.", err=True)


def counts(found: "Status") -> list[str]:
    from review.reporting import wording

    rows = {
        "Distinct emails": found.emails,
        "  further copies": found.duplicates,
        "Responsive": found.responsive,
        "  to produce": found.to_produce,
        "  awaiting a privilege check": found.awaiting_privilege_check,
        "Not responsive": found.not_responsive,
        "Undecided": found.undecided,
        "  unread": found.unread,
        "  skipped": found.skipped,
        "  partial or unreadable": found.unreadable_undecided,
        "Privileged": found.privileged,
        "Custodians": len(found.custodians),
        "Entries in the counsel list": len(found.counsel),
    }
    return [*(f"{name:<30}{count:>10,}" for name, count in rows.items()), "", wording.advice(found)]


def claim(found: "Status") -> list[str]:
    from review.reporting import wording

    said = wording.claim(found)
    lines = [said.headline, *said.details]
    if sample := found.open_sample:
        lines.append(
            f"A {sample.kind} sample is open: {sample.coded:,} of {sample.to_code:,} coded. "
            "The review queue serves it; or use `review validate` with --out, then --codes."
        )
    return lines


def say(*lines: str, err: bool = False) -> None:
    typer.echo("\n".join(map(printable, lines)), err=err)
