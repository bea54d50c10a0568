"""Runs the rules of deploy/alerts.yml on a day of metrics, with promtool."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import accumulate

from tests.support.servers import ROOT

_STEPS_A_DAY = 288


@dataclass(frozen=True)
class Day:
    tenths: tuple[float, ...]
    """The emails in each tenth of the percentiles."""
    unknown: float
    expected: float


def fires(day: Day) -> bool:
    """Whether the alert is firing after two such days."""
    totals = {
        f'mailsift_percentile_bucket{{job="m",le="{10 * tenth}.0"}}': count
        for tenth, count in enumerate(accumulate(day.tenths), 1)
    }
    totals['mailsift_percentile_count{job="m"}'] = sum(day.tenths)
    totals['mailsift_words_total{job="m"}'] = 1e6
    totals['mailsift_unknown_words_total{job="m"}'] = 1e6 * day.unknown
    series = {name: f"0+{total / _STEPS_A_DAY:f}" for name, total in totals.items()}
    series['mailsift_expected_unknown_words_ratio{job="m"}'] = f"{day.expected:f}+0"
    firing = 'count(ALERTS{alertname="MailsiftNeedsRetraining",alertstate="firing"})'
    case = {
        "interval": "5m",
        "input_series": [
            {"series": name, "values": f"{values}x{2 * _STEPS_A_DAY}"}
            for name, values in series.items()
        ],
        "promql_expr_test": [{"expr": firing, "eval_time": "2d", "exp_samples": []}],
    }
    test = {
        "rule_files": [str(ROOT / "deploy" / "alerts.yml")],
        "evaluation_interval": "5m",
        "tests": [case],
    }
    with tempfile.NamedTemporaryFile("w", suffix=".yml") as file:
        json.dump(test, file)
        file.flush()
        done = subprocess.run(
            ["promtool", "test", "rules", file.name], capture_output=True, text=True
        )
    if done.returncode and "got: {} 1" not in done.stdout + done.stderr:
        raise RuntimeError(done.stdout + done.stderr)
    return bool(done.returncode)
