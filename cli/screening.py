"""`mailsift people` and `mailsift access`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from cli.progress import progress_bar
from cli.reading import Languages, NoOcr, Passwords, attachment_options, printable, reading
from sources.errors import InputError
from sources.options import ReadOptions

if TYPE_CHECKING:
    from screening.people.correspondence import Correspondence
    from screening.people.roster import Roster
    from screening.results import Results

_DROPPED_SHOWN = 10


def _option(metavar: str, text: str, **settings: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False, **settings)


Out = Annotated[Path, _option("DIR", "Where to write scores.csv and the report.")]
Splits = Annotated[
    int | None,
    _option("N", "Held-out splits to measure on; 0 skips the evaluation.", min=0, max=1000),
]
Seed = Annotated[int, _option("N", "The same seed gives the same scores.", min=0, max=2**31)]
Ignore = Annotated[list[str] | None, _option("COLUMN", "Leave this column out. Repeatable.")]
Encoding = Annotated[
    str | None, _option("NAME", "The encoding of tables, if not UTF-8, UTF-16 or Windows-1252.")
]


def people(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A row for each person.")],
    out: Out,
    mail: Annotated[
        list[Path] | None, _option("SRC", "Add features from this collection. Repeatable.")
    ] = None,
    model: Annotated[
        Path | None, _option("DIR", "With --mail, add each sender's share of flagged mail.")
    ] = None,
    id_column: Annotated[str | None, _option("NAME", "The people's names, if not name.")] = None,
    label_column: Annotated[str | None, _option("NAME", "The labels, if not poi.")] = None,
    address_column: Annotated[
        str | None, _option("NAME", "The email addresses, if not the first column of them.")
    ] = None,
    linked_column: Annotated[
        list[str] | None,
        _option("NAME", "A column that counts contact with persons of interest. Repeatable."),
    ] = None,
    drop: Annotated[
        list[str] | None, _option("NAME", "A row that is not a person. Repeatable.")
    ] = None,
    ignore: Ignore = None,
    ratio: Annotated[
        list[str] | None, _option("A/B", "Add the ratio of two columns. Repeatable.")
    ] = None,
    decimal_mark: Annotated[
        Literal[".", ","] | None, _option(".|,", "The decimal mark, if the table does not show it.")
    ] = None,
    encoding: Encoding = None,
    no_ocr: NoOcr = False,
    ocr_languages: Languages = None,
    passwords: Passwords = None,
    splits: Splits = None,
    seed: Seed = 0,
) -> None:
    """Rank people by their resemblance to known persons of interest."""
    from screening.people.roster import PeopleOptions, read_roster

    if model and not mail:
        raise InputError("--model scores each person's mail, so it needs --mail.")
    _check_folder(out, table)
    for_mail = replace(attachment_options(no_ocr, ocr_languages, passwords), encoding=encoding)
    options = PeopleOptions(
        ReadOptions(label_column=label_column, id_column=id_column, encoding=encoding),
        address_column=address_column,
        drop=drop or (),
        ignore=ignore or (),
        ratios=ratio or (),
        linked=linked_column or (),
        decimal_mark=decimal_mark,
    )
    roster = read_roster(table, options, has_mail=bool(mail))

    from screening.people.features import make_features
    from screening.people.screen import screen_people

    correspondence = _read_mail(roster, mail, model, for_mail) if mail else None
    features = make_features(roster, options.ratios, correspondence)
    with progress_bar("Fitting") as progress:
        results = screen_people(roster, features, splits, seed, progress)
    left_out = [
        f"Left out {row['id'] or 'a row'} (line {row['line']}): {row['why']}."
        for row in roster.dropped[:_DROPPED_SHOWN]
    ]
    _finish(results, out, "people", left_out)


def access(
    history: Annotated[Path, typer.Argument(metavar="HISTORY", help="Past requests, decided.")],
    out: Out,
    requests: Annotated[
        Path | None, _option("TABLE", "The requests to score. Without it, the history is scored.")
    ] = None,
    label_column: Annotated[
        str | None, _option("NAME", "The decisions, if not ACTION (1 = approved).")
    ] = None,
    denied: Annotated[
        list[str] | None,
        _option("VALUE", "A decision that means denied; the others mean approved. Repeatable."),
    ] = None,
    id_column: Annotated[
        str | None, _option("NAME", "The ids, if not id. With none, rows count from 1.")
    ] = None,
    ignore: Ignore = None,
    encoding: Encoding = None,
    splits: Splits = None,
    seed: Seed = 0,
) -> None:
    """Score access requests by the chance that they are denied."""
    from screening.access.requests import AccessOptions, read_requests

    _check_folder(out, history, requests)
    read = ReadOptions(label_column=label_column, id_column=id_column, encoding=encoding)
    table = read_requests(history, requests, AccessOptions(read, denied or (), ignore or ()))

    from screening.access.screen import screen_access

    with progress_bar("Fitting") as progress:
        results = screen_access(table, splits, seed, progress)
    _finish(results, out, "requests")


def _read_mail(
    roster: "Roster", paths: list[Path], folder: Path | None, options: ReadOptions
) -> "Correspondence":
    from models.bundle import load_model
    from screening.people.correspondence import read_correspondence
    from sources.reader import read_emails

    model = load_model(folder) if folder else None
    with reading(paths) as tally:
        return read_correspondence(roster, read_emails(paths, options, tally), model)


def _check_folder(out: Path, *tables: Path | None) -> None:
    from reports.page import check_folder
    from screening.results import SCORES

    check_folder(out)
    if (out / SCORES).resolve() in [table.resolve() for table in tables if table]:
        raise InputError(f"{out / SCORES} is also the input. Choose another --out.")


def _finish(results: "Results", out: Path, rows: str, lines: Sequence[str] = ()) -> None:
    from reports import formats
    from screening.results import SCORES, write_results

    write_results(results, out)
    report = results.report
    lines = [*lines, *report["notes"]]
    if report["ignored"]:
        unused = ", ".join(f"{name} ({why})" for name, why in report["ignored"].items())
        lines.append(f"Columns not used: {unused}.")
    if (model := report["model"])["auc"] is not None:
        lines.append(
            f"Held out: AUC {model['auc']:.3f} ({formats.span(model['auc_interval'])}), "
            f"F1 {model['f1']:.2f} ({formats.span(model['f1_interval'], 2)})."
        )
    if (clean := report["baselines"].get("without_linked_columns")) and clean["auc"] is not None:
        lines.append(
            f"Without the columns that were counted knowing every label: AUC {clean['auc']:.3f}, "
            f"F1 {clean['f1']:.2f}."
        )
    lines.append(
        f"Flagged {results.flagged.sum():,} of {len(results.ids):,} {rows}. "
        f"See {out / SCORES} and {out / 'report.html'}."
    )
    typer.echo("\n".join(map(printable, lines)), err=True)
