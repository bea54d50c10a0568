"""A model's report, as the dictionary that report.json holds. It has no word of any email."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Literal

import numpy as np

from models.card import ModelCard
from models.model import Limits, Model
from models.tokens import length
from models.vocabulary import BATCH
from reports import summary
from reports.metrics import Labels, Scores
from reports.summary import Block
from sources.errors import InputError
from sources.record import Email

Basis = Literal["holdout", "evaluation", "none"]

VERSION = 1


@dataclass(frozen=True)
class Scored:
    """Labelled emails as a model saw them, and the limits that it applied."""

    responsive: Labels
    length: Scores
    error: Scores
    outlier: Labels
    score: Scores
    flagged: Labels
    threshold: float
    cutoff: float


def build_report(
    card: ModelCard, scored: Scored | None, basis: Basis, saved: tuple[float, float] | None = None
) -> Block:
    """`saved` is the threshold and cut-off of the saved model, which `scored` need not share."""
    report: Block = {
        "version": VERSION,
        "basis": "none",
        "model": {**asdict(card), "loss": list(card.loss), "notes": list(card.notes)},
        "saved": saved and {"threshold": float(saved[0]), "cutoff": float(saved[1])},
        "measured": None,
        "counts": None,
        "flagged": None,
        "autoencoder": {"auc": None},
        "baselines": {"length": {"auc": None}},
    }
    has_ranker = card.method != "autoencoder"
    if has_ranker:
        report["ranker"] = {"auc": None}
    if scored is None or not len(scored.responsive):
        return report

    labels = np.asarray(scored.responsive, bool)
    size, error, score = (
        np.asarray(each, float) for each in (scored.length, scored.error, scored.score)
    )

    def part(scores: Scores, limit: float) -> Block:
        return {
            **summary.ranking(labels, scores),
            "versus_length": summary.comparison(labels, scores, size),
            "density": summary.density(labels, scores),
            "tradeoffs": summary.tradeoffs(labels, scores, limit),
        }

    responsive = int(labels.sum())
    report |= {
        "basis": basis,
        "measured": {"threshold": float(scored.threshold), "cutoff": float(scored.cutoff)},
        "counts": {
            "emails": len(labels),
            "responsive": responsive,
            "non_responsive": len(labels) - responsive,
        },
        "flagged": summary.confusion(labels, np.asarray(scored.flagged, bool)),
        "autoencoder": {
            **part(error, float(scored.threshold)),
            "outliers": summary.confusion(labels, np.asarray(scored.outlier, bool)),
        },
        "baselines": {"length": summary.ranking(labels, size)},
    }
    if has_ranker:
        report["ranker"] = {
            **part(score, float(scored.cutoff)),
            "versus_autoencoder": summary.comparison(labels, score, error),
        }
    return report


def evaluate(model: Model, emails: Iterable[Email], limits: Limits) -> Block:
    """Report on labelled mail, keeping six numbers an email. Unlabelled mail is only counted."""
    counts = {"unlabelled": 0, "not_read_whole": 0}

    def labelled() -> Iterator[Email]:
        for email in emails:
            if email.responsive is None:
                counts["unlabelled"] += 1
            else:
                counts["not_read_whole"] += email.status != "ok"
                yield email

    stream, blocks = labelled(), []
    while batch := list(islice(stream, BATCH)):
        rows = [
            (
                e.responsive,
                length(e),
                r["reconstruction_error"],
                r["outlier"],
                r["score"],
                r["flagged"],
            )
            for e, r in zip(batch, model.score(batch, limits), strict=True)
        ]
        blocks.append(np.array(rows, float))
    if not blocks:
        raise InputError("No email has a label. An evaluation needs a `responsive` value to check.")
    responsive, size, error, outlier, score, flagged = np.concatenate(blocks).T
    scored = Scored(
        responsive > 0,
        size,
        error,
        outlier > 0,
        score,
        flagged > 0,
        limits.threshold,
        limits.cutoff,
    )
    report = build_report(model.card, scored, "evaluation", (model.threshold, model.cutoff))
    report["model"]["id"] = model.id
    report["counts"] |= counts
    return report
