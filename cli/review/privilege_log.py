"""`mailsift review privilege-log`."""

from pathlib import Path
from typing import Annotated

import typer

from cli.review import output
from cli.review.arguments import MatterPath, user


def privilege_log(
    path: MatterPath,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the two files.")],
    subjects: Annotated[
        bool,
        typer.Option(
            "--subjects", help="Show subjects and file names, which may give advice away."
        ),
    ] = False,
) -> None:
    """Write the privilege log for the other side.

    It is written twice, as a workbook and as a PDF.
    """
    from review.production.privilege_log import entries, files
    from review.production.wording import some
    from review.storage.matter import open_matter

    with open_matter(path) as matter:
        log = entries.requested(matter, user(), subjects)
    files.write(log, out)
    output.say(f"Wrote {out / files.NAME}.xlsx and .pdf. Entries: {len(log.rows) - 1:,}.", err=True)
    if log.incomplete:
        output.say(
            f"Before you serve it, record a ground and a description for {some(log.incomplete)}.",
            err=True,
        )
