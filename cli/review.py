"""`mailsift review`: load a matter, see where it stands, validate it and export it."""

import getpass
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from cli import review_output as output
from cli.reading import reading, with_read_options
from review.exports.parts import USUAL, Part
from sources.errors import InputError
from sources.options import ReadOptions

app = typer.Typer(
    help="Review a matter: add mail, read it in a browser (`mailsift serve --matter MATTER`), "
    "validate recall and export.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

MatterPath = Annotated[Path, typer.Argument(metavar="MATTER", help="The matter's file.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Request = Annotated[
    str | None, typer.Option(metavar="TEXT", help="The request. The queue starts from its words.")
]
Counsel = Annotated[
    list[str] | None,
    typer.Option(
        metavar="WHO",
        help="Add a lawyer's name, address or domain, or a text file of them, to the counsel "
        "list. Repeat it for more. Mail that mentions one is withheld until checked for privilege.",
    ),
]


@app.command()
@with_read_options
def add(
    path: MatterPath,
    sources: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[SRC...]", help="Tables, mail files, mailboxes or folders."),
    ] = None,
    request: Request = None,
    search: Annotated[
        str | None, typer.Option(metavar="WORDS", help="Start the queue from this search's hits.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Start the queue from this model's scores.")
    ] = None,
    counsel: Counsel = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes; one a core by default.")
    ] = None,
    *,
    options: ReadOptions,
) -> None:
    """Add mail to a matter, which is made if need be.

    Labels in a table become decisions. It is safe to repeat, to run again after a crash, and to
    run while people review. With no SRC it makes an empty matter, or only changes the settings.
    """
    from models.bundle import load_model
    from review import ingest, ranker, start, wording
    from review.counsel import add as add_counsel
    from review.counsel import read_entries

    entries = read_entries(counsel or [])
    trained = load_model(model) if model else None
    with ingest.opened_or_made(path) as matter, _resumable():
        start.set_words(matter, _user(), request, search)
        add_counsel(matter, _user(), entries)
        if sources:
            with reading(sources) as tally:
                added = ingest.add_sources(matter, _user(), sources, options, tally, workers)
            typer.echo("\n".join(wording.addition(added)), err=True)
        output.warn_of_unused_counsel(matter, entries)
        if trained:
            start.set_model(matter, _user(), trained)
        ranker.rank_once(matter)
        typer.echo(
            f"Distinct emails in the matter: {matter.size():,}. "
            f"Review them with `mailsift serve --matter {path}`.",
            err=True,
        )


@app.command()
def status(path: MatterPath, as_json: Json = False) -> None:
    """Show the counts, the stopping guidance and the validation."""
    from review import progress
    from review.matter import open_matter

    with open_matter(path) as matter:
        found = progress.status(matter)
    if as_json:
        typer.echo(json.dumps(asdict(found), indent=1))
    else:
        output.say(*output.counts(found), "", *output.claim(found))


