"""The blocks that every JSON report is made of. Each has a bounded size, whatever the input's."""

from typing import Any

import numpy as np

from reports import metrics
from reports.metrics import Curve, Labels, Scores

Block = dict[str, Any]

CURVE_POINTS = 300
MOST_BINS = 40
RECALLS = (0.5, 0.7, 0.8, 0.9, 0.95, 1.0)
LOADS = (0.01, 0.05, 0.1, 0.2, 0.5)


def ranking(labels: Labels, scores: Scores) -> Block:
    """AUC, average precision, and the points of the ROC and reading curves."""
    area, interval = metrics.auc(labels, scores), metrics.auc_interval(labels, scores)
    return {
        "auc": area,
        "auc_interval": interval and list(interval),
        "average_precision": None if area is None else metrics.average_precision(labels, scores),
        "curve": None if area is None else _points(metrics.curve(labels, scores)),
    }


def main_ranking(report: Block) -> Block:
    """The part of a model's report that measures its score: the ranker's, if it has one."""
    block: Block = report.get("ranker") or report["autoencoder"]
    return block


def comparison(labels: Labels, scores: Scores, baseline: Scores) -> Block | None:
    """Whether `scores` rank the same rows better than `baseline`, beyond the luck of the sample."""
    ours, theirs = metrics.auc(labels, scores), metrics.auc(labels, baseline)
    if ours is None or theirs is None:
        return None
    interval = metrics.auc_gain(labels, scores, baseline)
    verdict = "unclear"
    if interval and interval[0] > 0:
        verdict = "better"
    elif interval and interval[1] < 0:
        verdict = "worse"
    return {"gain": ours - theirs, "interval": interval and list(interval), "verdict": verdict}


def confusion(labels: Labels, flagged: Labels) -> Block:
    positives, found, read = int(labels.sum()), int((labels & flagged).sum()), int(flagged.sum())
    negatives = len(labels) - positives
    return {
        "true_positives": found,
        "false_positives": read - found,
        "false_negatives": positives - found,
        "true_negatives": negatives - (read - found),
        "recall": _share(found, positives),
        "recall_interval": (
            list(metrics.share_interval(found / positives, positives)) if positives else None
        ),
        "precision": _share(found, read),
        "f1": _share(2 * found, positives + read),
        "false_positive_rate": _share(read - found, negatives),
        "read": read,
        "share_read": _share(read, len(labels)),
    }


def tradeoffs(labels: Labels, scores: Scores, current: float) -> list[Block]:
    """What other limits would find and cost.

    They are those that reach each of RECALLS or, with no positive row, flag each of LOADS.
    """
    steps = metrics.curve(labels, scores)
    if labels.any():
        places = {steps.reaching(recall) for recall in RECALLS}
    else:
        places = {int(np.searchsorted(steps.read, load * len(labels))) for load in LOADS}
    places.discard(int((steps.limits > current).sum()))
    limits = [_plain_limit(steps.limits[place], steps.limits[place - 1]) for place in places]
    return [
        {"limit": limit, "current": limit == current, **confusion(labels, scores > limit)}
        for limit in sorted([*limits, current], reverse=True)
    ]


def density(labels: Labels, scores: Scores) -> Block:
    """Each class's share of rows in each bin. The outer bins take in the extreme 0.5%."""
    low, high = np.quantile(scores, [0.005, 0.995])
    bins = int(np.clip(np.sqrt(len(scores)), 10, MOST_BINS))
    # Errors grow with length, so they span several powers of ten.
    above_zero = scores[scores > 0]
    floor = np.quantile(above_zero, 0.01) if len(above_zero) else high
    logarithmic = bool(low >= 0 and high > 30 * floor > 0)
    if logarithmic:
        edges = np.geomspace(floor, high, bins + 1)
    else:
        margin = 0 if high - low > 1e-9 * abs(high) else max(abs(high), 1) / 2
        edges = np.linspace(low - margin, high + margin, bins + 1)

    def shares(values: Scores) -> list[float] | None:
        counts = np.histogram(np.clip(values, edges[0], edges[-1]), edges)[0]
        return list((counts / len(values)).round(5).tolist()) if len(values) else None

    return {
        "edges": edges.tolist(),
        "logarithmic": logarithmic,
        "positive": shares(scores[labels]),
        "negative": shares(scores[~labels]),
    }


def _plain_limit(below: float, above: float) -> float:
    """A number of few digits that `above` passes and `below` does not, so it can be typed in."""
    if below == -np.inf:
        below = above - max(abs(above) / 10, 0.01)
    candidates = (float(f"{(below + above) / 2:.{digits}g}") for digits in range(2, 18))
    return next((limit for limit in candidates if below <= limit < above), float(below))


def _points(steps: Curve) -> Block:
    recall, rate = steps.found / steps.found[-1], steps.false / steps.false[-1]
    # Even steps along the ROC curve keep its shape where it is steep as well as where it is flat.
    after = np.searchsorted(recall + rate, np.linspace(0, 2, CURVE_POINTS // 2))
    kept = np.unique([np.maximum(after - 1, 0), after])
    return {
        "recall": recall[kept].round(5).tolist(),
        "false_positive_rate": rate[kept].round(5).tolist(),
        "share_read": (steps.read[kept] / steps.read[-1]).round(5).tolist(),
    }


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
