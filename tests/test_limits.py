"""Percentiles, false-positive rates and pinned models, and the metrics that rest on them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies
from prometheus_client.parser import text_string_to_metric_families

from models.calibration import Distribution
from tests.test_service import BIDS, LUNCH, eml

ROOT = Path(__file__).parents[1]
EMAILS = [{"text": BIDS}, {"text": LUNCH}]


def scored(ask, **options):
    return ask("POST", "/v1/score", json={"emails": EMAILS, **options})


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.2])
def test_a_rate_holds_on_average_for_further_values(rate):
    chance = np.random.default_rng(0)
    limits = [Distribution.of(chance.random(150)).limit(rate) for _ in range(2000)]
    assert 1 - np.mean(limits) == pytest.approx(rate, rel=0.05)


@given(strategies.floats(0.02, 0.98), strategies.floats(-4, 4))
def test_a_percentile_and_a_rate_agree(rate, value):
    seen = Distribution.of(np.random.default_rng(0).normal(size=100))
    percentile = seen.percentiles(np.array([value]))[0]
    assert percentile == pytest.approx(100 * (seen.values < value).mean(), abs=1)
    if abs(value - seen.limit(rate)) > 1e-9:
        assert (value > seen.limit(rate)) == (percentile > 100 * (1 - rate))


def test_a_rate_sets_both_limits_wherever_it_is_asked(service, mailsift, bundle, sample):
    ask = service()
    strict, loose = (scored(ask, false_positive_rate=rate).json() for rate in (0.05, 0.5))
    assert strict["cutoff"] > loose["cutoff"] and strict["threshold"] > loose["threshold"]
    assert strict["false_positive_rate"] == 0.05
    assert [result["percentile"] > 95 for result in strict["results"]] == [True, False]
    assert 0.005 < scored(ask, false_positive_rate=1e-6).json()["false_positive_rate"] < 0.02

    served = service(false_positive_rate=0.05)
    assert scored(served).json() == strict
    assert served("GET", "/v1/model").json()["false_positive_rate"] == 0.05
    assert ask("GET", "/v1/model").json()["false_positive_rate"] == 0.1
    assert scored(served, false_positive_rate=0.5).json() == loose
    own = scored(served, cutoff=7).json()
    assert (own["threshold"], own["cutoff"]) == (strict["threshold"], 7)

    options = "--model", bundle, "--format", "jsonl", "--false-positive-rate", 0.05
    results = list(map(json.loads, mailsift("score", sample, *options).stdout.splitlines()))
    assert len(results) > 100
    for result in results:
        assert (
            result["flagged"] == (result["score"] > strict["cutoff"]) == (result["percentile"] > 95)
        )
        assert result["outlier"] == (result["reconstruction_error"] > strict["threshold"])


def test_a_rate_that_cannot_be_meant_is_refused(service):
    ask = service()
    wrong = [{"false_positive_rate": rate} for rate in (0, 1, 5, -0.1, "5%", True)]
    for options in [*wrong, {"false_positive_rate": 0.1, "cutoff": 1}]:
        reply = scored(ask, **options)
        assert (reply.status_code, reply.json()["code"]) == (422, "invalid_request")


def test_a_bundle_of_format_1_has_no_percentile_and_refuses_a_rate(service):
    ask = service(model=ROOT / "tests" / "saved" / "bundle-1")
    assert [result["percentile"] for result in scored(ask).json()["results"]] == [None, None]
    refused = scored(ask, false_positive_rate=0.05)
    assert (refused.status_code, refused.json()["code"]) == (422, "no_calibration")
    assert "Retrain" in refused.json()["detail"]
    assert 'type="range"' not in ask("GET", "/").text
    assert ask("GET", "/report").status_code == ask("GET", "/metrics").status_code == 200


def test_a_request_can_pin_its_model(service):
    ask = service()
    model = ask("GET", "/v1/model").json()["model"]
    assert scored(ask, model=model).status_code == 200
    for reply in (
        scored(ask, model="0" * 16),
        ask("POST", "/v1/evaluate", json={"emails": [], "model": ""}),
        ask("POST", "/v1/score/files?model=old", files={"files": ("a.eml", eml(BIDS))}),
    ):
        assert (reply.status_code, reply.json()["code"]) == (409, "model_mismatch")
        assert model in reply.json()["detail"]


def test_metrics_name_the_model_and_show_what_it_met(service):
    ask = service()

    def samples():
        families = text_string_to_metric_families(ask("GET", "/metrics").text)
        return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}

    before = samples()
    reply = scored(ask, emails=[{"text": "energy bids"}, {"text": "zzyzx lunch"}]).json()
    ask("POST", "/v1/score/files", files={"files": ("empty.eml", b"")})
    after = samples()
    gained = {key: value - before.get(key, 0) for key, value in after.items()}
    assert after["mailsift_model_info", "supervised", reply["model"]] == 1
    assert gained["mailsift_emails_by_status_total", "ok"] == 2
    assert gained["mailsift_emails_by_status_total", "unreadable"] == 1
    assert gained["mailsift_percentile_count",] == 2
    assert gained["mailsift_percentile_bucket", "90.0"] == 1
    assert (gained["mailsift_words_total",], gained["mailsift_unknown_words_total",]) == (4, 1)
    assert 0 < after["mailsift_expected_unknown_words_ratio",] < 0.5


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on PATH")
def test_the_alert_fires_on_drift_alone():
    from tests.support.alerts import Day, fires

    flat = [100] * 10
    days = {
        Day(tuple(flat), 0.11, 0.1): False,
        Day((*flat[:8], 200, 700), 0.1, 0.1): False,
        Day((300, 200, *flat[2:]), 0.1, 0.1): True,
        Day((30, 20, *[10] * 8), 0.3, 0.1): False,
        Day((*[0] * 9, 1000), 0.1, 0.1): True,
        Day(tuple(flat), 0.16, 0.1): True,
    }
    assert [fires(day) for day in days] == list(days.values())
