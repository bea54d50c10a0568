"""What a screening gives: scores.csv and the two report files."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reports.metrics import Labels
from reports.page import report_files, templates
from reports.report import VERSION
from reports.summary import Block
from screening.splits import Verdicts
from sources.writing import write_csv, write_files

SCORES = "scores.csv"
SHOWN = 25


@dataclass(frozen=True)
class Results:
    ids: Sequence[str]
    verdicts: Verdicts
    reasons: Sequence[str]
    labels: Sequence[bool | None]
    """Whether each row was already known to be of the rare class."""
    report: Block

    @property
    def flagged(self) -> Labels:
        return self.verdicts.scores > self.verdicts.cutoff


def write_results(results: Results, folder: Path) -> None:
    columns = {
        "id": results.ids,
        "score": results.verdicts.scores.tolist(),
        "flagged": results.flagged.tolist(),
        "reasons": results.reasons,
    }
    table = io.StringIO()
    write_csv(table, [list(columns)])
    write_csv(table, zip(*columns.values(), strict=True))

    # Rows still to be decided are the ones that the reader came for.
    decided = [label is not None for label in results.labels]
    order = np.lexsort((-results.verdicts.scores, np.array(decided)))
    top = order[: min(SHOWN, decided.count(False) or SHOWN)]
    report = {
        "version": VERSION,
        **results.report,
        "scored": {
            "rows": len(results.ids),
            "undecided": decided.count(False),
            "flagged": int(results.flagged.sum()),
            "cutoff": results.verdicts.cutoff,
            "top": [
                {name: cells[row] for name, cells in (columns | {"label": results.labels}).items()}
                for row in top
            ],
        },
    }
    page = templates("screening").get_template(f"{report['kind']}.html").render(report)
    write_files({SCORES: table.getvalue(), **report_files(report, page)}, folder)
