"""Runs approaches on the same splits, and sums up each one's held-out predictions."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import TypeVar

import numpy as np

from reports import metrics, summary
from reports.metrics import Labels, Scores
from reports.summary import Block
from screening.frame import Known
from screening.splits import Predictions, Split
from sources.parallel.workers import in_order
from sources.processes.cores import cores

QUICK_ROWS = 2000

Outcome = TypeVar("Outcome")
Progress = Callable[[float], None]
"""Told the share of the splits that is done."""


def run_splits(
    predict: Callable[[Split], Outcome], splits: Sequence[Split], progress: Progress
) -> list[Outcome]:
    outcomes: list[Outcome] = []
    progress(0)
    # Left to itself, `in_order` takes a few items for quick work and stays on one core.
    slow = any(len(split.known) > QUICK_ROWS for split in splits)
    with closing(in_order(predict, splits, cores() if slow else None)) as stream:
        for outcome in stream:
            outcomes.append(outcome)
            progress(len(outcomes) / len(splits))
    return outcomes


def assess(
    known: Known, splits: Sequence[Split], outcomes: Sequence[Mapping[str, Predictions]]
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
        predictions = [outcome[name] for outcome in outcomes]
        scores[name] = per_row([each.scores for each in predictions])
        averaged = summary.ranking(labels, scores[name])
        blocks[name] = {
            **averaged,
            "averaged_auc": averaged["auc"],
            **_within_splits(known, splits, predictions, labels),
            **_flags(labels, per_row([each.scores > each.cutoff for each in predictions])),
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
    known: Known, splits: Sequence[Split], predictions: Sequence[Predictions], labels: Labels
) -> Block:
    """The mean AUC, which compares only scores from one fitted model.

    Repeats reuse the same rows, so the interval rests on the number of rows, not of splits.
    """
    areas = [
        area
        for split, each in zip(splits, predictions, strict=True)
        if (area := metrics.auc(known[split.test] == 1, each.scores)) is not None
    ]
    if not areas:
        return {"worst_auc": None}
    mean = float(np.mean(areas))
    interval = metrics.newcombe_interval(mean, int(labels.sum()), int((~labels).sum()))
    return {"auc": mean, "auc_interval": list(interval), "worst_auc": min(areas)}


def _flags(labels: Labels, flagged: Scores) -> Block:
    """Precision, recall and F1, from the share of its splits in which each row was flagged."""
    positives, read, found = int(labels.sum()), float(flagged.sum()), float(flagged[labels].sum())
    # F1 is 2J / (1 + J), where J is a plain share: the found among the positive or flagged rows.
    either = positives + read - found
    return {
        "precision": found / read if read else None,
        "precision_interval": list(metrics.share_interval(found / read, read)) if read else None,
        "recall": found / positives,
        "recall_interval": list(metrics.share_interval(found / positives, positives)),
        "f1": 2 * found / (positives + read),
        "f1_interval": [2 * j / (1 + j) for j in metrics.share_interval(found / either, either)],
        "share_read": read / len(labels),
    }
