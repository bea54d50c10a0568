"""Boosted trees on what the history says of each group that a request belongs to."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from reports.metrics import Scores
from screening.access.groups import Groups, cross, denial_rate, make_groups, tally, tally_others
from screening.access.requests import Codes
from screening.splits import Split, Verdicts, best_cutoff, stratified

INNER_FOLDS = 10
WEIGHTS = {1: 1.0, 2: 0.6, 3: 0.4}
"""A group of more columns is rarer, so its coefficient is held closer to zero."""


def judge(codes: Codes, seed: int, split: Split) -> dict[str, Verdicts]:
    """The model's verdicts on a split's test rows, and the one-hot baseline's."""
    # Splits run side by side, and OpenMP threads crawl when they outnumber the free cores.
    with threadpool_limits(1):
        return _judge(codes, seed, split)


def _judge(codes: Codes, seed: int, split: Split) -> dict[str, Verdicts]:
    groups = make_groups(codes, split.known)
    # A training row's features come from the other folds, as a new request's come from the past.
    folds = [*stratified(split.known, INNER_FOLDS, INNER_FOLDS, seed), split]
    singles = {key: group for key, group in groups.items() if len(key) == 1}
    wanted = _thing_wanted(singles, split)
    views = [
        (singles, 1.0),
        (groups, 0.5),
        ({key: group for key, group in groups.items() if wanted in key}, 1.0),
        ({key: group for key, group in groups.items() if wanted not in key}, 0.5),
    ]
    linear = [_logistic(view, strength, folds, seed) for view, strength in views if view]
    sizes = _sizes(groups, split)
    rates = [_rates(group, folds) for group in groups.values()]
    odds = (
        0.45 * _boosted([*linear, *sizes], split, seed)
        + 0.40 * _boosted([*rates, *sizes[: len(groups)]], split, seed)
        + 0.15 * linear[1]
    )
    return {
        name: Verdicts(expit(values[split.test]), best_cutoff(expit(values[split.train])))
        for name, values in (("model", odds), ("one_hot_logistic", linear[0]))
    }


def _thing_wanted(singles: Groups, split: Split) -> int:
    """The column that the others say least about: the resource, where they describe who asks."""
    train = split.train

    def kinds_without(left_out: tuple[int, ...]) -> int:
        others = [group[train] for key, group in singles.items() if key != left_out]
        return int(reduce(cross, others, np.zeros(len(train), np.int32)).max())

    return min(singles, key=kinds_without)[0]


def _logistic(groups: Groups, strength: float, folds: Sequence[Split], seed: int) -> Scores:
    """Each row's log-odds of denial from one-hot groups, fitted without its own fold."""
    widths = [int(group.max()) + 1 for group in groups.values()]
    places = np.column_stack(list(groups.values())) + np.cumsum([0, *widths[:-1]], dtype=np.int32)
    weights = np.tile([WEIGHTS[len(key)] for key in groups], len(places))
    starts = np.arange(0, places.size + 1, len(groups), dtype=np.int32)
    matrix = sparse.csr_array((weights, places.ravel(), starts))
    model = LogisticRegression(
        C=strength, solver="liblinear", dual=True, tol=0.1, max_iter=1000, random_state=seed
    )
    odds = np.zeros(len(places))
    for fold in folds:
        model.fit(matrix[fold.train], fold.known[fold.train])
        odds[fold.test] = model.decision_function(matrix[fold.test])
    return odds


def _rates(group: Codes, folds: Sequence[Split]) -> Scores:
    rates = np.zeros(len(group), np.float32)
    for fold in folds:
        denied, decided = tally(group, fold.known)
        rates[fold.test] = denial_rate(denied[fold.test], decided[fold.test], fold.known)
    return rates


def _sizes(groups: Groups, split: Split) -> list[Scores]:
    """How common each of a request's groups is, then how common a pair is within each half."""
    sizes = {key: tally_others(group, split.known)[1] + 1 for key, group in groups.items()}
    shares = [sizes[key] / sizes[column,] for key in groups if len(key) == 2 for column in key]
    return [each.astype(np.float32) for each in (*sizes.values(), *shares)]


def _boosted(features: Sequence[Scores], split: Split, seed: int) -> Scores:
    matrix = np.column_stack(features)
    model = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_iter=170,
        max_features=0.15,
        max_bins=63,
        l2_regularization=20,
        early_stopping=False,
        random_state=seed,
    )
    model.fit(matrix[split.train], split.known[split.train])
    return np.asarray(model.decision_function(matrix))
