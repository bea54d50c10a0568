"""Starts a real Dask cluster of separate processes on loopback, for tests and benchmarks."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._folder, self._stack = folder, stack
        self.workers: list[subprocess.Popen[bytes]] = []
        contact = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(contact))
        self._wait_for("Scheduler at:", 1)
        while not (contact.exists() and contact.read_text().endswith("}")):
            time.sleep(0.02)
        self.address: str = json.loads(contact.read_text())["address"]

    def add_workers(self, count: int) -> None:
        for _ in range(count):
            name = str(len(self.workers))
            options = "--name", name, "--nthreads", "1", "--no-nanny"
            self.workers.append(self._start("worker", self.address, *options))
        self._wait_for("Registered to:", len(self.workers))

    def log(self) -> str:
        """All that the scheduler and the workers have logged."""
        return (self._folder / "log").read_text(encoding="utf-8")

    def _start(self, *arguments: str) -> subprocess.Popen[bytes]:
        with (self._folder / "log").open("ab") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *_LOOPBACK],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self._folder,
                env={**os.environ, "TMPDIR": str(self._folder), "OPENBLAS_NUM_THREADS": "1"},
            )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def _wait_for(self, words: str, times: int) -> None:
        deadline = time.monotonic() + 120
        while self.log().count(words) < times:
            if time.monotonic() > deadline or self.scheduler.poll() is not None:
                raise RuntimeError(f"The cluster did not start:\n{self.log()}")
            time.sleep(0.02)


@contextmanager
def local_cluster(workers: int) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        cluster = Cluster(Path(folder), stack)
        cluster.add_workers(workers)
        yield cluster
