"""`mailsift review export`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cli.review import output
from cli.review.arguments import Counsel, MatterPath, Waiver, user
from cli.review.counsel import producing_with
from review.production.exports.parts import USUAL, Part


def export(
    path: MatterPath,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    only: Annotated[
        list[Part] | None, typer.Option(help="Export just this part. Repeat it for more.")
    ] = None,
    counsel: Counsel = None,
    waive_privilege: Waiver = False,
) -> None:
    """Write the decisions, the logs and the mail as .eml.

    DIR/production holds the responsive emails and a load file, with no Bates numbers. It leaves
    out mail that is privileged, awaits a check or has a redaction, and it needs a counsel list or
    --waive-privilege. Beside it go decisions.csv, overlay.dat, the privilege logs, methods.html and
    audit-log.csv.
    `--only training` writes the decisions with their text, privileged mail too, for `train`.
    """
    from review.production.exports import exporting
    from review.production.wording import some
    from review.reporting import recall_wording
    from review.storage.control_numbers import control_number
    from review.storage.matter import open_matter

    with open_matter(path) as matter, producing_with(matter, counsel):
        done = exporting.export(matter, user(), out, only or USUAL, waive_privilege)
    found, lines = done.status, [f"Wrote {out}."]
    if not only or Part.PRODUCTION in only:
        lines.append(
            f"Produced {len(done.produced):,} of {found.responsive:,} responsive emails; "
            f"{found.withheld:,} privileged and "
            f"{found.awaiting_privilege_check:,} awaiting a privilege check. "
            f"Only {out / 'production'} is for the other side."
        )
        for why in dict.fromkeys(done.held.values()):
            if "privilege" not in why:
                names = [control_number(n) for n, each in done.held.items() if each == why]
                lines.append(f"Emails withheld as {why}: {len(names):,} ({some(names)}).")
        lines += done.warnings
        found = replace(found, held={})
    if done.unnamed_custodians:
        lines.append(
            "Custodians named after your folders or files were left out of the production: "
            f"{', '.join(done.unnamed_custodians[: output.MOST_NAMED])}. "
            "`mailsift review custodian` confirms one."
        )
    if done.ambiguous_ids:
        lines.append(
            f"Ids that name more than one email: {done.ambiguous_ids:,}. "
            "Their rows are in overlay-ambiguous.dat, each with its source."
        )
    lines += output.missing_mail(found) + output.warnings(found)
    output.say(*lines, recall_wording.claim(found).headline, err=True)
