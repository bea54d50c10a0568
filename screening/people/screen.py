"""From a table of people to their scores and the report."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from screening.evaluation import Progress, assess, run_splits
from screening.frame import FEWEST_OF_A_CLASS, UNKNOWN, require_examples
from screening.people.features import Features
from screening.people.model import fit
from screening.people.published import predict_published
from screening.people.reasons import explain
from screening.people.roster import Roster
from screening.results import SHOWN, Results
from screening.splits import Predictions, Split, stratified

FOLDS = 10
MOST_SPLITS = 50
SMALL_TABLE = 1000
"""Past this many rows, repeats cost more and add less, so there are fewer."""


def screen_people(
    roster: Roster, features: Features, splits: int | None, seed: int, progress: Progress
) -> Results:
    known, notes = roster.known, []
    if (known == 0).sum() < FEWEST_OF_A_CLASS <= (known == UNKNOWN).sum():
        known = np.maximum(known, 0)
        notes.append(
            "Too few people are marked as not of interest, so blank rows stood in for them."
        )
    require_examples(known, roster.frame.path, ("persons of interest", "other people"))
    if features.mail and (absent := int((~features.mail.found).sum())):
        notes.append(f"People not found in the mail: {absent:,} of {len(known):,}.")

    labelled = int((known != UNKNOWN).sum())
    if splits is None:
        splits = min(max(MOST_SPLITS * SMALL_TABLE // labelled, 1), MOST_SPLITS)
    jobs = list(stratified(known, FOLDS, splits, seed))
    outcomes = run_splits(partial(_predict, features, seed), jobs, progress)
    everyone = Split(known, np.flatnonzero(known == UNKNOWN))
    with threadpool_limits(1):
        final = fit(features, everyone, seed, repeats=5 if labelled <= SMALL_TABLE else 1)
    order = np.argsort(-final.scores, kind="stable")
    return Results(
        ids=roster.names,
        predictions=Predictions(final.scores, final.cutoff),
        reasons=explain(features, known, final),
        labels=[None if label == UNKNOWN else bool(label) for label in roster.known],
        listed=order[: max(SHOWN, int((final.scores > final.cutoff).sum()))].tolist(),
        report={
            "kind": "people",
            "counts": {
                "people": len(known),
                "of_interest": int((known == 1).sum()),
                "emails": features.mail and features.mail.sent.shape[0],
            },
            "dropped": roster.dropped,
            "ignored": roster.ignored,
            "features": list(features.given(known)),
            "linked": sorted(features.linked),
            "notes": notes,
            **assess(known, jobs, outcomes),
        },
    )


def _predict(features: Features, seed: int, split: Split) -> dict[str, Predictions]:
    predictions = {"model": fit(features, split, seed).predictions(split)}
    unlinked = features.unlinked()
    if features.linked and (unlinked.columns or unlinked.mail):
        predictions["without_linked_columns"] = fit(unlinked, split, seed).predictions(split)
    return predictions | predict_published(features.matrix(split.known), split, seed)
