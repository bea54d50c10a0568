"""Times a large matter: loading it, four reviewers at once, refits and memory.

uv run python -m benchmarks.matter [--size 200000]
"""

import argparse
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import httpx
import numpy as np
import psutil

from review.storage.matter import open_matter
from sources.record import Email
from tests.support import corpus
from tests.support.servers import ROOT, serving

REVIEWERS = 4
PAUSE = 0.1
"""Seconds that a reviewer takes over an email: a hundred times quicker than anyone reads."""
LABELLED = 2_000
"""Decisions that the matter starts with, as in the middle of a review."""


class Memory:
    """The most that this process's children have held at once."""

    def __init__(self) -> None:
        self.peak = 0
        threading.Thread(target=self._watch, daemon=True).start()

    def take(self) -> str:
        peak, self.peak = self.peak, 0
        return f"{peak / 1e6:,.0f} MB"

    def _watch(self) -> None:
        while True:
            with suppress(psutil.Error):
                children = psutil.Process().children(recursive=True)
                self.peak = max(self.peak, sum(each.memory_info().rss for each in children))
            time.sleep(0.2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=200_000)
    parser.add_argument("--seconds", type=float, default=20, help="Of reviewing once refits run.")
    arguments = parser.parse_args()
    truth: dict[str, bool] = {}

    def emails() -> Iterator[Email]:
        for count, email in enumerate(corpus.generate(arguments.size, labelled=True)):
            truth[email.id] = bool(email.responsive)
            yield (
                email
                if count < min(LABELLED, arguments.size // 10)
                else replace(email, responsive=None)
            )

    with tempfile.TemporaryDirectory() as folder:
        table, path = Path(folder, "mail.csv"), Path(folder, "large.matter")
        corpus.write_table(table, emails())
        print("| Measure | Result | Goal |\n|---|---|---|")
        memory, began = Memory(), time.perf_counter()
        command = [
            sys.executable,
            "-m",
            "cli",
            "review",
            "add",
            path,
            table,
            "--counsel",
            "Mark Taylor",
        ]
        subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
        _row("`review add`, with the first ranking", f"{time.perf_counter() - began:.0f} s")
        _row("Its peak memory", memory.take(), "2,000 MB")
        with open_matter(path) as matter:
            _row("Distinct emails", f"{matter.size():,}")
        _row("The matter's file", f"{path.stat().st_size / 1e6:,.0f} MB")
        _serve(path, truth, arguments.seconds)
        _row("Peak memory of the server and its ranker", memory.take(), "2,000 MB")


def _serve(path: Path, truth: dict[str, bool], seconds: float) -> None:
    began = time.perf_counter()
    with serving("--matter", path) as server, open_matter(path) as matter:
        before = matter.setting("ranked")
        server.client.post("/v1/review/next", headers={"X-Reviewer": "0"}).raise_for_status()
        _row("From starting the server to the first email", f"{time.perf_counter() - began:.1f} s")
        times = _review(server.url, truth, lambda: matter.setting("ranked") != before, pause=1)
        _row("From starting the server to the first refit", f"{time.perf_counter() - began:.0f} s")
        _row("Next email until then, 95th percentile", _p95(times["next"]), "100 ms")

        refits, end = set(), time.monotonic() + seconds

        def finished() -> bool:
            refits.add(matter.setting("ranked")["seconds"])
            return time.monotonic() > end

        times = _review(server.url, truth, finished, PAUSE)
        _row(
            f"Next email as JSON, 95th percentile of {len(times['next']):,}",
            _p95(times["next"]),
            "100 ms",
        )
        _row("Next email as a page, 95th percentile", _p95(times["page"]), "100 ms")
        _row("A decision saved to disk, 95th percentile", _p95(times["decision"]))
        _row(
            f"Refit, median and slowest of {len(refits)}",
            f"{np.median(list(refits)):.2f} s, {max(refits):.2f} s",
            "2 s",
        )
        for name in ("search?q=gas+price", "search?q=the", "progress", "validation"):
            reply = server.client.get(f"/review/{name}", headers={"X-Reviewer": "0"})
            _row(f"The page `{name}`", f"{reply.raise_for_status().elapsed.total_seconds():.2f} s")


def _review(
    url: str, truth: dict[str, bool], finished: Callable[[], bool], pause: float
) -> dict[str, list[float]]:
    times: dict[str, list[float]] = defaultdict(list)
    stop = threading.Event()

    def reviewer(name: int) -> None:
        with httpx.Client(
            base_url=url, headers={"X-Reviewer": str(name)}, trust_env=False
        ) as client:

            def timed(kind: str, method: str, path: str, **body: object) -> httpx.Response:
                reply = client.request(method, path, json=body or None).raise_for_status()
                times[kind].append(reply.elapsed.total_seconds())
                return reply

            while not stop.is_set():
                # Half of the reviewers take each new email as a page first.
                if name % 2:
                    timed("page", "GET", "/review")
                email = timed("again" if name % 2 else "next", "POST", "/v1/review/next").json()[
                    "email"
                ]
                time.sleep(pause)
                if email:
                    path = f"/v1/review/emails/{email['control_number']}/decision"
                    timed("decision", "POST", path, responsive=truth[email["id"]], inspected=True)

    with ThreadPoolExecutor(REVIEWERS) as pool:
        running = [pool.submit(reviewer, name) for name in range(REVIEWERS)]
        while not finished() and not any(each.done() for each in running):
            time.sleep(0.05)
        stop.set()
        for each in running:
            each.result()
    return times


def _p95(seconds: list[float]) -> str:
    return f"{np.percentile(seconds, 95) * 1000:.0f} ms"


def _row(measure: str, result: str, goal: str = "") -> None:
    print(f"| {measure} | {result} | {goal and f'under {goal}'} |", flush=True)


if __name__ == "__main__":
    main()
