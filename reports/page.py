"""Reports as single HTML files that hold no script and load nothing."""

import json
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cache
from importlib.resources import files
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from models.bundle import MANIFEST
from reports import figures, formats
from reports.charts import Mark
from reports.summary import Block
from sources.errors import InputError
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


def check_folder(folder: Path) -> None:
    """Refuse a place where a report cannot or must not go, before the wait for it."""
    check_writable(folder)
    if (folder / MANIFEST).exists():
        raise InputError(f"{folder} holds a model, whose report would be lost. Change --out.")


def check_writable(folder: Path) -> None:
    """Try it, since permissions alone do not tell. Nothing is left behind."""
    try:
        nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as trial:
            trial.write(b"\0")
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error


def write_report(report: Block, folder: Path) -> None:
    write_files(report_files(report, render_report(report)), folder)


def write_files(texts: Mapping[str, str], folder: Path) -> None:
    """Draft every file before any is replaced, so that a failure leaves no mix of old and new."""
    with ExitStack() as drafts:
        for name, text in texts.items():
            stream = drafts.enter_context(writing_text(folder / name))
            stream.write(text)
            stream.flush()
