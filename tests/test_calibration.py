import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.calibration import Distribution
from training.calibration import limit_for_recall
from training.splitting import deal, hold_out

rows = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 1)), min_size=1, max_size=80)


@pytest.mark.parametrize("count", [10, 25, 200])
def test_limits_hold_on_average_however_few_the_scores(count):
    # For uniform scores, the share of new ones above a limit is 1 less the limit.
    samples = np.random.default_rng(0).random((2000, count))
    flagged = np.mean([1 - Distribution.of(scores).limit(0.1) for scores in samples])
    recall = np.mean([1 - limit_for_recall(scores, 0.8) for scores in samples])
    assert flagged == pytest.approx(0.1, abs=0.006)
    assert 0.8 <= recall <= 0.92


@given(st.lists(st.integers(0, 5), min_size=1, max_size=50), st.floats(0.01, 1))
def test_tied_scores_never_cost_recall(scores, recall):
    scores = np.array(scores, float)
    assert (scores > limit_for_recall(scores, recall)).mean() >= recall


@given(rows, st.floats(0, 0.99), st.integers(0, 9))
def test_duplicates_stay_on_one_side(rows, share, seed):
    groups, labels = np.array(rows).T
    held, folds = hold_out(groups, labels, share, seed), deal(groups, labels, seed)
    for group in groups:
        assert len(set(held[groups == group])) == len(set(folds[groups == group])) == 1
    assert labels[~held].max() == labels.max()


def test_a_split_keeps_the_classes_in_proportion():
    labels = np.repeat([0, 1], [200, 40])
    held = hold_out(np.arange(240), labels, 0.3, 0)
    assert np.bincount(labels[held]).tolist() == [60, 12]
