"""Wasted reading in a simulated review, beside ASReview 3 and HiCAL with the same starts.

uv run python -m benchmarks.reading
"""

import argparse
import json
import math
import os
import random
import subprocess
import tempfile
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean

from review.ranking.simulation import simulate
from sources.parallel.workers import in_order
from sources.record import Email
from tests.support import corpus, kept
from tests.support.tasks import TASKS, load_request, load_task

BATCH = 10
RECALLS = (0.8, 0.95)
PEERS = {"ASReview": 0.95, "HiCAL": 0.8}
"""The recall to which each is run."""
PARTS = ("starts", "request", "diluted", *PEERS)
METHODS = {"Mailsift": True, "Words alone": False}
"""Whether each uses the encoder."""
DILUTED = [task for task in TASKS if task != "spam"]
"""The corpus has much spam of its own, which could not be taken as non-responsive."""

Figures = dict[tuple[str, float], float]
"""Wasted reading, by method and recall."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.starts)
    results = list(in_order(partial(measure, seeds=seeds, parts=options.parts), TASKS))
    show_heading(TASKS)
    for name, recall in sorted(results[0], key=lambda row: row[1]):
        values = [result[name, recall] for result in results]
        show(f"{name}, {recall:.0%} recall", values, 0)
        if name in PEERS and "starts" in options.parts:
            ratios = [result["Mailsift", recall] / result[name, recall] for result in results]
            show(f"Mailsift over {name}, {recall:.0%} recall", ratios, 2)
    if "diluted" in options.parts:
        print("\nDiluted in the maildir corpus, 80% recall")
        results = list(in_order(partial(diluted, seeds=seeds), DILUTED))
        show_heading(DILUTED)
        for name in METHODS:
            show(name, [result[name, 0.8] for result in results], 0)
        ratios = [result["Mailsift", 0.8] / result["Words alone", 0.8] for result in results]
        show("Mailsift over words alone", ratios, 2)


def show_heading(tasks: Collection[str]) -> None:
    print(f"\n| | {' | '.join(tasks)} | geometric mean |\n|{'---|' * (len(tasks) + 2)}")


def show(name: str, values: list[float], digits: int) -> None:
    cells = " | ".join(f"{x:,.{digits}f}" for x in [*values, geometric_mean(values)])
    print(f"| {name} | {cells} |")


def measure(task: str, seeds: range, parts: list[str]) -> Figures:
    emails = load_task(task)
    labels = [int(bool(email.responsive)) for email in emails]
    starts = [draw_start(labels, seed) for seed in seeds]
    figures: Figures = {}

    def note(name: str, orders: list[list[int]], until: float) -> None:
        for recall in (recall for recall in RECALLS if recall <= until):
            figures[name, recall] = fmean(wasted(order, labels, recall) for order in orders)

    for name, meaning in METHODS.items():
        if "starts" in parts:
            note(name, [review(emails, start, 0.95, meaning) for start in starts], 0.95)
        if "request" in parts:
            asked = partial(review, emails, [], 0.8, meaning, request=load_request(task))
            note(f"{name}, from the request", [asked(seed=seed) for seed in seeds], 0.8)
    for peer in (peer for peer in PEERS if peer in parts):
        saved = kept.folder() / f"{peer.lower()}-{task}-{seeds.start}-{seeds.stop}.json"
        if not saved.exists():
            saved.write_text(run_peer(peer, [email.text for email in emails], labels, starts))
        note(peer, json.loads(saved.read_text()), PEERS[peer])
    return figures


def diluted(name: str, seeds: range) -> Figures:
    """The corpus is taken as non-responsive, which leaves about 1% responsive."""
    task = load_task(name)
    starts = [draw_start([int(bool(email.responsive)) for email in task], seed) for seed in seeds]
    rest = enumerate(corpus.real(), len(task))
    emails = task + [replace(email, id=str(row), responsive=False) for row, email in rest]
    labels = [int(bool(email.responsive)) for email in emails]
    return {
        (method, 0.8): fmean(
            wasted(review(emails, start, 0.8, meaning), labels, 0.8) for start in starts
        )
        for method, meaning in METHODS.items()
    }


def review(
    emails: list[Email], start: list[int], until: float, meaning: bool, **options
) -> list[int]:
    encoder = kept.encoder() if meaning else None
    order, missing = [], until * sum(bool(email.responsive) for email in emails)
    for name in simulate(emails, list(map(str, start)), BATCH, encoder=encoder, **options):
        order.append(int(name))
        missing -= bool(emails[order[-1]].responsive)
        if missing <= 0:
            break
    return order


def draw_start(labels: list[int], seed: int) -> list[int]:
    """One email of each class."""
    chance = random.Random(seed)
    return [chance.choice([n for n, label in enumerate(labels) if label == c]) for c in (1, 0)]


def run_peer(peer: str, texts: list[str], labels: list[int], starts: list[list[int]]) -> str:
    job = {"texts": texts, "labels": labels, "starts": starts, "batch": BATCH, "until": PEERS[peer]}
    script = Path(__file__).with_name(f"reading_{peer.lower()}.py")
    # Without this, the other benchmarks beside the script would shadow standard modules.
    environment = os.environ | {"PYTHONSAFEPATH": "1"}
    with tempfile.TemporaryDirectory() as folder:  # Each leaves files where it runs.
        return subprocess.check_output(
            ["uv", "run", "--quiet", "--script", script],
            input=json.dumps(job),
            text=True,
            env=environment,
            cwd=folder,
        )


def wasted(order: list[int], labels: list[int], recall: float) -> int:
    """The non-responsive emails read before `recall` is reached."""
    needed = math.ceil(recall * sum(labels) - 1e-9)
    found_at = [place for place, row in enumerate(order) if labels[row]]
    return found_at[needed - 1] + 1 - needed


if __name__ == "__main__":
    main()
