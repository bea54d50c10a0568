"""What the history says about each request. No feature of a row depends on its own decision."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from reports.metrics import Scores
from screening.access.groups import Groups, cross, denial_rate, tally, tally_others
from screening.access.requests import Codes
from screening.frame import UNKNOWN, Known
from screening.splits import Split

WEIGHTS = {1: 1.0, 2: 0.6, 3: 0.4}
"""A group of more columns is rarer, so its coefficient is held closer to zero."""


def resource_column(groups: Groups, split: Split) -> int:
    """The column that the others say least about: the resource, where they describe who asks."""
    train = split.train
    columns = {key[0]: group[train] for key, group in groups.items() if len(key) == 1}

    def kinds_without(left_out: int) -> int:
        others = [column for place, column in columns.items() if place != left_out]
        return int(reduce(cross, others, np.zeros(len(train), np.int32)).max())

    return min(columns, key=kinds_without)


def logistic_odds(groups: Groups, resource: int, folds: Sequence[Split], seed: int) -> list[Scores]:
    """Four estimates of the log-odds of denial, each from a logistic regression on some groups.

    They use the single columns, all groups, the groups with the resource, and those without it.
    """
    views: list[tuple[Groups, float]] = [
        ({key: group for key, group in groups.items() if len(key) == 1}, 1.0),
        (groups, 0.5),
        ({key: group for key, group in groups.items() if resource in key}, 1.0),
        ({key: group for key, group in groups.items() if resource not in key}, 0.5),
    ]
    return [_logistic(view, strength, folds, seed) for view, strength in views if view]


def rates(groups: Groups, folds: Sequence[Split]) -> Iterator[Scores]:
    """Each group's denial rate in the other folds. Trees could decode a leave-one-out rate."""
    for group in groups.values():
        rate = np.zeros(len(group))
        for fold in folds:
            denied, decided = tally(group, fold.known)
            rate[fold.test] = denial_rate(denied[fold.test], decided[fold.test], fold.known)
        yield rate


def decision_counts(groups: Groups, known: Known) -> Iterator[Scores]:
    """Each group's other denials and other approvals: how many, and whether there are any."""
    for group in groups.values():
        denied, decided = tally_others(group, known)
        for count in (denied, decided - denied):
            yield np.log1p(count)
            yield count > 0


def frequencies(groups: Groups, resource: int, known: Known) -> Iterator[Scores]:
    """How usual a request is, whatever was decided. A new one counts as if it were on record."""
    past = known != UNKNOWN
    sizes = {
        key: np.log1p(tally_others(group, known)[1])
        for key, group in groups.items()
        if len(key) < 3
    }
    yield from sizes.values()
    for pair in (key for key in sizes if len(key) == 2):
        unseen = tally(groups[pair], known)[1] == 0
        distinct = np.unique(groups[pair][past], return_index=True)[1]
        for own, other in (pair, pair[::-1]):
            column = groups[own,]
            # How many different resources this manager's people ask for, and the like.
            yield np.log(_sum(column, column[past][distinct]) + unseen)
            if resource in pair:
                # How widely used those resources are, on average.
                size = sizes[other,]
                yield (_sum(column, column[past], size[past]) + size * ~past) / np.exp(sizes[own,])


def _sum(column: Codes, among: Codes, weights: Scores | None = None) -> Scores:
    """For each row, the count or total weight of its value in `among`."""
    return np.bincount(among, weights, minlength=column.max() + 1)[column]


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
