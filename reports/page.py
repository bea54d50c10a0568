"""Reports as single HTML files that hold no script and load nothing."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cache
from importlib.resources import files
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from reports import figures, formats
from reports.charts import Mark
from reports.summary import Block
from sources.writing import writing_text


@cache
def stylesheet() -> str:
    return files("reports").joinpath("templates/base.css").read_text(encoding="utf-8")


@cache
def templates(package: str = "reports") -> Environment:
    """A package's templates, which may extend document.html and use the filters in `formats`."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("reports")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= formats.FILTERS
    environment.globals |= {"stylesheet": Markup(stylesheet()), "figures": figures, "Mark": Mark}
    return environment


def render_report(report: Block) -> str:
    return templates().get_template("report.html").render({"ranker": None, **report})


def report_files(report: Block, page: str) -> Mapping[str, str]:
    return {"report.json": json.dumps(report, indent=1, allow_nan=False), "report.html": page}


def write_report(report: Block, folder: Path) -> None:
    write_files(report_files(report, render_report(report)), folder)


def write_files(texts: Mapping[str, str], folder: Path) -> None:
    """Draft every file before any is replaced, so that a failure leaves no mix of old and new."""
    with ExitStack() as drafts:
        for name, text in texts.items():
            stream = drafts.enter_context(writing_text(folder / name))
            stream.write(text)
            stream.flush()
