"""Whether the alert in deploy/alerts.yml fires on held-out mail, and on other custodians' mail.

Each set of mail is posted to a real service, and promtool runs the rules on a day of what /metrics
then shows. It needs promtool on PATH.
"""

import argparse
import tempfile
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from benchmarks import load
from models.bundle import save_model
from sources.reader import looks_like_mime
from sources.record import Email
from tests.support import corpus
from tests.support.alerts import Day, fires
from tests.support.servers import Server, serving
from tests.support.tasks import TASKS, load_task, split

EMAILS = 400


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
