"""From a history of decisions to scored requests and their report."""

import math
from functools import partial

import numpy as np

from reports import metrics
from reports.summary import Block
from screening.access.groups import denial_rate, tally_others
from screening.access.model import predict
from screening.access.reasons import explain, headings
from screening.access.requests import Codes, Requests
from screening.evaluation import Progress, assess, run_splits
from screening.frame import UNKNOWN, Known
from screening.results import SHOWN, Results
from screening.splits import Predictions, Rows, Split, stratified

FOLDS = 5
_GIVEAWAY_AUC = 0.99
_DECISIONS = {True: "denied", False: "approved", None: ""}
ENOUGH_TO_TEST = 5000
"""By default, splits are added until this many rows have been held out."""


def screen_access(requests: Requests, splits: int | None, seed: int, progress: Progress) -> Results:
    """Score the new requests or, with none, each row of the history without its own decision."""
    known = requests.known
    new = requests.history < len(known)
    rows = np.arange(requests.history if new else 0, len(known))
    decided = int((known != UNKNOWN).sum())
    if splits is None:
        splits = min(math.ceil(ENOUGH_TO_TEST * FOLDS / decided), FOLDS) if new else FOLDS

    jobs = list(stratified(known, FOLDS, splits if new else max(splits, FOLDS), seed))
    scoring = [] if new else list(range(FOLDS))
    if len(pending := rows[known[rows] == UNKNOWN]):
        scoring.append(len(jobs))
        jobs.append(Split(known, pending))
    outcomes = run_splits(partial(predict, requests.codes, seed), jobs, progress)

    scores = np.zeros(len(known))
    for job in scoring:
        scores[jobs[job].test] = outcomes[job]["model"].scores
    cutoff = float(np.median([outcomes[job]["model"].cutoff for job in scoring]))
    report: Block = {
        "kind": "access",
        "counts": {"decided": decided, "denied": int((known == 1).sum())},
        "sparsity": _sparsity(requests, rows),
        "ignored": requests.ignored,
        **assess(known, jobs[:splits], outcomes[:splits]),
    }
    labels = [None if label == UNKNOWN else bool(label) for label in known[rows]]
    order = np.argsort(-scores[rows], kind="stable").tolist()
    # A denial that scores high needs nothing more of anyone.
    approved, undecided = ([n for n in order if labels[n] is kind] for kind in (False, None))
    report |= {"headings": headings(requests.columns), "has_ids": requests.has_ids}
    return Results(
        ids=[requests.ids[row] for row in rows],
        predictions=Predictions(scores[rows], cutoff),
        reasons=explain(requests, rows, scores[rows] > cutoff),
        labels=labels,
        listed=approved[:SHOWN] + undecided[:SHOWN],
        more={"decision": [_DECISIONS[label] for label in labels], "row": requests.rows},
        details=requests.cells,
        report=report | {"notes": _notes(requests, report)},
    )


def _sparsity(requests: Requests, rows: Rows) -> list[Block]:
    blocks = []
    for name, column in zip(requests.columns, requests.codes, strict=True):
        sizes = np.unique(column[requests.known != UNKNOWN], return_counts=True)[1]
        blocks.append(
            {
                "column": name,
                "values": len(sizes),
                "median_requests": float(np.median(sizes)),
                "share_seen_once": float((sizes == 1).mean()),
                "share_unseen": float((tally_others(column, requests.known)[1][rows] == 0).mean()),
            }
        )
    return blocks


def _notes(requests: Requests, report: Block) -> list[str]:
    notes = [
        f"Most scored requests have a value of {each['column']} that the history lacks, though "
        "its values repeat there. Check that both tables spell them alike."
        for each in report["sparsity"]
        if each["share_unseen"] > 0.5 and each["median_requests"] > 2
    ]
    notes += [
        f"Column {name} alone gives away nearly every decision. If it is filled in afterwards, "
        "these figures are too kind: leave it out with --ignore."
        for name, column in zip(requests.columns, requests.codes, strict=True)
        if _gives_away(column, requests.known)
    ]
    if requests.history < len(requests.known) and (
        blank := requests.history - report["counts"]["decided"]
    ):
        notes.append(f"Rows of the history left out for want of a decision: {blank:,}.")
    return notes


def _gives_away(column: Codes, known: Known) -> bool:
    decided = known != UNKNOWN
    rates = denial_rate(*tally_others(column, known), known)
    return (metrics.auc(known[decided] == 1, rates[decided]) or 0) > _GIVEAWAY_AUC
