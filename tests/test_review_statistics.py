import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from review.reporting import recall_wording
from review.validation import statistics


@pytest.mark.parametrize(
    ("found", "undecided", "size", "responsive", "estimate", "most", "bound"),
    [
        (8_000, 90_000, 1_500, 15, 0.899, 1_378, 0.853),
        (8_000, 90_000, 2_395, 0, 1.000, 111, 0.986),
        (200, 99_000, 1_500, 0, 1.000, 196, 0.505),
    ],
)
def test_known_values(found, undecided, size, responsive, estimate, most, bound):
    recall = statistics.recall(found, undecided, size, responsive)
    assert round(recall.estimate, 3) == estimate
    assert recall.most_missed == most
    assert round(recall.lower_bound, 3) == bound


def test_after_the_sample_its_finds_count_but_undecidable_emails_do_not():
    assert round(statistics.recall(8_000, 90_000, 1_500, 15).lower_bound_after, 3) == 0.855
    doubtful = statistics.recall(8_000, 90_000, 1_500, 5, undecidable=10)
    assert doubtful.most_missed == 1_378
    assert doubtful.lower_bound_after == 8_005 / 9_378


@given(st.integers(1, 50_000), st.floats(0, 1), st.floats(0, 1))
def test_the_bound_is_the_one_that_scipy_gives(population, sampled, hit):
    size = max(1, round(sampled * population))
    seen = round(hit * size)
    most = statistics.most_held(population, size, seen)
    assert hypergeom.cdf(seen, population, most, size) > 0.05 - 1e-9
    assert most == population or hypergeom.cdf(seen, population, most + 1, size) < 0.05 + 1e-9


def test_a_census_is_exact():
    assert statistics.recall(30, 70, 70, 10).lower_bound == 0.75
    assert statistics.recall(30, 0, 0, 0).lower_bound == 1


def simulated_coverage(reviews):
    """Reviews with rankings of every quality, each stopped at will and then validated."""
    chance, held = np.random.default_rng(0), 0
    for _ in range(reviews):
        responsive = chance.random(chance.integers(2_000, 20_000)) < chance.uniform(0.02, 0.2)
        scores = responsive * chance.uniform(0.5, 3) + chance.normal(size=len(responsive))
        read, left = np.split(
            responsive[np.argsort(-scores)], [int(chance.uniform(0.05, 0.5) * len(responsive))]
        )
        found = int(read.sum())
        size = statistics.sample_size(found, len(left), 0.8, 0.9)
        seen = int(chance.choice(left, size, replace=False).sum())
        bound = statistics.recall(found, len(left), size, seen).lower_bound
        held += bound <= found / responsive.sum()
    return held / reviews


def test_the_bound_holds_in_95_of_100_simulated_reviews():
    assert 0.95 <= simulated_coverage(1_000) < 0.995


@given(
    st.integers(1, 60), st.integers(1, 400), st.sampled_from([(0.75, 0.9), (0.8, 0.85), (0.8, 1)])
)
def test_the_planned_sample_is_the_smallest_with_an_80_percent_chance(found, undecided, shares):
    size = statistics.sample_size(found, undecided, *shares)
    assert statistics.chance(found, undecided, size, *shares) >= 0.8
    for smaller in range(statistics.SMALLEST_SAMPLE, size):
        assert statistics.chance(found, undecided, smaller, *shares) < 0.8


def test_the_stated_chance_is_that_of_the_bound_reaching_the_target():
    size = statistics.sample_size(900, 50_000, 0.8, 0.9)
    passing = [k for k in range(40) if statistics.recall(900, 50_000, size, k).lower_bound >= 0.8]
    expected = hypergeom.pmf(passing, 50_000, 100, size).sum()
    assert statistics.chance(900, 50_000, size, 0.8, 0.9) == pytest.approx(expected)
    assert statistics.allowed(900, 50_000, size, 0.8) == max(passing)


@given(st.lists(st.booleans(), max_size=25), st.integers(0, 15), st.integers(20, 300))
def test_the_guidance_is_the_least_p_over_every_stretch(start, dry, unread):
    read = [True, *start, *[False] * dry]
    found, least = sum(read), 1.0
    for n in range(1, len(read) + 1):
        k = sum(read[-n:])
        held = math.floor(found / 0.75 + 1 - (found - k) + 1e-9)
        least = min(least, hypergeom.cdf(k, unread + n, held, n))
    assert statistics.stopping_p(read, found, unread, 0.75) == pytest.approx(least)


@pytest.mark.parametrize(
    ("start", "dry", "emails", "target", "p"),
    [
        ("110100" * 8, 150, 1_000, 0.8, 0.29550241563097124),
        ("110100" * 8, 400, 1_000, 0.8, 0.02136630100292292),
        ("10" * 100, 600, 2_000, 0.95, 0.0871342714755604),
        ("1110" * 30, 0, 500, 0.75, 0.9186351706036746),
        ("1000" * 400, 900, 20_000, 0.8, 0.006122364177505179),
        ("1" * 7, 60, 120, 0.8, 0.2177623261694058),
    ],
    ids=range(6),
)
def test_the_guidance_is_that_of_buscarpy(start, dry, emails, target, p):
    """The values are from `calculate_h0` in buscarpy 0.0.2."""
    read = [mark == "1" for mark in start] + [False] * dry
    assert statistics.stopping_p(read, sum(read), emails - len(read), target) == pytest.approx(p)


def test_a_bound_is_shown_rounded_down():
    shown = map(recall_wording.down, (0.79999, 0.8, 0.57, 0.99999, 1))
    assert list(shown) == ["79.9%", "80%", "57%", "99.9%", "100%"]
