"""`mailsift score`."""

import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cli.reading import Sources, printable, reading, with_read_options
from sources.errors import InputError
from sources.options import ReadOptions

if TYPE_CHECKING:
    from models.chunks import Rendered, ScoredEmails
    from models.model import Limits, Model
    from sources.tally import Tally

ModelFolder = Annotated[
    Path, typer.Option(metavar="DIR", envvar="MAILSIFT_MODEL", help="A trained model.")
]
Threshold = Annotated[
    float | None, typer.Option(envvar="MAILSIFT_THRESHOLD", help="Override the threshold.")
]
Cutoff = Annotated[
    float | None, typer.Option(envvar="MAILSIFT_CUTOFF", help="Override the cut-off.")
]
Rate = Annotated[
    float | None,
    typer.Option(
        envvar="MAILSIFT_FALSE_POSITIVE_RATE",
        help="Set both limits to flag this share of non-responsive mail, such as 0.05.",
    ),
]
Format = Literal["csv", "jsonl"]
_FORMATS: dict[str, Format] = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", "": "csv"}


@with_read_options
def score(
    sources: Sources,
    *,
    model: ModelFolder,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .csv or .jsonl file, written whole or not at all."),
    ] = None,
    format: Annotated[
        Format | None, typer.Option(help="For standard output, or a file with another ending.")
    ] = None,
    threshold: Threshold = None,
    cutoff: Cutoff = None,
    false_positive_rate: Rate = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the words that weigh most in each score.")
    ] = False,
    keep_columns: Annotated[
        bool, typer.Option("--keep-columns", help="Copy a table's other columns to its results.")
    ] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes to use.  [default: one a core]")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="URL", help="Run on this Dask cluster.")
    ] = None,
    options: ReadOptions,
) -> None:
    """Score every email, in input order. A terminal shows the best; a file or pipe gets all."""
    from cli import results
    from models.bundle import load_model

    if workers and scheduler is not None:
        raise InputError("Give --workers or --scheduler, not both: a cluster has its own workers.")
    out = None if out == Path("-") else out
    if out:
        _refuse_input(out, sources)
        format = format or _format_of(out)
    loaded = load_model(model)
    limits = limits_of(loaded, threshold, cutoff, false_positive_rate)
    run = _Run(
        sources, replace(options, cells=keep_columns), loaded, limits, explain, workers, scheduler
    )
    on_screen = not out and sys.stdout.isatty()
    if on_screen and not (format or keep_columns):
        with reading(sources) as tally, closing(run.chunks(results.as_best, tally)) as chunks:
            best = results.best_of(chunks)
        results.show(best, explain)
        ending = f"These are the top {len(best)}; --out FILE saves all."
    else:
        with reading(sources, not on_screen) as tally, closing(run.output(format, tally)) as output:
            _write(out, output)
        ending = f"The results are in {out}" if out else ""
    typer.echo(f"{run.flagged:,} of {tally.emails:,} flagged to read. {ending}".strip(), err=True)


def limits_of(
    model: "Model", threshold: float | None, cutoff: float | None, rate: float | None
) -> "Limits":
    limits = model.limits(threshold, cutoff, rate)
    if limits.false_positive_rate != rate:
        typer.echo(
            "This model learned from too few non-responsive emails to place that rate. "
            f"The nearest, {limits.false_positive_rate:.2g}, is used.",
            err=True,
        )
    return limits


@dataclass
class _Run:
    sources: list[Path]
    options: ReadOptions
    model: "Model"
    limits: "Limits"
    explain: bool
    workers: int | None
    scheduler: str | None
    flagged: int = 0

    def output(self, format: Format | None, tally: "Tally") -> Generator[bytes, None, None]:
        from cli import kept_columns, results

        if format == "jsonl":
            writer = kept_columns if self.options.cells else results
            yield from self.chunks(writer.as_json_lines, tally)
        elif self.options.cells:
            with closing(self.chunks(kept_columns.as_rows, tally)) as rows:
                yield from kept_columns.as_csv(rows, self.explain)
        else:
            with closing(self.chunks(results.as_csv, tally)) as chunks:
                # The header waits for a chunk, so that input refused at once leaves no output.
                yield results.csv_header(self.explain) + next(chunks, b"")
                yield from chunks

    def chunks(
        self, render: Callable[["ScoredEmails"], "Rendered"], tally: "Tally"
    ) -> Generator["Rendered", None, None]:
        from models.chunks import score_chunk
        from sources.parallel.workers import in_order
        from sources.reader import plan

        function = partial(score_chunk, self.model, self.limits, self.explain, render)
        chunks = plan(self.sources, replace(self.options, headers=False))
        if self.scheduler is None:
            outcomes = in_order(function, chunks, self.workers)
        else:
            from sources.parallel.cluster import on_cluster

            outcomes = on_cluster(function, chunks, self.scheduler, self.sources)
        with closing(outcomes):
            for outcome in outcomes:
                tally += outcome.tally
                self.flagged += outcome.flagged
                yield outcome.rendered


def _refuse_input(out: Path, sources: list[Path]) -> None:
    for source in sources:
        if out.resolve().is_relative_to(source.resolve()) or (
            out.exists() and source.exists() and out.samefile(source)
        ):
            relation = "inside the input folder" if source.is_dir() else "the input"
            raise InputError(f"--out {out} is {relation} {source}. Choose another place.")


def _format_of(out: Path) -> Format:
    if out.suffix.lower() not in _FORMATS:
        raise InputError(f"End --out {out} in .csv or .jsonl, or give --format.")
    return _FORMATS[out.suffix.lower()]


def _write(out: Path | None, output: Iterator[bytes]) -> None:
    from sources.writing import replacing

    with ExitStack() as stack:
        target = stack.enter_context(replacing(out)) if out else sys.stdout.fileno()
        stream = stack.enter_context(open(target, "wb", closefd=bool(out)))
        for lines in output:
            stream.write(_harmless(lines) if stream.isatty() else lines)


def _harmless(lines: bytes) -> bytes:
    return "".join(f"{printable(line)}\n" for line in lines.decode().splitlines()).encode()
