"""Kills the server (SIGKILL) while four reviewers decide, and counts the decisions lost."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx

from review.intake.ingest import create_matter
from review.storage.control_numbers import number_of
from review.storage.matter import open_matter
from sources.record import Email
from tests.support.servers import serving

REVIEWERS = 4


def run(path: Path, kills: int) -> tuple[int, int]:
    """Gives the decisions that were acknowledged, and how many of those were lost."""
    chance = random.Random(0)
    create_matter(path, (Email(str(n), f"Bid {n} for hour {n % 24}") for n in range(200 * kills)))
    acknowledged: dict[str, bool] = {}
    for _ in range(kills):
        busy = threading.Event()
        with serving("--matter", path) as server, ThreadPoolExecutor(REVIEWERS) as pool:
            running = [
                pool.submit(_decide, server.url, str(name), acknowledged, busy)
                for name in range(REVIEWERS)
            ]
            busy.wait(60)
            time.sleep(chance.uniform(0.02, 0.3))
            server.process.kill()
            for each in running:
                each.result()
    with open_matter(path) as matter:
        if matter.value("PRAGMA integrity_check") != "ok":
            raise RuntimeError("The matter is damaged.")
        saved = "SELECT responsive FROM emails JOIN log ON email = emails.number WHERE email = ?"
        lost = sum(
            matter.column(saved, [number_of(matter, name)]) != [responsive]
            for name, responsive in acknowledged.items()
        )
    return len(acknowledged), lost


def _decide(url: str, name: str, acknowledged: dict[str, bool], busy: threading.Event) -> None:
    client = httpx.Client(base_url=url, headers={"X-Reviewer": name}, timeout=60, trust_env=False)
    with client, suppress(httpx.TransportError):
        while email := client.post("/v1/review/next").raise_for_status().json()["email"]:
            number, responsive = email["control_number"], int(email["id"]) % 3 == 0
            if number in acknowledged:
                raise RuntimeError(f"{number} was served again after its decision.")
            path = f"/v1/review/emails/{number}/decision"
            client.post(path, json={"responsive": responsive}).raise_for_status()
            acknowledged[number] = responsive
            busy.set()
