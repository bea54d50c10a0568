"""Finds the rows of a table that are sums of other rows. Their names play no part."""

import numpy as np

from reports.metrics import Scores


def find_totals(table: Scores, dropped_sums: Scores) -> list[int]:
    """A grand total may or may not include `dropped_sums`, the rows that --drop names."""
    table = np.nan_to_num(table)
    subtotals = _subtotals(table)
    table[subtotals] = 0
    others = table.sum(axis=0) - table
    equal = np.isclose(table, others, 0.01) | np.isclose(table, others + dropped_sums, 0.01)
    totals = _mostly(equal & ((table != 0).sum(axis=0) > 2), table)
    return sorted([*subtotals, *np.flatnonzero(totals).tolist()])


def _subtotals(table: Scores) -> list[int]:
    """Rows that each close a group with its sums.

    One such row could be chance, so there must be groups to the end, or to a grand total there.
    """
    found: list[int] = []
    start, sums = 0, np.zeros(table.shape[1])
    for row, figures in enumerate(table):
        if row > start and _mostly(np.abs(figures - sums) <= 1e-4 * np.abs(sums), figures):
            found.append(row)
            start, sums = row + 1, np.zeros_like(sums)
        else:
            sums += figures
    # People with the same figures, two by two, look like groups of one.
    large_groups = (np.diff([-1, *found]) > 2).sum()
    return found if large_groups > 1 and len(table) - start <= 1 else []


def _mostly(equal: Scores, figures: Scores) -> Scores:
    """Equal in most of the columns that a row fills. Real tables have slips, and averages."""
    filled = figures != 0
    count = (equal & filled).sum(axis=-1)
    return np.asarray((2 * count >= filled.sum(axis=-1)) & (count >= min(2, figures.shape[-1])))
