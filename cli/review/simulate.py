"""`mailsift review simulate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cli.encoder import EncoderChoice, say
from cli.progress import progress_bar
from cli.reading import reading, with_read_options
from cli.review import output
from sources.errors import InputError
from sources.options import ReadOptions


@with_read_options
def simulate(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A label on every row.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV of ids in reading order.")],
    start: Annotated[str, typer.Option(metavar="ID,ID", help="The emails to read first.")] = "",
    batch: Annotated[int, typer.Option(min=1, metavar="N", help="Emails between refits.")] = 10,
    request: Annotated[
        str, typer.Option(metavar="TEXT", help="The request. The queue starts from its words.")
    ] = "",
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N")] = 0,
    encoder: EncoderChoice = None,
    *,
    options: ReadOptions,
) -> None:
    """Try the queue on a table that is already labelled.

    It reads until every responsive email is found, and sees a label only once its email is read.
    Every row counts, duplicates too.
    """
    from review.ranking import simulation
    from sources.reader import read_emails
    from sources.writing import write_csv, writing_text
    from training.meaning.finding import checked, find_encoder
    from training.request import subject_of

    if out.resolve() == table.resolve():
        raise InputError(f"--out would overwrite {table}.")
    if request.strip() and not subject_of(request):
        output.say("The request names no subject, so it cannot guide the queue.", err=True)
    encoder = checked(encoder)
    with reading([table]) as tally:
        emails = list(read_emails([table], replace(options, labels=True), tally))
    start_ids = [name.strip() for name in start.split(",") if name.strip()]
    simulation.check(emails, start_ids)
    found = find_encoder(encoder, say)
    with writing_text(out) as stream, progress_bar("Encoding") as show:
        order = list(simulation.simulate(emails, start_ids, batch, request, seed, (), found, show))
        write_csv(stream, [["id"], *([name] for name in order)])
    for share, (read, wasted) in simulation.effort(emails, order).items():
        output.say(
            f"{share:.0%} recall: {read:,} read, {wasted:,} of them not responsive.", err=True
        )
