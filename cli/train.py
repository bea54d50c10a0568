"""`mailsift train`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cli.encoder import EncoderChoice, say
from cli.evaluate import summary
from cli.progress import progress_bar
from cli.reading import printable, reading, with_read_options
from sources.errors import InputError
from sources.options import ReadOptions

if TYPE_CHECKING:
    from models.model import Model
    from sources.record import Email
    from sources.tally import Tally
    from training.mail import Mail
    from training.settings import Settings


def _source(text: str) -> object:
    return typer.Option(metavar="SRC", help=f"{text} May be repeated.")


@with_read_options
def train(
    tables: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[TABLE]...", help="Tables of emails with a `responsive` column."),
    ] = None,
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to save the model and report.")],
    non_responsive: Annotated[
        list[Path] | None, _source("Mail that is all non-responsive.")
    ] = None,
    responsive: Annotated[list[Path] | None, _source("Mail that is all responsive.")] = None,
    unlabelled: Annotated[list[Path] | None, _source("The unread collection.")] = None,
    request: Annotated[
        str, typer.Option(metavar="TEXT", help="The request. The ranking starts from it.")
    ] = "",
    preset: Annotated[
        Literal["default", "classic"],
        typer.Option(help="classic is the published recipe: no ranker, threshold 100."),
    ] = "default",
    error: Annotated[
        Literal["total", "relative"],
        typer.Option(help="relative ignores length, and finds mail that is foreign for its size."),
    ] = "total",
    holdout: Annotated[
        float, typer.Option(help="The share of labelled mail to measure on. 0 skips measuring.")
    ] = 0.3,
    seed: Annotated[int, typer.Option(help="The same seed and mail give the same model.")] = 0,
    threshold: Annotated[
        float | None, typer.Option(help="Fix the error above which an email is an outlier.")
    ] = None,
    false_positive_rate: Annotated[
        float | None,
        typer.Option(help="The share of non-responsive mail to call outliers.  [default: 0.1]"),
    ] = None,
    recall: Annotated[float, typer.Option(help="The share of responsive mail to flag.")] = 0.8,
    encoder: EncoderChoice = None,
    options: ReadOptions,
) -> None:
    """Train a model on whatever mail and labels there are, and report how well it does."""
    from models.bundle import check_destination
    from sources.writing import check_writable
    from training.mail import gather
    from training.meaning.finding import checked, find_encoder
    from training.settings import Settings
    from training.train import with_meaning

    settings = Settings(
        preset, error, holdout, seed, threshold, false_positive_rate, recall, request.strip()
    )
    labelled = {False: non_responsive or [], True: responsive or [], None: unlabelled or []}
    if not (tables or non_responsive):
        raise InputError("Give a labelled table, or mail to learn from with --non-responsive.")
    encoder = checked(encoder)
    check_destination(out)
    check_writable(out)
    options = replace(options, headers=False)
    everything = [*(tables or []), *(path for paths in labelled.values() for path in paths)]
    with reading(everything) as tally:
        mail = gather(_emails(tables or [], labelled, options, tally), settings)
    with progress_bar("Encoding") as show:
        mail = with_meaning(mail, settings, lambda: find_encoder(encoder, say), show)
    train_into(out, mail, settings)


def train_into(folder: Path, mail: "Mail", settings: "Settings") -> None:
    """Train, save the bundle with its report, and say how it went."""
    from training.train import train

    with progress_bar("Training") as show:
        model = train(mail, settings, show)
    save_into(folder, model)


def save_into(folder: Path, model: "Model") -> None:
    from models.bundle import check_destination, load_model
    from models.history import replace_model
    from reports.page import render_report, report_files

    check_destination(folder)
    old = replace_model(model, folder, report_files(model.report, render_report(model.report)))
    changes = _changes(old, load_model(folder), folder) if old else []
    saved = f"Saved the model in {folder}. Its report is {folder / 'report.html'}"
    typer.echo("\n".join([*model.card.notes, *summary(model.report), *changes, saved]), err=True)


def _changes(old: "Model", new: "Model", folder: Path) -> list[str]:
    from reports import comparison

    if old.id == new.id:
        return ["It is the same model as the one that was there."]
    return [
        "",
        *comparison.table(old, new),
        *(f"Warning: {warning}" for warning in comparison.warnings(old, new)),
        comparison.old_cutoff(old, new),
        f"The previous model is kept. `mailsift rollback {quote(str(folder))}` brings it back.",
        "",
    ]


def _emails(
    tables: list[Path],
    labelled: dict[bool | None, list[Path]],
    options: ReadOptions,
    tally: "Tally",
) -> Iterator["Email"]:
    from sources.reader import read_emails

    for table in tables:
        has_label = False
        for email in read_emails([table], replace(options, labels=True), tally):
            has_label |= email.responsive is not None
            yield email
        if not has_label:
            raise InputError(
                f"{table} has no labels in a `{options.label_column or 'responsive'}` column. "
                "Name the column with --label-column, or give the mail as --non-responsive, "
                "--responsive or --unlabelled."
            )
    for label, paths in labelled.items():
        checked = replace(options, labels=label is not None)
        for email in read_emails(paths, checked, tally) if paths else ():
            if email.responsive not in (None, label):
                raise InputError(
                    f"The label of {printable(email.source)} contradicts the option that it was "
                    "given with. To use a table's own labels, give it with no option."
                )
            yield replace(email, responsive=label)
