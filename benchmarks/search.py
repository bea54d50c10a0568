"""Times searches, a term report and a scope in a large matter, while a reviewer goes on saving.

uv run python -m benchmarks.search [--size 200000] [--matter FILE]
"""

import argparse
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, product
from pathlib import Path

import httpx
import psutil

from tests.support import corpus
from tests.support.servers import ROOT, serving

QUERIES = [
    "gas* W/5 pric*",
    '"price cap*" W/10 (californi* OR ferc OR caiso)',
    "*bid* PRE/3 (pric* OR curve?)",
    "schedul~ NOT W/5 meet*",
    "con* W/5 pr*",
    "*tion W/3 gas",
    "the W/5 pric*",
]
_SUBJECTS = ["gas", "power*", '"price cap*"', "(ferc OR caiso OR cpuc)", "*bid", "trad~", "deal?"]
_SUBJECTS += ["contract*", "pipeline!", '"natural gas"']
_FORMS = [
    "{} W/5 pric*",
    "{} PRE/10 (californi* OR west*)",
    "{} NOT W/3 the",
    "{} AND anyone:*@enron.com AND date:2001-01..2001-06",
    "subject:{} NOT (meet* OR call~)",
]
TERMS = [form.format(subject) for subject, form in product(_SUBJECTS, _FORMS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=200_000)
    parser.add_argument("--matter", type=Path, help="Build it here once, and use it again.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = arguments.matter or Path(folder, "large.matter")
        if not path.exists():
            table = corpus.write_table(Path(folder, "mail.csv"), corpus.generate(arguments.size))
            _review("add", path, table)
        (terms := Path(folder, "terms.txt")).write_text("\n".join(TERMS))
        print("| Measure | Time | CPU time | Goal |\n|---|--:|--:|---|")
        with serving("--matter", path) as server, _saving(server.url) as saves:
            served, client = psutil.Process(server.process.pid), server.client
            for query in QUERIES:
                with _timed(f"`{query}`", served, "under 1 s"):
                    reply = client.get("/v1/review/search", params={"q": query}, timeout=120)
                    assert reply.raise_for_status().json()["total"], f"{query} hits nothing"
            with _timed(f"`review terms`, {len(TERMS)} terms", psutil.Process(), "under 20 s"):
                _review("terms", path, terms, "--out", Path(folder, "report.csv"))
            scope = {"since": "2000-06-01", "until": "2001-05-31", "terms": TERMS[:10]}
            for name, body in {"Setting a scope of ten terms": scope, "Clearing it": {}}.items():
                with _timed(name, served):
                    client.put(
                        "/v1/review/scope", json=body, headers={"X-Reviewer": "lead"}, timeout=120
                    ).raise_for_status()
        slowest = f"The slowest of {len(saves):,} saves meanwhile | {max(saves):.2f} s"
        print(f"| {slowest} | | under 0.2 s |")


@contextmanager
def _timed(measure: str, process: psutil.Process, goal: str = "") -> Iterator[None]:
    """The CPU time is that of the process and of the children that it has waited for."""
    began, used = time.perf_counter(), sum(process.cpu_times()[:4])
    yield
    seconds, cpu = time.perf_counter() - began, sum(process.cpu_times()[:4]) - used
    print(f"| {measure} | {seconds:.2f} s | {cpu:.2f} s | {goal} |", flush=True)


@contextmanager
def _saving(url: str) -> Iterator[list[float]]:
    """Another reviewer writes a note ten times a second. Gives how long each one took."""
    times: list[float] = []
    stop = threading.Event()

    def save() -> None:
        with httpx.Client(
            base_url=url, headers={"X-Reviewer": "other"}, trust_env=False, timeout=60
        ) as client:
            for turn in count():
                reply = client.post(
                    f"/v1/review/emails/MS{turn % 100 + 1:07}/decision", json={"note": "Seen."}
                )
                times.append(reply.raise_for_status().elapsed.total_seconds())
                if stop.wait(0.1):
                    return

    thread = threading.Thread(target=save)
    thread.start()
    try:
        yield times
    finally:
        stop.set()
        thread.join()


def _review(*arguments: object) -> None:
    command = [sys.executable, "-m", "cli", "review", *map(str, arguments)]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)


if __name__ == "__main__":
    main()
