"""`mailsift review validate`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from cli.review import output
from cli.review.arguments import Json, MatterPath, user
from sources.errors import InputError


def validate(
    path: MatterPath,
    draw: Annotated[bool, typer.Option("--draw", help="Draw the sample. It is on record.")] = False,
    target: Annotated[
        float | None,
        typer.Option(
            metavar="X", help="The recall to show; by default the matter's, at first 0.8."
        ),
    ] = None,
    set_target: Annotated[
        float | None, typer.Option(metavar="X", help="Change the matter's target recall.")
    ] = None,
    assume: Annotated[
        float | None,
        typer.Option(
            metavar="X",
            help="The true recall at which the sample has an 80% chance of passing; "
            "by default halfway from the target to 1.",
        ),
    ] = None,
    size: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Choose the sample's size yourself.")
    ] = None,
    second_look: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Draw N non-responsive decisions to check blind."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the open sample as a CSV sheet to fill in."),
    ] = None,
    codes: Annotated[
        Path | None,
        typer.Option(
            metavar="TABLE",
            help="Take the open sample's codes from the columns control_number (or id) and "
            "responsive (yes, no or undecidable).",
        ),
    ] = None,
    abandon: Annotated[
        bool, typer.Option("--abandon", help="Give up the open sample. The report still lists it.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Measure recall from a blind random sample.

    Run it once to see what a sample would cost, then with --draw. Code the sample in the browser,
    or in a spreadsheet with --out and --codes. Run it again for recall and its 95% lower bound.
    """
    from review.coding import sheets
    from review.reporting import progress, recall_wording
    from review.storage import samples
    from review.storage.matter import open_matter
    from review.validation import elusion
    from review.validation import second_look as second

    steps = draw + abandon + bool(second_look) + bool(codes)
    if steps > 1:
        raise InputError("Give only one of --draw, --second-look, --codes and --abandon.")
    if out and out.exists():
        raise InputError(f"{out} is there already, and may hold codes. Name a new file.")
    with open_matter(path) as matter:
        plan = None
        if set_target is not None:
            elusion.set_target(matter, user(), set_target)
        if draw:
            plan = elusion.draw(matter, user(), target, assume, size)
        elif second_look:
            second.draw(matter, user(), second_look)
        elif codes:
            typer.echo(f"Codes taken: {sheets.read(matter, user(), codes):,}.", err=True)
        elif abandon:
            samples.abandon(matter, user())
        elif samples.current(matter):
            # The pages hold a coded sample open for corrections. Asking for the result ends it.
            with matter.writing():
                samples.finish_if_coded(matter, user())
        found = progress.status(matter)
        wants_plan = size or assume or target is not None or set_target or not found.passed
        if wants_plan and not steps and not found.open_sample:
            plan = elusion.plan(matter, target, assume, size)
        if out and (found.open_sample or not draw):
            sheets.write(matter, out)
    if as_json:
        kept = ("open_sample", "validations", "second_looks", "gaps")
        report = {name: value for name, value in asdict(found).items() if name in kept}
        output.say_json({"plan": plan and asdict(plan), **report})
        return
    output.say(*output.claim(found))
    if plan:
        output.say("", *recall_wording.cost(plan, found))
        if not draw:
            output.say("Nothing is drawn yet: add --draw.")
