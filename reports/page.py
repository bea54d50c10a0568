"""Reports as single HTML files that hold no script and load nothing."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from models.bundle import MANIFEST
from models.model import Limits, Model
from reports import figures, formats
from reports.charts import Mark
from reports.summary import Block, main_ranking
from sources.errors import InputError
from sources.writing import check_writable, write_files

_ABSENT = {"ranker": None, "served": None}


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
    return templates().get_template("report.html").render({**_ABSENT, **report})


def render_served_report(model: Model, limits: Limits) -> Markup:
    """The body of the model's report, for a service that applies `limits`."""
    rate = recall = None
    if model.calibration:
        rate = model.calibration.scores.rate(limits.cutoff)
        # The measured model had another scale, but a false-positive rate carries over.
        if curve := main_ranking(model.report).get("curve"):
            recall = float(np.interp(rate, curve["false_positive_rate"], curve["recall"]))
    own = model.limits()
    served = {
        "limits": limits,
        "own": own,
        "differs": limits != own,
        "rate": rate,
        "recall": recall,
    }
    body = templates().get_template("findings.html")
    return Markup(body.render({**_ABSENT, **model.report, "served": served}))


def report_files(report: Block, page: str) -> Mapping[str, str]:
    return {"report.json": json.dumps(report, indent=1, allow_nan=False), "report.html": page}


def check_folder(folder: Path) -> None:
    """Refuse a place where a report cannot or must not go, before any time is spent on one."""
    check_writable(folder)
    if (folder / MANIFEST).exists():
        raise InputError(f"{folder} holds a model, whose report would be lost. Change --out.")


def write_report(report: Block, folder: Path) -> None:
    write_files(report_files(report, render_report(report)), folder)
