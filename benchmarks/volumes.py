"""Times `review produce` on plain mail, beside a plain WeasyPrint script, and kills it.

uv run --with weasyprint python -m benchmarks.volumes [--size 20000] [--kills 20]
"""

import argparse
import html
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from benchmarks.matter import Memory
from review.coding import holds, privilege_checks
from review.intake import ingest
from review.privilege import screening
from review.storage import log
from review.storage.matter import open_matter
from sources.processes.cores import cores
from sources.record import Email
from sources.tally import Tally
from tests.support import corpus
from tests.support.servers import ROOT

PEER_EMAILS = 200
EMAILS_A_KILL = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=20_000)
    parser.add_argument("--kills", type=int, default=20)
    arguments = parser.parse_args()
    small, memory = arguments.size // 10, Memory()
    print("| Measure | Result | Goal |\n|---|---|---|")
    for kind, size, goal in (
        ("pdf", small, 300),
        ("pdf", arguments.size, 300),
        ("tiff", small, 80),
    ):
        with tempfile.TemporaryDirectory() as folder:
            path, out = Path(folder, "case.matter"), Path(folder, "out")
            _add(path, size)
            memory.take()
            began, worked = time.perf_counter(), _worked()
            subprocess.run(_command(path, out, kind), cwd=ROOT, check=True, capture_output=True)
            seconds, worked, pages = (
                time.perf_counter() - began,
                _worked() - worked,
                len(_numbers(out)),
            )
            speed = f"{pages / seconds:.0f} pages a second, {pages / worked:.0f} a CPU second"
            _row(f"{size:,} emails, {pages:,} pages, as {kind.upper()}", speed, f"{goal} a second")
            _row("Its peak memory, in all its processes", memory.take(), "Flat")
    if find_spec("weasyprint"):
        _time_the_peer(list(corpus.generate(min(small, PEER_EMAILS))))
    if arguments.kills:
        _kill(arguments.kills)


def _add(path: Path, count: int, seed: int = 0) -> None:
    """Responsive mail, with every privilege check done."""
    emails = (replace(email, responsive=True) for email in corpus.generate(count, seed))
    with open_matter(path, create=True) as matter:
        ingest.add_emails(matter, "lead", f"part {seed}", emails, Tally())
        screening.catch_up(matter)
        with matter.writing():
            action = log.begin(matter, "lead", "import")
            for number in (number for number, why in holds.reasons(matter).items() if why):
                privilege_checks.clear(action, number, log.last(matter))
        screening.catch_up(matter)


def _command(path: Path, out: Path, kind: str) -> list[object]:
    options = ["--out", out, "--prefix", "ABC", "--format", kind, "--waive-privilege"]
    return [sys.executable, "-m", "cli", "review", "produce", path, *options]


def _numbers(out: Path) -> list[int]:
    """Of every page in every volume, by the Opticon files."""
    numbers: list[int] = []
    for opticon in sorted(out.glob("VOL*/DATA/*.opt")):
        for line in opticon.read_text().splitlines():
            bates, _, image, first, _, _, count = line.split(",")
            if not opticon.parents[1].joinpath(*image.split("\\")).is_file():
                sys.exit(f"{image} is missing.")
            numbers += range(int(bates[3:]), int(bates[3:]) + int(count)) if first else ()
    return numbers


def _time_the_peer(emails: list[Email]) -> None:
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(cores()) as pool:
        files = [Path(folder, f"{number}.pdf") for number in range(len(emails))]
        list(pool.map(_plain_pdf, emails[: 2 * cores()], files))
        began = time.perf_counter()
        pages = sum(pool.map(_plain_pdf, emails, files))
        speed = f"{pages / (time.perf_counter() - began):.0f} pages a second"
    _row(
        "A WeasyPrint script on every core, with no stamps or load files",
        speed,
        "Under half of ours",
    )


def _plain_pdf(email: Email, file: Path) -> int:
    from weasyprint import HTML

    to = "; ".join(email.to)
    head = f"From: {email.sender}\nTo: {to}\nDate: {email.date}\nSubject: {email.subject}"
    style = "@page { size: letter; margin: 0.7in } pre { white-space: pre-wrap; font-size: 9pt }"
    text = html.escape(f"{head}\n\n{email.text}")
    document = HTML(string=f"<style>{style}</style><pre>{text}</pre>").render()
    document.write_pdf(file)
    return len(document.pages)


def _kill(kills: int) -> None:
    """Each run has new mail, and is killed at a random moment of a run's usual length."""
    chance, killed, runs = random.Random(0), 0, 0
    with tempfile.TemporaryDirectory() as folder:
        path, out, spare = (Path(folder, name) for name in ("case.matter", "out", "tmp"))
        spare.mkdir()
        quiet = {"cwd": ROOT, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        quiet["env"] = os.environ | {"TMPDIR": str(spare)}
        _add(path, EMAILS_A_KILL)
        began = time.perf_counter()
        subprocess.run(_command(path, out, "pdf"), check=True, **quiet)
        usual = time.perf_counter() - began
        while killed < kills:
            _add(path, EMAILS_A_KILL // 4, runs := runs + 1)
            try:
                subprocess.run(
                    _command(path, out, "pdf"), timeout=chance.uniform(0.4, 1.2) * usual, **quiet
                )
            except subprocess.TimeoutExpired:
                killed += 1
        subprocess.run(_command(path, out, "pdf"), check=True, **quiet)
        numbers, volumes = _numbers(out), sorted(out.glob("VOL*"))
        with open_matter(path) as matter:
            missing = matter.count() - len(list(out.glob("VOL*/TEXT/*/*.txt")))
        places = (Path(folder), out, spare)
        known = {*volumes, path, *places}
        strays = [
            each
            for place in places
            for each in place.iterdir()
            if each not in known and each.stat().st_size
        ]
    faults = (
        len(numbers) - len(set(numbers)),
        max(numbers) - len(set(numbers)),
        missing,
        len(strays),
    )
    result = "{} repeats, {} gaps, {} emails missing, {} stray files".format(*faults)
    _row(f"{kills} kills in {runs + 2} runs, which made {len(volumes)} volumes", result, "None")


def _worked() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _row(measure: str, result: str, goal: str) -> None:
    print(f"| {measure} | {result} | {goal} |", flush=True)


if __name__ == "__main__":
    main()
