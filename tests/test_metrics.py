import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

from reports import formats, metrics, summary

SCORES = st.one_of(st.integers(0, 3).map(float), st.floats(-1e9, 1e9))


@st.composite
def samples(draw, scores=SCORES):
    rows = draw(st.lists(st.tuples(st.booleans(), scores), max_size=60))
    labels, values = zip((True, draw(scores)), (False, draw(scores)), *rows, strict=True)
    return np.array(labels), np.array(values)


@given(samples())
def test_ranking_figures_match_scikit_learn(sample):
    assert metrics.auc(*sample) == pytest.approx(reference.roc_auc_score(*sample))
    expected = reference.average_precision_score(*sample)
    assert metrics.average_precision(*sample) == pytest.approx(expected)
    steps = metrics.curve(*sample)
    rate, recall, _ = reference.roc_curve(*sample, drop_intermediate=False)
    assert steps.found / steps.found[-1] == pytest.approx(recall)
    assert steps.false / steps.false[-1] == pytest.approx(rate)


@given(samples(st.floats(0, 1)))
def test_log_loss_matches_scikit_learn(sample):
    assert metrics.log_loss(*sample) == pytest.approx(reference.log_loss(*sample))


@given(samples(), SCORES)
def test_each_row_of_the_tradeoffs_is_what_its_printed_limit_gives(sample, current):
    labels, scores = sample
    rows = summary.tradeoffs(labels, scores, current)
    assert [row["limit"] for row in rows if row["current"]] == [current]
    assert rows[-1]["recall"] == 1
    for row in rows:
        flagged = scores > float(formats.exact(row["limit"]))
        cells = [row[key] for key in ("true_negatives", "false_positives")]
        cells += [row[key] for key in ("false_negatives", "true_positives")]
        assert cells == reference.confusion_matrix(labels, flagged).ravel().tolist()
        assert row["f1"] == pytest.approx(reference.f1_score(labels, flagged))


@given(samples())
def test_the_interval_holds_the_auc_and_never_claims_certainty(sample):
    low, high = metrics.auc_interval(*sample)
    assert 0 <= low <= metrics.auc(*sample) <= high <= 1
    assert high - low > 0.05


@given(samples())
def test_each_class_sums_to_one_in_the_density(sample):
    density = summary.density(*sample)
    assert np.all(np.diff(density["edges"]) > 0)
    assert [sum(density["positive"]), sum(density["negative"])] == pytest.approx([1, 1], abs=1e-3)


@given(st.integers(1, 500), st.floats(0, 1))
def test_share_interval_is_wilsons(total, share):
    found = round(total * share)
    expected = stats.binomtest(found, total).proportion_ci(method="wilson")
    assert metrics.share_interval(found / total, total) == pytest.approx(tuple(expected), abs=1e-9)


@pytest.mark.parametrize(("positives", "shift"), [(5, 1.0), (40, 1.0), (40, 2.5)])
def test_the_interval_covers_the_true_auc(positives, shift):
    random, labels = np.random.default_rng(0), np.arange(200) < positives
    truth = stats.norm.cdf(shift / 2**0.5)
    intervals = [metrics.auc_interval(labels, random.normal(shift * labels)) for _ in range(500)]
    assert 0.94 <= np.mean([low <= truth <= high for low, high in intervals]) < 0.995


@pytest.mark.parametrize("positives", [5, 40])
def test_an_equal_model_is_seldom_called_better(positives):
    random, labels = np.random.default_rng(0), np.arange(200) < positives
    verdicts = [
        summary.comparison(labels, random.normal(labels), random.normal(labels))["verdict"]
        for _ in range(600)
    ]
    assert 0.005 < verdicts.count("better") / 600 < 0.04


def test_pairing_shows_a_gain_that_separate_intervals_hide():
    labels = np.arange(300) < 50
    length = np.random.default_rng(0).normal(labels)
    better = length + 0.1 * labels
    assert metrics.auc_interval(labels, better)[0] < metrics.auc(labels, length)
    assert summary.comparison(labels, better, length)["verdict"] == "better"
    assert summary.comparison(labels, length, better)["verdict"] == "worse"
    assert summary.comparison(labels, length, length)["verdict"] == "unclear"


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (0.0004, "<0.1%"), (0.086, "8.6%"), (0.996, "99.6%"), (0.9996, ">99.9%")],
)
def test_a_share_is_never_rounded_to_all_or_none(share, text):
    assert formats.percent(share) == text
