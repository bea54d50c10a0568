"""`mailsift review add`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from cli.encoder import EncoderChoice, say
from cli.reading import reading, with_read_options
from cli.review.arguments import Counsel, MatterPath, user
from cli.review.counsel import comment_on
from sources.options import ReadOptions


@with_read_options
def add(
    path: MatterPath,
    sources: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[SRC...]", help="Tables, mail files, mailboxes or folders."),
    ] = None,
    request: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TEXT",
            help="The request. The queue starts from its words. Repeat it for numbered requests.",
        ),
    ] = None,
    search: Annotated[
        str | None, typer.Option(metavar="QUERY", help="Start the queue from this search's hits.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Start the queue from this model's scores.")
    ] = None,
    counsel: Counsel = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Processes; by default, one for each core."),
    ] = None,
    encoder: EncoderChoice = None,
    *,
    options: ReadOptions,
) -> None:
    """Add mail to a matter, which is made if need be.

    Labels in a table become decisions. It is safe to repeat, to run again after a crash, and to
    run while people review. With no SRC it makes an empty matter, or only changes the settings.
    """
    from models.bundle import load_model
    from review.intake import ingest
    from review.privilege import screening
    from review.privilege.counsel import add as add_counsel
    from review.privilege.entries import read
    from review.ranking import encoding, ranker, start
    from review.reporting import intake_wording
    from review.storage import requests
    from training.meaning.finding import checked

    chosen = checked(encoder) if encoder else None
    entries = read(counsel or [])
    trained = load_model(model) if model else None
    with ingest.opened_or_made(path) as matter, _resumable():
        asked = request or []
        start.set_words(matter, user(), asked[0] if len(asked) == 1 else None, search)
        if len(asked) > 1:
            requests.replace(matter, user(), requests.numbered(asked, requests.every(matter)))
        if chosen:
            encoding.choose(matter, user(), chosen)
        add_counsel(matter, user(), entries.terms)
        if sources:
            with reading(sources) as tally:
                added = ingest.add_sources(matter, user(), sources, options, tally, workers)
            typer.echo("\n".join(intake_wording.addition(added)), err=True)
        screening.catch_up(matter)
        comment_on(matter, entries)
        if trained:
            start.set_model(matter, user(), trained)
        ranker.rank_once(matter)
        # The server does the encoding, but only here would anyone see the download or its failure.
        encoding.fetch(matter, say)
        typer.echo(
            f"Distinct emails in the matter: {matter.count():,}. "
            f"Review them with `mailsift serve --matter {path}`.",
            err=True,
        )


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        typer.echo("The mail added so far is kept. Run this again to resume.", err=True)
        raise
