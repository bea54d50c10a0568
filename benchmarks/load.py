"""What the HTTP benchmarks share: a model, mail it has not seen, and wrk."""

import json
import random
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from sources.reader import looks_like_mime, read_emails
from sources.record import Email
from tests.support import corpus
from tests.support.tasks import load_task


@dataclass(frozen=True)
class Outcome:
    seconds: float
    p50: float
    p99: float
    """Milliseconds, as is p50."""
    lost: int
    """Requests that got no reply."""
    statuses: dict[str, int]

    @property
    def requests(self) -> int:
        return sum(self.statuses.values())


def training_table() -> Path:
    return corpus.data() / "tasks" / "energy_bids.csv"


def train(folder: Path, seed: int = 0) -> Path:
    command = ["train", training_table(), "--out", folder, "--holdout", 0, "--seed", seed]
    subprocess.run([sys.executable, "-m", "cli", *map(str, command)], check=True, stdout=sys.stderr)
    return folder


def unseen_mail() -> list[Email]:
    seen = {email.text for email in read_emails([training_table()])}
    mail = [e for e in corpus.real() if e.text not in seen and not looks_like_mime(e.text)]
    random.Random(0).shuffle(mail)
    return mail


def long_mail() -> list[Email]:
    mail = [email for email in load_task("california") if not looks_like_mime(email.text)]
    random.Random(0).shuffle(mail)
    return mail


def posted(emails: Sequence[Email]) -> list[dict[str, Any]]:
    return [{"id": email.id, "subject": email.subject, "text": email.text} for email in emails]


def raw(method: str, path: str, **body: Any) -> bytes:
    """A request as it goes over the wire. `body` is as httpx takes it."""
    request = httpx.Request(method, f"http://127.0.0.1{path}", **body)
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    return f"{method} {path} HTTP/1.1\r\n{headers}\r\n".encode() + request.read()


def write_requests(path: Path, requests: Iterable[bytes]) -> Path:
    with path.open("wb") as file:
        file.writelines(b"%d\n%s" % (len(request), request) for request in requests)
    return path


def wrk(url: str, requests: Path, connections: int, seconds: int) -> Outcome:
    if shutil.which("wrk") is None:
        sys.exit("This benchmark needs wrk on PATH.")
    script = Path(__file__).with_suffix(".lua")
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=60s", f"--script={script}"]
    output = subprocess.check_output(["wrk", *options, url, "--", str(requests)], text=True)
    return Outcome(**json.loads(output.splitlines()[-1]))
