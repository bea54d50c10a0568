"""`mailsift evaluate`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from cli.reading import Sources, reading, with_read_options
from cli.score import Cutoff, ModelFolder, Rate, Threshold, limits_of
from sources.options import ReadOptions


@with_read_options
def evaluate(
    sources: Sources,
    *,
    model: ModelFolder,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the report.")],
    threshold: Threshold = None,
    cutoff: Cutoff = None,
    false_positive_rate: Rate = None,
    options: ReadOptions,
) -> None:
    """Measure a model on labelled mail, and write report.json and report.html."""
    from models.bundle import load_model
    from reports.page import check_folder, write_report
    from reports.report import evaluate
    from sources.reader import read_emails

    check_folder(out)
    loaded = load_model(model)
    limits = limits_of(loaded, threshold, cutoff, false_positive_rate)
    with reading(sources) as tally:
        report = evaluate(
            loaded,
            read_emails(sources, replace(options, labels=True, headers=False), tally),
            limits,
        )
    write_report(report, out)
    typer.echo("\n".join([*summary(report), f"The report is {out / 'report.html'}"]), err=True)


def summary(report: dict[str, Any]) -> Iterator[str]:
    """A report's main figures."""
    if not (counts := report["counts"]):
        return
    parts = {
        "ranker": report.get("ranker"),
        "autoencoder": report["autoencoder"],
        "length alone": report["baselines"]["length"],
    }
    aucs = [f"{name} {p['auc']:.3f}" for name, p in parts.items() if p and p["auc"] is not None]
    emails = f"{counts['emails']:,} {'held-out ' if report['basis'] == 'holdout' else ''}emails"
    if aucs:
        yield f"AUC on {emails}: {', '.join(aucs)}."
    else:
        yield f"AUC is undefined: the {emails} are all of one class."
    flagged = report["flagged"]
    classes = {
        "responsive": (flagged["true_positives"], counts["responsive"]),
        "non-responsive": (flagged["false_positives"], counts["non_responsive"]),
    }
    shares = [f"{some:,} of {total:,} {name}" for name, (some, total) in classes.items() if total]
    yield f"Flagged {' and '.join(shares)}."
