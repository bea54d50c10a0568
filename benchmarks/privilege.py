"""Times privilege screening where it is hardest, and measures how much mail it marks.

uv run python -m benchmarks.privilege [--size 200000] [--only add thread export size]
uv run python -m benchmarks.privilege --marked COUNSEL SRC...
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.message import EmailMessage
from itertools import islice
from pathlib import Path

import httpx
import numpy as np

from review.intake.ingest import create_matter
from review.privilege import marks, screening
from review.storage import log
from review.storage.matter import open_matter
from sources.record import Attachment
from tests.support import corpus
from tests.support.servers import ROOT, serving

COUNSEL = "Mark Taylor"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=200_000)
    parser.add_argument("--only", nargs="+", default=["add", "thread", "export", "size"])
    parser.add_argument("--marked", nargs="+", type=Path, metavar="PATH")
    arguments = parser.parse_args()
    print("| Measure | Result | Goal |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.marked:
            _marked(Path(folder), *(path.resolve() for path in arguments.marked))
            return
        for name, run in {"add": _add, "thread": _thread, "export": _export, "size": _size}.items():
            if name in arguments.only:
                run(Path(folder), arguments.size)


def _marked(folder: Path, counsel: Path, *sources: Path) -> None:
    _review("add", path := folder / "marked.matter", *sources, "--counsel", counsel, "--no-ocr")
    with open_matter(path) as matter:
        screening.catch_up(matter, "1")
        count = matter.value(f"SELECT count(*) FROM emails e WHERE {marks.AWAITING}")
        _row("Marked", f"{count:,} of {matter.count():,} ({count / matter.count():.1%})")


def _add(folder: Path, size: int) -> None:
    emails, path = corpus.generate(size + 100), folder / "large.matter"
    table = corpus.write_table(folder / "large.csv", islice(emails, size))
    _review("add", path, table, "--counsel", COUNSEL)
    _withhold(path, random.Random(0).sample(range(1, size + 1), size // 100))
    seconds = _review("add", path, corpus.write_table(folder / "more.csv", emails))
    _row(f"Adding 100 emails to {size:,}, 1% of them privileged", f"{seconds:.1f} s", "5 s")


def _thread(folder: Path, size: int) -> None:
    """Each reply quotes the two emails before it."""
    count, path = size // 40, folder / "thread.matter"
    emails = list(corpus.generate(count))
    texts = [each.text[:1_500] for each in emails]
    create_matter(
        path,
        (
            replace(
                email,
                subject="Re: The outage",
                references=("<first@example.com>",),
                text="\n-----Original Message-----\n".join(texts[max(0, at - 2) : at + 1][::-1]),
                responsive=True,
            )
            for at, email in enumerate(emails)
        ),
        counsel=[COUNSEL],
    )
    _withhold(path, range(1, count + 1, 10))
    with serving("--matter", path) as server, ThreadPoolExecutor(2) as pool:
        checked = list(pool.map(lambda name: _check(server.url, name, count // 50), "ab"))
    which = f"a {count:,}-email thread with {count // 10:,} privileged, 95th percentile"
    for name, at in (("The next email", 0), ("A save beside another reviewer", 1)):
        took = np.percentile([each[at] for times in checked for each in times], 95)
        _row(f"{name}, in {which}", f"{took * 1000:.0f} ms", "100 ms")


def _check(url: str, name: str, count: int) -> list[tuple[float, float]]:
    times = []
    with httpx.Client(base_url=url, headers={"X-Reviewer": name}, trust_env=False) as client:
        for step in range(count):
            served = client.post("/v1/review/next", json={"queue": "privilege"}).raise_for_status()
            email = served.json()["email"]
            time.sleep(0.1)
            saved = client.post(
                f"/v1/review/emails/{email['control_number']}/decision",
                json={"privileged": step % 10 == 0, "version": email["version"]},
            )
            times.append((served.elapsed.total_seconds(), saved.elapsed.total_seconds()))
            time.sleep(0.1)
    return times


def _export(folder: Path, size: int) -> None:
    file = Attachment("terms.txt", text := corpus.real()[0].text[:2_000], original=text.encode())
    for count in (size // 100, size // 10):
        path = folder / f"shared-{count}.matter"
        emails = (
            replace(email, text=email.text[:300], attachments=(file,), responsive=True)
            for email in corpus.generate(count)
        )
        create_matter(path, emails, counsel=[COUNSEL])
        seconds = _review("export", path, "--out", folder / f"out-{count}", "--waive-privilege")
        _row(f"Exporting {count:,} emails that share an attachment", f"{seconds:.1f} s")
        _withhold(path, [1])
        seconds = _review("export", path, "--out", folder / f"held-{count}", "--waive-privilege")
        _row("The same, once one of them is privileged", f"{seconds:.1f} s")


def _size(folder: Path, size: int) -> None:
    """Bytes that do not compress, as those of PDF, Office and picture files hardly do."""
    chance, box = random.Random(0), folder / "heavy.mbox"
    with box.open("wb") as stream:
        for email in corpus.generate(size // 500):
            message = EmailMessage()
            message["From"], message["Subject"] = "desk@example.com", email.id
            message.set_content(email.text)
            content = chance.randbytes(chance.randint(20_000, 400_000))
            message.add_attachment(content, "application", "octet-stream", filename="a.bin")
            stream.write(b"From desk Sat Jan  1 00:00:00 2000\n%b\n" % message.as_bytes())
    _review("add", path := folder / "heavy.matter", box)
    ratio = path.stat().st_size / box.stat().st_size
    _row("A matter of attachment-heavy mail, against its source", f"{ratio:.2f}", "1.2")


def _withhold(path: Path, numbers: Iterable[int]) -> None:
    with open_matter(path) as matter:
        with matter.writing():
            for number in numbers:
                log.begin(matter, "lead", "direct").change(number, "privileged", True)
        screening.catch_up_sources(matter)


def _review(*arguments: object) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "cli", "review", *map(str, arguments)]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    return time.perf_counter() - began


def _row(measure: str, result: str, goal: str = "") -> None:
    print(f"| {measure} | {result} | {goal and f'under {goal}'} |", flush=True)


if __name__ == "__main__":
    main()
