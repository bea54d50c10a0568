"""Whether the alert in deploy/alerts.yml fires on held-out mail, and on other custodians' mail.

Each set of mail is posted to a real service, and promtool runs the rules on a day of what /metrics
then shows. It needs promtool on PATH.
"""

import argparse
import json
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from benchmarks import corpus, load
from benchmarks.servers import ROOT, Server, serving
from benchmarks.tasks import TASKS, load_task, split
from models.bundle import save_model
from sources.reader import looks_like_mime
from sources.record import Email

EMAILS = 400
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


def day_of(server: Server, mail: list[Email]) -> Day:
    def samples() -> dict[tuple[str, ...], float]:
        families = text_string_to_metric_families(server.client.get("/metrics").text)
        return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}

    before = samples()
    posted = load.posted([email for email in mail if not looks_like_mime(email.text)])
    server.client.post("/v1/score", json={"emails": posted}).raise_for_status()
    gained = {key: value - before.get(key, 0) for key, value in samples().items()}
    below = [gained["mailsift_percentile_bucket", f"{edge}.0"] for edge in range(10, 101, 10)]
    return Day(
        tuple(high - low for low, high in pairwise([0, *below])),
        gained["mailsift_unknown_words_total",] / gained["mailsift_words_total",],
        before["mailsift_expected_unknown_words_ratio",],
    )


def main() -> None:
    from benchmarks.rates import fit

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=list(TASKS), default=list(TASKS))
    mailboxes: dict[str, list[Email]] = defaultdict(list)
    tasks = parser.parse_args().tasks
    for email in corpus.real():
        mailboxes[email.custodian].append(email)
    others = [mail[:EMAILS] for mail in mailboxes.values() if len(mail) >= EMAILS]
    print(
        "| Model | Held-out mail | Unknown words there; expected | Other custodians that fire it |"
    )
    print("|---|---|--:|--:|")
    for task in tasks:
        known, held_out = split(load_task(task), 0)
        with tempfile.TemporaryDirectory() as folder:
            save_model(fit(known, 0), Path(folder))
            with serving("--model", folder) as server:
                usual, *drifted = (day_of(server, mail) for mail in (held_out, *others))
        print(
            f"| {task} | {'FIRES' if fires(usual) else 'Quiet'} "
            f"| {usual.unknown:.1%}; {usual.expected:.1%} "
            f"| {sum(map(fires, drifted))} of {len(drifted)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
