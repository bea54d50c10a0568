"""Times the coding of many hits at once, while another reviewer saves, and refits for requests.

uv run python -m benchmarks.bulk [--size 200000] [--hits 10000]
"""

import argparse
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import httpx
import numpy as np

from review.storage.matter import open_matter
from sources.record import Email
from tests.support import corpus
from tests.support.servers import ROOT, serving

MARKER = "xylograph"
"""A word that no real email has, planted in as many as are to be hit."""
REQUESTS = ["California", "Regulators", "Legal advice", "Projects", "Hiring"]
ROUNDS = 3
REFIT_SECONDS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=200_000)
    parser.add_argument("--hits", type=int, default=10_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        table, path = Path(folder, "mail.csv"), Path(folder, "large.matter")
        corpus.write_table(table, _emails(arguments.size, arguments.hits))
        command = [sys.executable, "-m", "cli", "review", "add", path, table]
        subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
        with serving("--matter", path) as server:
            _measure(server.url, path)


def _emails(size: int, hits: int) -> Iterator[Email]:
    # They are spread over the whole matter, as real hits are, so each lies on another page of it.
    planted = set(np.linspace(size // 100, size - 1, hits).astype(int).tolist())
    for count, email in enumerate(corpus.generate(size, labelled=True)):
        yield replace(
            email,
            text=f"{email.text} {MARKER}" if count in planted else email.text,
            responsive=email.responsive if count < size // 100 else None,
        )


def _measure(url: str, path: Path) -> None:
    requests = [{"number": n, "text": text} for n, text in enumerate(REQUESTS, 1)]
    with _client(url, "lead") as lead, open_matter(path) as matter:
        lead.put("/setup", json={"requests": requests}).raise_for_status()
        while lead.post("/next").json()["order"] != "ranked":
            time.sleep(1)
        refits = set()

        def watch_refits() -> None:
            for _ in range(REFIT_SECONDS * 10):
                time.sleep(0.1)
                refits.add(matter.setting("ranked")["seconds"])

        _beside_a_reviewer(url, watch_refits)
        print("| Measure | Result | Goal |\n|---|---|---|")
        print(f"| A refit with {len(REQUESTS)} requests, median | {np.median([*refits]):.2f} s | |")
        _bulk(url, lead, "not responsive", {"decision": "not responsive"})
        _bulk(url, lead, "to a request, with a tag", {"requests": [1], "tags": ["hot"]})


def _bulk(url: str, lead: httpx.Client, name: str, coding: dict[str, object]) -> None:
    body = {"search": {"q": MARKER}, **coding}
    body["emails"] = hits = lead.post("/bulk/plan", json=body).raise_for_status().json()["emails"]
    times: dict[str, list[float]] = {"/bulk": [], "/undo": []}

    def rounds() -> None:
        for route in [*times] * ROUNDS:
            time.sleep(0.3)
            began = time.perf_counter()
            lead.post(route, json=body if route == "/bulk" else None).raise_for_status()
            times[route].append(time.perf_counter() - began)

    saves = _beside_a_reviewer(url, rounds)
    print(
        f"| Coding {hits:,} hits {name}, slowest of {ROUNDS} | {max(times['/bulk']):.2f} s | 3 s |"
    )
    print(f"| Undoing that | {max(times['/undo']):.2f} s | |")
    print(f"| Another's save then, slowest of {len(saves)} | {max(saves) * 1e3:.0f} ms | 200 ms |")


def _beside_a_reviewer(url: str, work: Callable[[], None]) -> list[float]:
    """The seconds that each of another reviewer's saves took while `work` ran."""
    done, saves = threading.Event(), []

    def review() -> None:
        with _client(url, "other") as other:
            while not done.wait(0.02):
                email = other.post("/next").raise_for_status().json()["email"]
                request = len(saves) % (2 * len(REQUESTS)) + 1
                body = (
                    {"requests": [request]} if request <= len(REQUESTS) else {"responsive": False}
                )
                began = time.perf_counter()
                other.post(
                    f"/emails/{email['control_number']}/decision",
                    json={**body, "version": email["version"]},
                ).raise_for_status()
                saves.append(time.perf_counter() - began)

    with ThreadPoolExecutor(1) as pool:
        reviewing = pool.submit(review)
        try:
            work()
        finally:
            done.set()
        reviewing.result()
    return saves


def _client(url: str, name: str) -> httpx.Client:
    return httpx.Client(
        base_url=f"{url}/v1/review", headers={"X-Reviewer": name}, timeout=120, trust_env=False
    )


if __name__ == "__main__":
    main()
