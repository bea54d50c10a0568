"""Several requests in one review: a ranking for each, against one pooled queue.

    uv run python -m benchmarks.several_requests [--seeds 5]

The five Berkeley tasks are the requests, and an email is responsive if it answers any. Both queues
get the requests' words and the same two first emails, and stop at 80% recall over all.
"""

import argparse
import random
from dataclasses import replace

import numpy as np

from review.ranking.simulation import KnownRequest, simulate
from sources.record import Email
from tests.support import kept
from tests.support.tasks import TASKS, load_request, load_task

NAMES = [name for name, (file, _) in TASKS.items() if file == "berkeley.csv.gz"]
TARGET = 0.8
BATCH = 10


def load() -> tuple[list[Email], list[KnownRequest]]:
    tasks = {name: load_task(name) for name in NAMES}
    requests = [
        KnownRequest(load_request(name), {email.id for email in emails if email.responsive})
        for name, emails in tasks.items()
    ]
    responsive = set().union(*(each.ids for each in requests))
    return [replace(e, responsive=e.id in responsive) for e in tasks[NAMES[0]]], requests


def review(
    emails: list[Email], requests: list[KnownRequest], seed: int, pooled: bool
) -> list[float]:
    """The emails read, the worst request's recall, and each request's."""
    chance = random.Random(seed)
    start = [
        chance.choice([e.id for e in emails if e.responsive is kind]) for kind in (True, False)
    ]
    if pooled:
        order = simulate(
            emails,
            start,
            BATCH,
            "\n".join(each.text for each in requests),
            seed,
            encoder=kept.encoder(),
        )
    else:
        order = simulate(emails, start, BATCH, seed=seed, requests=requests, encoder=kept.encoder())
    responsive, read = {email.id for email in emails if email.responsive}, set()
    while len(read & responsive) < TARGET * len(responsive):
        read.add(next(order))
    recalls = [len(read.intersection(each.ids)) / len(each.ids) for each in requests]
    return [len(read), min(recalls), *recalls]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(parser.parse_args().seeds)
    emails, requests = load()
    print(f"| Queue | Read | Worst request (range) | {' | '.join(NAMES)} |")
    print("|---|" + "--:|" * (len(NAMES) + 2))
    for name, pooled in (("One pooled queue", True), ("A ranking for each request", False)):
        runs = np.array([review(emails, requests, seed, pooled) for seed in seeds])
        read, worst, *recalls = runs.mean(axis=0)
        spread = f"{runs[:, 1].min():.2f} to {runs[:, 1].max():.2f}"
        each = " | ".join(f"{recall:.2f}" for recall in recalls)
        print(f"| {name} | {read:,.0f} | {worst:.2f} ({spread}) | {each} |")


if __name__ == "__main__":
    main()
