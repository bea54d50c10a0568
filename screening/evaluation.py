"""Runs approaches on the same splits, and sums up each one's held-out verdicts."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import TypeVar

import numpy as np

from models.collection import in_order
from reports import metrics, summary
from reports.metrics import Labels, Scores
from reports.summary import Block
from screening.frame import Known
from screening.splits import Split, Verdicts

Outcome = TypeVar("Outcome")
Progress = Callable[[int, int], None]
"""Told how many splits are done, and how many there are."""

RESAMPLES = 2000


def run_splits(
    judge: Callable[[Split], Outcome], splits: Sequence[Split], progress: Progress
) -> list[Outcome]:
    outcomes: list[Outcome] = []
    progress(0, len(splits))
    with closing(in_order(judge, splits)) as stream:
        for outcome in stream:
            outcomes.append(outcome)
            progress(len(outcomes), len(splits))
    return outcomes


def assess(
    known: Known, splits: Sequence[Split], outcomes: Sequence[Mapping[str, Verdicts]]
) -> Block:
    """The report's `model` and `baselines`. Each outcome names the approach in use "model"."""
    if not splits:
        return {"evaluation": None, "model": {"auc": None}, "baselines": {}}
    rows = np.concatenate([split.test for split in splits])
    tested, place, times = np.unique(rows, return_inverse=True, return_counts=True)
    labels = known[tested] == 1

    def per_row(values: Sequence[Scores]) -> Scores:
        return np.asarray(np.bincount(place, np.concatenate(values)) / times)

    blocks, scores = {}, {}
    for name in outcomes[0]:
        verdicts = [outcome[name] for outcome in outcomes]
        scores[name] = per_row([each.scores for each in verdicts])
        averaged = summary.ranking(labels, scores[name])
        blocks[name] = {
            **averaged,
            "averaged_auc": averaged["auc"],
            **_within_splits(known, splits, verdicts, labels),
            **_flags(labels, per_row([each.scores > each.cutoff for each in verdicts])),
            "log_loss": metrics.log_loss(labels, scores[name]),
        }
    model = blocks.pop("model")
    cutoff = float(np.median([outcome["model"].cutoff for outcome in outcomes]))
    model |= {
        "cutoff": cutoff,
        "density": summary.density(labels, scores["model"]),
        "tradeoffs": summary.tradeoffs(labels, scores["model"], cutoff),
    }
    for name, block in blocks.items():
        block["model_gain"] = summary.comparison(labels, scores["model"], scores[name])
    counts = {"splits": len(splits), "rows": len(tested), "positives": int(labels.sum())}
    return {"evaluation": counts, "model": model, "baselines": blocks}


def _within_splits(
    known: Known, splits: Sequence[Split], verdicts: Sequence[Verdicts], labels: Labels
) -> Block:
    """The mean AUC, which compares only scores from one fitted model.

    Repeats reuse the same rows, so the interval rests on the number of rows, not of splits.
    """
    areas = [
        area
        for split, each in zip(splits, verdicts, strict=True)
        if (area := metrics.auc(known[split.test] == 1, each.scores)) is not None
    ]
    if not areas:
        return {"worst_auc": None}
    mean = float(np.mean(areas))
    interval = metrics.newcombe_interval(mean, int(labels.sum()), int((~labels).sum()))
    return {"auc": mean, "auc_interval": list(interval), "worst_auc": min(areas)}


def _flags(labels: Labels, flagged: Scores) -> Block:
    """Precision, recall and F1 from how often each row was flagged, with rows resampled."""
    kinds, counts = np.unique(np.column_stack([labels, flagged]), axis=0, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(labels), counts / len(labels), RESAMPLES)
    weights = np.vstack([counts, draws])
    positives, read, found = weights @ kinds[:, 0], weights @ kinds[:, 1], weights @ kinds.prod(1)
    precision = found[0] / read[0] if read[0] else None
    recall, f1 = found[0] / positives[0], 2 * found / np.maximum(positives + read, 1)
    return {
        "precision": precision,
        "precision_interval": (
            None if precision is None else list(metrics.share_interval(precision, read[0]))
        ),
        "recall": recall,
        "recall_interval": list(metrics.share_interval(recall, positives[0])),
        "f1": f1[0],
        "f1_interval": np.quantile(f1[1:], [0.025, 0.975]).tolist(),
        "false_positive_rate": (read[0] - found[0]) / max(len(labels) - positives[0], 1),
        "share_read": read[0] / len(labels),
    }
