"""Wasted reading in a simulated review, beside ASReview 3 with the same starts and batches.

uv run python -m benchmarks.reading
"""

import argparse
import json
import math
import os
import random
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean

from benchmarks.tasks import TASKS, load_task
from models.collection import in_order
from review.ranking.simulation import simulate

BATCH = 10
RECALLS = (0.8, 0.95)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=5)
    results = list(in_order(partial(measure, seeds=range(parser.parse_args().starts)), TASKS))
    print(f"| | {' | '.join(TASKS)} | geometric mean |\n|{'---|' * (len(TASKS) + 2)}")
    for recall in RECALLS:
        ours, theirs = zip(*(result[recall] for result in results), strict=True)
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        for name, values in ("Mailsift", ours), ("ASReview", theirs), ("Ratio", ratios):
            digits = 2 if name == "Ratio" else 0
            cells = " | ".join(f"{x:,.{digits}f}" for x in [*values, geometric_mean(values)])
            print(f"| {name}, {recall:.0%} recall | {cells} |")


def measure(task: str, seeds: range) -> dict[float, list[float]]:
    emails = load_task(task)
    labels = [int(bool(email.responsive)) for email in emails]
    starts = [draw_start(labels, seed) for seed in seeds]
    ours = [list(map(int, simulate(emails, list(map(str, start)), BATCH))) for start in starts]
    theirs = run_asreview([email.text for email in emails], labels, starts)
    return {
        recall: [fmean(wasted(order, labels, recall) for order in side) for side in (ours, theirs)]
        for recall in RECALLS
    }


def draw_start(labels: list[int], seed: int) -> list[int]:
    """One email of each class."""
    chance = random.Random(seed)
    return [chance.choice([n for n, label in enumerate(labels) if label == c]) for c in (1, 0)]


def run_asreview(texts: list[str], labels: list[int], starts: list[list[int]]) -> list[list[int]]:
    job = json.dumps({"texts": texts, "labels": labels, "starts": starts, "batch": BATCH})
    command = ["uv", "run", "--quiet", "--script", Path(__file__).with_name("reading_peer.py")]
    # Without this, the other benchmarks beside the script would shadow standard modules.
    environment = os.environ | {"PYTHONSAFEPATH": "1"}
    with tempfile.TemporaryDirectory() as folder:  # ASReview leaves a cache where it runs.
        orders = subprocess.check_output(command, input=job, text=True, env=environment, cwd=folder)
    return json.loads(orders)


def wasted(order: list[int], labels: list[int], recall: float) -> int:
    """The non-responsive emails read before `recall` is reached."""
    needed = math.ceil(recall * sum(labels) - 1e-9)
    found_at = [place for place, row in enumerate(order) if labels[row]]
    return found_at[needed - 1] + 1 - needed


if __name__ == "__main__":
    main()
