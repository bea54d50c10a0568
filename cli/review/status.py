"""`mailsift review status`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from cli.review import output
from cli.review.arguments import Json, MatterPath

if TYPE_CHECKING:
    from review.reporting.progress import Status


def status(path: MatterPath, as_json: Json = False) -> None:
    """Show the counts, and whether it is time to validate."""
    from review.reporting import progress
    from review.storage.matter import open_matter

    with open_matter(path) as matter:
        found = progress.status(matter)
    if as_json:
        output.say_json(asdict(found))
    else:
        output.say(*_counts(found), "", *output.claim(found))


def _counts(found: "Status") -> list[str]:
    from review.reporting.advice import advice

    rows = {
        "Distinct emails": found.emails,
        "  further copies": found.duplicates,
        **({"  outside the scope": found.scope.effect.outside} if found.scope else {}),
        "Responsive": found.responsive,
        **({"  produced": found.produced} if found.produced else {}),
        "  to produce": found.still_to_produce,
        "  awaiting a privilege check": found.awaiting_privilege_check,
        **({"  coded unread": unread} if (unread := found.coded_unread - found.set_aside) else {}),
        "Not responsive": found.not_responsive,
        **({"  set aside unread": found.set_aside} if found.set_aside else {}),
        "Undecided": found.undecided,
        "  unread": found.unread,
        "  skipped": found.skipped,
        "  partial or unreadable": found.unreadable_undecided,
        "Privileged": found.privileged,
        **({"Encoded for meaning": found.encoding.encoded} if found.encoding.encoder else {}),
        "Custodians": len(found.custodians),
        "Entries in the counsel list": len(found.counsel),
    }
    return [
        *(output.row(name, count) for name, count in rows.items()),
        *output.finds(found.requests),
        "",
        *output.warnings(found),
        *([found.encoding.problem] if found.encoding.problem else []),
        advice(found).text,
    ]
