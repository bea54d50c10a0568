"""Requests grouped by the values of one, two or three columns."""

from itertools import combinations

import numpy as np

from reports import metrics
from reports.metrics import Scores
from screening.access.requests import Codes
from screening.frame import UNKNOWN, Known

Key = tuple[int, ...]
"""The columns that a grouping is made from."""
Groups = dict[Key, Codes]

COMBINED = {2: 12, 3: 8}
"""How many of the most telling columns go into pairs, and into triples."""
PRIOR_WEIGHT = 3


def make_groups(codes: Codes, known: Known, largest: int = 3) -> Groups:
    """Each row's group number under each grouping. A column that repeats another is skipped."""
    seen = known != UNKNOWN
    # Values are numbered as they first appear, so a renamed copy of a column has its numbers.
    firsts = {column[seen].tobytes(): place for place, column in reversed(list(enumerate(codes)))}
    groups: Groups = {(place,): codes[place] for place in sorted(firsts.values())}

    def loss(key: Key) -> float:
        rate = denial_rate(*tally_others(groups[key], known), known)
        return metrics.log_loss(known[seen] == 1, rate[seen])

    ranked = [place for (place,) in sorted(groups, key=loss)]
    for size in range(2, largest + 1):
        for key in combinations(sorted(ranked[: COMBINED[size]]), size):
            groups[key] = cross(groups[key[:-1]], codes[key[-1]])
    return groups


def cross(first: Codes, second: Codes) -> Codes:
    joined = first.astype(np.int64) << 32 | second
    return np.unique(joined, return_inverse=True)[1].astype(np.int32)


def tally(group: Codes, known: Known) -> tuple[Scores, Scores]:
    """For each row, the denied requests and all the decided requests in its group."""
    return np.bincount(group, known == 1)[group], np.bincount(group, known != UNKNOWN)[group]


def tally_others(group: Codes, known: Known) -> tuple[Scores, Scores]:
    """`tally` without the row's own decision."""
    denied, decided = tally(group, known)
    return denied - (known == 1), decided - (known != UNKNOWN)


def denial_rate(denied: Scores, decided: Scores, known: Known) -> Scores:
    """The share denied, drawn towards the whole history's share where there are few requests."""
    usual = (known == 1).sum() / (known != UNKNOWN).sum()
    return np.asarray((denied + PRIOR_WEIGHT * usual) / (decided + PRIOR_WEIGHT))
