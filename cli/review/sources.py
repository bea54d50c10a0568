"""`mailsift review sources`, and the commands that correct what it lists."""

from typing import Annotated

import typer

from cli.review import output
from cli.review.arguments import MatterPath, user
from sources.errors import InputError

Source = Annotated[str, typer.Argument(metavar="SRC", help="As `review sources` lists it.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It goes on record.")]


def sources(path: MatterPath) -> None:
    """List the sources, their gaps and the custodians."""
    from review.intake import corrections
    from review.production.provenance import Provenance
    from review.search.hits import custodians
    from review.storage import gaps
    from review.storage.matter import open_matter

    with open_matter(path) as matter:
        unconfirmed = set(Provenance(matter).unconfirmed())
        output.say(
            "Sources, with their distinct emails:",
            *(f"{each.emails:>10,}  {each.path}" for each in corrections.every(matter)),
            "Custodians:",
            *(
                f"{count:>10,}  {name}" + " (from a path; not confirmed)" * (name in unconfirmed)
                for name, count in custodians(matter).items()
            ),
            *(f"Mail is missing: {gap}." for gap in gaps.standing(matter) + gaps.dismissed(matter)),
        )


def remove(
    path: MatterPath,
    source: Source,
    reason: Reason,
    yes: Annotated[bool, typer.Option("--yes", help="Erase it. This cannot be undone.")] = False,
) -> None:
    """Erase the mail of a source that was added by mistake.

    SRC may also be a file or folder inside a source. Mail that came from elsewhere too is kept.
    """
    from review.intake import corrections
    from review.storage.matter import open_matter

    with open_matter(path) as matter:
        if not yes:
            planned = corrections.removal(matter, source)
            if not planned.refusal:
                output.say(*planned.consequences, err=True)
            raise InputError(planned.refusal or "Nothing was removed. Add --yes to go ahead.")
        with output.telling_if_stale(matter):
            done = corrections.remove(matter, user(), source, reason)
    output.say(f"Removed {done.path}. Emails erased: {done.emails:,}.", err=True)


def custodian(
    path: MatterPath,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The custodian's right name.")],
    was: Annotated[str | None, typer.Option(metavar="NAME", help="The name to replace.")] = None,
    source: Annotated[
        str | None, typer.Option(metavar="SRC", help="Only for the mail from this path.")
    ] = None,
) -> None:
    """Correct a custodian. With NAME alone, confirm one that was taken from a folder's name."""
    from review.intake import corrections
    from review.storage.matter import open_matter

    if was is None and source is None:
        was = name
    with open_matter(path) as matter, output.telling_if_stale(matter):
        count = corrections.correct_custodian(matter, user(), name, was, source)
    output.say(f"Emails saved with the custodian {name}: {count:,}.", err=True)


def dismiss(path: MatterPath, source: Source, reason: Reason) -> None:
    """Go on without the mail that is missing from a source.

    Every claim of recall then names that mail, and gives your reason.
    """
    from review.intake import corrections
    from review.storage.matter import open_matter

    with open_matter(path) as matter:
        corrections.dismiss_gap(matter, user(), source, reason)
    output.say("The gap is dismissed, and the reason is on record.", err=True)
