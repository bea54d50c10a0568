"""Mixed load at 64 connections while the model keeps changing: no failure, and flat memory.

Exits with 1 on a lost request, a status that the mix does not call for, or growing memory.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import psutil

from benchmarks import load
from models.bundle import load_model, save_model
from models.history import replace_model, roll_back
from sources.record import Email
from tests.support import corpus
from tests.support.servers import Server, serving

CONNECTIONS = 64
SWAP_SECONDS = 20
EXPECTED = {"200", "404", "413", "422", "503"}
GROWTH_ALLOWED = 1.1


def mix(mail: list[Email]) -> list[bytes]:
    chance = random.Random(0)

    def score(count: int, **options: object) -> bytes:
        emails = load.posted(chance.sample(mail, count))
        return load.raw("POST", "/v1/score", json={"emails": emails, **options})

    def upload(path: str, count: int) -> bytes:
        files = [("files", (f"{n}.eml", corpus.mime(chance.choice(mail)))) for n in range(count)]
        return load.raw("POST", path, files=files)

    def evaluate() -> bytes:
        emails = load.posted(chance.sample(mail, 100))
        labelled = [{**email, "responsive": chance.random() < 0.2} for email in emails]
        return load.raw("POST", "/v1/evaluate", json={"emails": labelled})

    pages = ("/", "/docs", "/report", "/v1/report", "/v1/model", "/metrics", "/readyz", "/nowhere")
    kinds = [
        (8000, lambda: score(1)),
        (1000, lambda: score(3, explain=True)),
        (100, lambda: score(256)),
        (2, lambda: score(5000)),
        (100, lambda: upload("/v1/score/files", 5)),
        (30, lambda: upload("/", 2)),
        (20, evaluate),
        (200, lambda: load.raw("GET", chance.choice(pages))),
        (100, lambda: score(1, unknown=1)),
        (100, lambda: load.raw("POST", "/v1/score", content=b'{"emails": [{"text": "cut')),
        (2, lambda: load.raw("POST", "/v1/score", json={"emails": [{"text": ""}] * 20_000})),
    ]
    requests = [make() for count, make in kinds for _ in range(count)]
    chance.shuffle(requests)
    return requests


def megabytes(server: Server) -> float:
    parent, total = psutil.Process(server.process.pid), 0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--models", type=Path, nargs=2, help="default: train two on energy bids")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(1) as background:
        folder = Path(name)
        bundles = options.models or [load.train(folder / str(seed), seed) for seed in (0, 1)]
        models, served = cycle(map(load_model, bundles)), folder / "served"
        save_model(next(models), served)
        requests = load.write_requests(folder / "requests", mix(load.unseen_mail()))
        with serving("--model", served, "--workers", options.workers) as server:
            running = background.submit(
                load.wrk, server.url, requests, CONNECTIONS, options.seconds
            )
            memory, health, swaps, swapped = [], [], 0, time.monotonic()
            while not running.done():
                time.sleep(0.5)
                memory.append(megabytes(server))
                health.append(server.client.get("/healthz").raise_for_status().elapsed)
                if time.monotonic() - swapped > min(SWAP_SECONDS, options.seconds / 10):
                    if swaps % 3 == 1:
                        roll_back(served)
                    else:
                        current = load_model(served).id
                        replace_model(next(m for m in models if m.id != current), served, {})
                    swaps, swapped = swaps + 1, time.monotonic()
            outcome, log = running.result(), server.log()
    part = len(memory) // 5
    fifths = [statistics.median(memory[n * part : (n + 1) * part]) for n in range(5)]
    waits = [wait.total_seconds() * 1000 for wait in health]
    rows = {
        "Requests": f"{outcome.requests:,} in {outcome.seconds:.0f} s",
        "Statuses": ", ".join(f"{k}: {n:,}" for k, n in sorted(outcome.statuses.items())),
        "Requests with no reply": outcome.lost,
        "p50, p99": f"{outcome.p50:.0f} ms, {outcome.p99:.0f} ms",
        "/healthz median, worst": f"{statistics.median(waits):.0f} ms, {max(waits):.0f} ms",
        "Models saved or rolled back, taken by a worker": f"{swaps}, {log.count('Now serving')}",
        "Memory of all processes, by fifth of the run": ", ".join(f"{m:.0f} MB" for m in fifths),
        "Peak memory": f"{max(memory):.0f} MB",
    }
    print(f"| {options.workers} workers, {CONNECTIONS} connections | |\n|---|---|")
    print("\n".join(f"| {label} | {value} |" for label, value in rows.items()))
    # The first fifth is warming up.
    if outcome.lost or set(outcome.statuses) - EXPECTED or fifths[4] > fifths[1] * GROWTH_ALLOWED:
        sys.exit(f"The soak failed. The service's log:\n{log}")


if __name__ == "__main__":
    main()
