"""Two boosted models and a linear one, each with its own view of the history, averaged."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from reports.metrics import Scores
from screening.access import features
from screening.access.groups import make_groups
from screening.access.requests import Codes
from screening.splits import Split, Verdicts, best_cutoff, stratified

INNER_FOLDS = 10
CUTOFF_ROWS = 5000
FEW_DENIALS = 100


def judge(codes: Codes, seed: int, split: Split) -> dict[str, Verdicts]:
    """The model's verdicts on a split's test rows, and the one-hot baseline's."""
    groups = make_groups(codes, split.known)
    wanted = features.thing_wanted(groups, split)
    # A training row's features come from the other folds, as a new request's come from the past.
    folds = [*stratified(split.known, INNER_FOLDS, INNER_FOLDS, seed), split]
    # A sample of the training rows is enough to set the cut-off.
    rows = np.append(split.test, split.train[:: len(split.train) // CUTOFF_ROWS + 1])

    def odds(model: Any, *parts: Scores) -> Scores:
        model.fit(np.hstack([part[split.train] for part in parts]), split.known[split.train])
        return np.asarray(model.decision_function(np.hstack([part[rows] for part in parts])))

    # Splits run side by side, and OpenMP threads crawl when they outnumber the free cores.
    with threadpool_limits(1):
        opinions = _matrix(features.opinions(groups, wanted, folds, seed))
        habits = _matrix(features.habits(groups, wanted, split.known))
        rates = _matrix(features.rates(groups, folds))
        records = _matrix(features.records(groups, split.known))
        rising = [1] * rates.shape[1] + [0] * habits.shape[1]
        linear = make_pipeline(
            StandardScaler(copy=False), LogisticRegression(C=0.007, max_iter=1000)
        )
        blend = (
            odds(_boosted(170, None, seed), opinions, habits)
            + odds(_boosted(220, rising, seed), rates, habits)
            + odds(linear, opinions, habits, records)
        ) / 3
    # These three have much to learn, so a short history leans on the one-hot groups instead.
    denials = (split.known == 1).sum()
    blend = (denials * blend + FEW_DENIALS * opinions[rows, 1]) / (denials + FEW_DENIALS)

    def verdicts(values: Scores) -> Verdicts:
        tested, trained = np.split(expit(values.astype(float)), [len(split.test)])
        return Verdicts(tested, best_cutoff(trained))

    return {"model": verdicts(blend), "one_hot_logistic": verdicts(opinions[rows, 0])}


def _matrix(columns: Iterable[Scores]) -> Scores:
    return np.column_stack([column.astype(np.float32) for column in columns])


def _boosted(trees: int, rising: list[int] | None, seed: int) -> HistGradientBoostingClassifier:
    """The score may only rise with the features marked in `rising`."""
    return HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_iter=trees,
        max_features=0.125,
        max_bins=63,
        l2_regularization=20,
        monotonic_cst=rising,
        early_stopping=False,
        random_state=seed,
    )
