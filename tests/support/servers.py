"""Starts a real server on a free loopback port, for tests and benchmarks."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[2]
SERVE = ("-m", "cli", "serve", "--host", "127.0.0.1", "--port", "0")
NO_BYTECODE = {"PYTHONDONTWRITEBYTECODE": "1"}
"""Under a limit on file size, Python would cache cut-off bytecode and break every later run."""


@dataclass(frozen=True)
class Server:
    url: str
    client: httpx.Client
    process: subprocess.Popen[bytes]
    log_file: Path

    def log(self) -> str:
        return self.log_file.read_text(encoding="utf-8")


@contextmanager
def serving(
    *arguments: object, env: Mapping[str, str] | None = None, program: Sequence[str] = SERVE
) -> Iterator[Server]:
    """Run `mailsift serve`, or another Python program that prints its address when ready."""
    # The tests turn the encoder off, or every server with a matter would download and run it.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if "MAILSIFT_" not in name or name == "MAILSIFT_ENCODER"
    }
    with tempfile.TemporaryDirectory() as folder:
        log_file = Path(folder, "log")
        with log_file.open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, *program, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=ROOT,
                env={**inherited, **(env or {})},
            )
        try:
            url = _address(process, log_file)
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield Server(url, client, process, log_file)
        finally:
            process.terminate()
            try:
                process.wait(40)
            finally:
                process.kill()


def _address(process: subprocess.Popen[bytes], log_file: Path) -> str:
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"(http://127\.0\.0\.1:\d+)\s", log_file.read_text("utf-8")):
            return found[1]
        time.sleep(0.02)
    raise RuntimeError(f"The server did not start:\n{log_file.read_text('utf-8')}")
