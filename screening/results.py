"""What a screening gives: scores.csv and the two report files."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from reports.metrics import Labels
from reports.page import report_files, templates
from reports.report import VERSION
from reports.summary import Block
from screening.splits import Predictions
from sources.writing import Cell, write_csv, write_files

SCORES = "scores.csv"
SHOWN = 25


@dataclass(frozen=True)
class Results:
    ids: Sequence[str]
    predictions: Predictions
    reasons: Sequence[str]
    labels: Sequence[bool | None]
    """Whether each row was already known to be of the rare class."""
    listed: Sequence[int]
    """The rows that the report lists, in its order."""
    report: Block
    more: Mapping[str, Sequence[Cell]] = field(default_factory=dict)
    """Further columns of scores.csv."""
    details: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The table's own columns, to show with each listed row."""

    @property
    def flagged(self) -> Labels:
        return self.predictions.scores > self.predictions.cutoff


def write_results(results: Results, folder: Path) -> None:
    columns: dict[str, Sequence[Cell]] = {
        "id": results.ids,
        "score": results.predictions.scores.tolist(),
        "flagged": results.flagged.tolist(),
        "reasons": results.reasons,
        **results.more,
    }
    table = io.StringIO()
    write_csv(table, [list(columns)])
    write_csv(table, zip(*columns.values(), strict=True))

    flagged_labels = [results.labels[row] for row in np.flatnonzero(results.flagged).tolist()]
    report = {
        "version": VERSION,
        **results.report,
        "scored": {
            "rows": len(results.ids),
            "undecided": results.labels.count(None),
            "flagged": int(results.flagged.sum()),
            "flagged_negatives": flagged_labels.count(False),
            "flagged_positives": flagged_labels.count(True),
            "cutoff": results.predictions.cutoff,
            "top": [
                {name: cells[row] for name, cells in columns.items()}
                | {
                    "label": results.labels[row],
                    "details": {name: cells[row] for name, cells in results.details.items()},
                }
                for row in results.listed
            ],
        },
    }
    page = templates("screening").get_template(f"{report['kind']}.html").render(report)
    write_files({SCORES: table.getvalue(), **report_files(report, page)}, folder)
