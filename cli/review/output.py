"""What the review commands print."""

from dataclasses import replace
from typing import TYPE_CHECKING

import typer

from cli.reading import printable

if TYPE_CHECKING:
    from review.coding.codes import RequestFinds
    from review.reporting.progress import Status


def warnings(found: "Status") -> list[str]:
    """What anyone who hands mail over must know."""
    lines = [f"Mail is missing from the matter: {gap}." for gap in found.gaps]
    lines += [
        f"Responsive emails held back as {reason}: {count:,}."
        for reason, count in found.held.items()
        if "privilege" not in reason
    ]
    if recalled := list(dict.fromkeys(each.control_number for each in found.clawback)):
        more = f" and {len(recalled) - 20:,} more" if len(recalled) > 20 else ""
        lines.append(
            "Clawback: ask for these back, since they were produced and are now privileged: "
            f"{', '.join(recalled[:20])}{more}."
        )
    if found.produced_and_marked:
        lines.append(f"Produced, and since marked for a check: {found.produced_and_marked:,}.")
    return lines


def counts(found: "Status") -> list[str]:
    from review.reporting.advice import advice

    rows = {
        "Distinct emails": found.emails,
        "  further copies": found.duplicates,
        **({"  outside the scope": found.scope.effect.outside} if found.scope else {}),
        "Responsive": found.responsive,
        "  to produce": found.to_produce,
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
        *(f"{name:<30}{count:>10,}" for name, count in rows.items()),
        *finds(found.requests),
        "",
        *warnings(replace(found, gaps=[])),
        advice(found).text,
    ]


def finds(requests: "list[RequestFinds]") -> list[str]:
    return [
        f"{f'Responsive to request {each.number}':<30}{each.responsive:>10,}  {each.text}"
        for each in requests
    ]


def claim(found: "Status") -> list[str]:
    from review.reporting import recall_wording

    said = recall_wording.claim(found)
    lines = [said.headline, *said.details]
    if sample := found.open_sample:
        lines.append(
            f"A {sample.kind} sample is open: {sample.coded:,} of {sample.to_code:,} coded. "
            "The review queue serves it; or use `review validate` with --out, then --codes."
        )
    return lines


def say(*lines: str, err: bool = False) -> None:
    typer.echo("\n".join(map(printable, lines)), err=err)
