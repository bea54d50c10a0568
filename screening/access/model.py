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
from screening.splits import Predictions, Split, best_cutoff, stratified

INNER_FOLDS = 10
CUTOFF_ROWS = 5000
FEW_DENIALS = 100
"""With this many denials, the three models weigh as much as the regression on all groups."""
_BY_COLUMNS, _BY_ALL_GROUPS = 0, 1
"""Two of the estimates in `features.logistic_odds`."""


def predict(codes: Codes, seed: int, split: Split) -> dict[str, Predictions]:
    """The model's predictions on a split's test rows, and the one-hot baseline's."""
    groups = make_groups(codes, split.known)
    resource = features.resource_column(groups, split)
    # A training row's features come from the other folds, as a new request's come from the past.
    folds = [*stratified(split.known, INNER_FOLDS, INNER_FOLDS, seed), split]
    # A sample of the training rows is enough to set the cut-off.
    rows = np.append(split.test, split.train[:: len(split.train) // CUTOFF_ROWS + 1])

    def odds(model: Any, *parts: Scores) -> Scores:
        model.fit(np.hstack([part[split.train] for part in parts]), split.known[split.train])
        return np.asarray(model.decision_function(np.hstack([part[rows] for part in parts])))

    # Splits run side by side, and OpenMP threads crawl when they outnumber the free cores.
    with threadpool_limits(1):
        logistic_odds = _matrix(features.logistic_odds(groups, resource, folds, seed))
        frequencies = _matrix(features.frequencies(groups, resource, split.known))
        rates = _matrix(features.rates(groups, folds))
        decision_counts = _matrix(features.decision_counts(groups, split.known))
        rising = [1] * rates.shape[1] + [0] * frequencies.shape[1]
        linear = make_pipeline(
            StandardScaler(copy=False), LogisticRegression(C=0.007, max_iter=1000)
        )
        blend = (
            odds(_boosted(170, None, seed), logistic_odds, frequencies)
            + odds(_boosted(220, rising, seed), rates, frequencies)
            + odds(linear, logistic_odds, frequencies, decision_counts)
        ) / 3
    # These three need many denials to learn from, so a short history leans on the regression.
    denials = (split.known == 1).sum()
    by_groups = logistic_odds[rows, _BY_ALL_GROUPS]
    blend = (denials * blend + FEW_DENIALS * by_groups) / (denials + FEW_DENIALS)

    def predictions(values: Scores) -> Predictions:
        tested, trained = np.split(expit(values.astype(float)), [len(split.test)])
        return Predictions(tested, best_cutoff(trained))

    return {
        "model": predictions(blend),
        "one_hot_logistic": predictions(logistic_odds[rows, _BY_COLUMNS]),
    }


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