@app.command()
def validate(
    path: MatterPath,
    draw: Annotated[bool, typer.Option("--draw", help="Draw the sample. It is on record.")] = False,
    target: Annotated[float, typer.Option(metavar="X", help="The recall to show.")] = 0.8,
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
    """Measure recall from a blind random sample of the undecided mail.

    Run it once to see what a sample would cost, then with --draw. Code the sample in the browser,
    or in a spreadsheet with --out and --codes. Run it again for recall and its 95% lower bound.
    """
    from review import labels, progress, samples, validation, wording
    from review import second_look as second
    from review.matter import open_matter

    steps = draw + abandon + bool(second_look) + bool(codes)
    if steps > 1:
        raise InputError("Give only one of --draw, --second-look, --codes and --abandon.")
    if out and out.exists():
        raise InputError(f"{out} is there already, and may hold codes. Name a new file.")
    with open_matter(path) as matter:
        plan = None
        if draw:
            plan = validation.draw(matter, _user(), target, assume, size)
        elif second_look:
            second.draw(matter, _user(), second_look)
        elif codes:
            typer.echo(f"Codes taken: {labels.read_sheet(matter, _user(), codes):,}.", err=True)
        elif abandon:
            samples.abandon(matter, _user())
        found = progress.status(matter)
        wanted = size or assume or target != validation.TARGET or not found.passed
        if wanted and not steps and not found.open_sample:
            plan = validation.plan(matter, target, assume, size)
        if out and (found.open_sample or not draw):
            labels.write_sheet(matter, out)
    if as_json:
        kept = ("open_sample", "validations", "second_looks", "gaps")
        report = {name: value for name, value in asdict(found).items() if name in kept}
        typer.echo(json.dumps({"plan": plan and asdict(plan), **report}, indent=1))
        return
    output.say(*output.claim(found))
    if plan:
        output.say(
            "", *wording.cost(plan, found), *([] if draw else ["Nothing is drawn yet: add --draw."])
        )


@app.command()
def export(
    path: MatterPath,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    only: Annotated[
        list[Part] | None, typer.Option(help="Export just this part. Repeat it for more.")
    ] = None,
    counsel: Counsel = None,
    waive_privilege: Annotated[
        bool,
        typer.Option(
            "--waive-privilege",
            help="Export the emails with no counsel list. Those marked privileged stay withheld.",
        ),
    ] = False,
) -> None:
    """Write the production, the decisions, the logs and the methods report.

    DIR/production holds the responsive emails as .eml and a full load file, without those that
    are privileged or await that check. It needs a counsel list or --waive-privilege. Beside it
    go decisions.csv, overlay.dat, privilege-log.csv, methods.html and audit-log.csv.
    `--only training` writes the decisions with their text, privileged mail too, for `train`.
    """
    from review import wording
    from review.counsel import add as add_counsel
    from review.counsel import read_entries
    from review.exports import folder
    from review.matter import open_matter

    with open_matter(path) as matter:
        add_counsel(matter, _user(), entries := read_entries(counsel or []))
        output.warn_of_unused_counsel(matter, entries)
        done = folder.export(matter, _user(), out, only or USUAL, waive_privilege)
    found, lines = done.status, [f"Wrote {out}."]
    if not only or Part.PRODUCTION in only:
        lines.append(
            f"Produced {found.to_produce:,} of {found.responsive:,} responsive emails; "
            f"{found.withheld:,} are privileged and "
            f"{found.awaiting_privilege_check:,} await a privilege check. "
            f"Only {out / 'production'} is for the other side."
        )
    if done.ambiguous_ids:
        lines.append(
            f"Ids that name more than one email: {done.ambiguous_ids:,}. "
            "Their rows are in overlay-ambiguous.dat, each with its source."
        )
    output.say(*lines, wording.claim(found).headline, err=True)


@app.command()
def token(
    path: MatterPath,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The reviewer's name.")],
    revoke: Annotated[bool, typer.Option("--revoke", help="End the token instead.")] = False,
) -> None:
    """Print a new sign-in token for a reviewer, ending any earlier one.

    Reviewers need one whenever the server has MAILSIFT_API_KEY set, as it must off loopback.
    """
    from review import reviewers
    from review.matter import open_matter

    with open_matter(path) as matter:
        if revoke:
            reviewers.revoke(matter, _user(), name)
        else:
            typer.echo(reviewers.issue(matter, _user(), name))


@app.command()
@with_read_options
def simulate(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A label on every row.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV of ids in reading order.")],
    start: Annotated[str, typer.Option(metavar="ID,ID", help="The emails to read first.")] = "",
    batch: Annotated[int, typer.Option(min=1, metavar="N", help="Emails between refits.")] = 10,
    request: Request = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N")] = 0,
    *,
    options: ReadOptions,
) -> None:
    """Run the queue against a labelled table until every responsive email is found.

    A label is seen only once its email is read. Every row counts, duplicates too.
    """
    from review import simulation
    from sources.reader import read_emails
    from sources.writing import write_csv, writing_text

    if out.resolve() == table.resolve():
        raise InputError(f"--out would overwrite {table}.")
    with reading([table]) as tally:
        emails = list(read_emails([table], replace(options, labels=True), tally))
    start_ids = [name.strip() for name in start.split(",") if name.strip()]
    with writing_text(out) as stream:
        order = list(simulation.simulate(emails, start_ids, batch, request or "", seed))
        write_csv(stream, [["id"], *([name] for name in order)])
    for share, (read, wasted) in simulation.effort(emails, order).items():
        output.say(
            f"{share:.0%} recall: {read:,} read, {wasted:,} of them not responsive.", err=True
        )


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        typer.echo("The mail added so far is kept. Run this again to resume.", err=True)
        raise


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "command line"
