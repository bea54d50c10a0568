"""The reader: its speed and counts beside independent readers, the words that it gets from
attachments, and the memory that scoring one huge mbox takes. It needs readpst, and Linux.

With --against, it only compares the speed of `mailsift read` with that of an older checkout.
"""

import argparse
import email
import email.policy
import mailbox
import os
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.scoring import MAILSIFT, run
from sources.options import ReadOptions
from sources.reader import read_emails
from tests.support import corpus
from tests.support.recovery import word_recovery

Row = tuple[str, str]


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def count(*paths: Path) -> int:
    return sum(1 for _ in read_emails(paths))


def standard_library(paths: list[Path]) -> int:
    """The same fields, read as the library's documentation shows."""
    for path in paths:
        message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
        for name in ("from", "to", "cc", "bcc", "date", "subject", "message-id"):
            try:
                str(message[name])
            except (AttributeError, IndexError, TypeError, ValueError):
                continue
        if body := message.get_body(("plain", "html")):
            body.get_content()
    return len(paths)


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def speed(maildir: Path) -> Iterator[Row]:
    paths = files_in(maildir)
    ours = cpu_seconds(lambda: count(maildir))
    theirs = cpu_seconds(lambda: standard_library(paths))
    yield "Maildir corpus on one core, Mailsift", f"{len(paths) / ours:,.0f} emails/s"
    yield "The same, `email` with `policy.default`", f"{len(paths) / theirs:,.0f} emails/s"
    yield "Ratio", f"{theirs / ours:.1f}x"


def counts(data: Path, folder: Path) -> Iterator[Row]:
    for archive in sorted((data / "corpora").iterdir()):
        with tarfile.open(archive) as members:
            files = sum(member.isfile() for member in members)
        yield f"{archive.name}: records / files", f"{count(archive):,} / {files:,}"
        statuses = Counter(each.status for each in read_emails([archive], ReadOptions(ocr=False)))
        yield f"{archive.name}: not `ok` with OCR off", f"{1 - statuses['ok'] / files:.2%}"
    for path in files_in(data / "formats/mbox"):
        box = mailbox.mbox(path, create=False)
        yield f"{path.name}: records / `mailbox`", f"{count(path)} / {len(box)}"
        box.close()
    for path in files_in(data / "formats/pst"):
        (folder / path.stem).mkdir()
        command = ["readpst", "-D", "-e", "-o", folder / path.stem, path]
        subprocess.run(command, capture_output=True, check=True)
        theirs = len(files_in(folder / path.stem))
        yield f"{path.name}: records / `readpst -D`", f"{count(path)} / {theirs}"


def huge_mbox(data: Path, folder: Path, megabytes: int) -> Iterator[Row]:
    """Generated plain mail, and real mail with HTML and attachments, over and over."""
    part = corpus.write_mbox(folder / "part.mbox", corpus.generate(20_000))
    parts = [part, *files_in(data / "formats/mbox")]
    with (folder / "huge.mbox").open("wb") as huge:
        while huge.tell() < megabytes * 1e6:
            for path in parts:
                with path.open("rb") as stream:
                    shutil.copyfileobj(stream, huge)
        size = huge.tell()
    model = folder / "model"
    run(MAILSIFT, "train", data / "tasks/energy_bids.csv", "--holdout", 0, "--out", model)
    scored = run(MAILSIFT, "score", huge.name, "--model", model, "--out", folder / "scores.csv")
    with (folder / "scores.csv").open("rb") as scores:
        emails = sum(1 for _ in scores) - 1
    yield (
        f"Scoring one mbox of {size / 1e6:,.0f} MB, {emails:,} emails",
        f"{scored.megabytes:.0f} MB over all processes, {scored.seconds:.0f} s",
    )


def reading_seconds(checkout: Path, source: Path) -> float:
    """CPU time, start-up and child processes included. A checkout's own environment is used."""
    python = checkout / ".venv/bin/python"
    command = [str(python if python.exists() else sys.executable), "-m", "cli", "read", str(source)]
    paths = os.pathsep.join(filter(None, [str(checkout), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": paths, "MAILSIFT_NO_OCR": "1"}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, cwd=checkout, env=environment, capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def against(older: Path, data: Path, folder: Path, runs: int) -> Iterator[Row]:
    """The least time of some runs, taken in turns so that a busy spell costs both alike."""
    sources = {}
    for archive in sorted((data / "corpora").iterdir()):
        sources[archive.name] = folder / archive.name.partition(".")[0]
        with tarfile.open(archive) as members:
            members.extractall(sources[archive.name], filter="data")
    sources |= {f"The {kind} files": data / "formats" / kind for kind in ("mbox", "msg", "pst")}
    sources["A CSV of 20,000 emails"] = corpus.write_table(
        folder / "a.csv", corpus.generate(20_000)
    )
    sources["One email, for start-up"] = data / "awkward/no-date.eml"
    checkouts = older.resolve(), Path(__file__).resolve().parents[1]
    for name, source in sources.items():
        times = [[reading_seconds(each, source) for each in checkouts] for _ in range(runs)]
        then, now = map(min, zip(*times, strict=True))
        yield name, f"{now:.2f} s of CPU against {then:.2f} s, {now / then - 1:+.0%}"


def measure(data: Path, folder: Path, megabytes: int) -> Iterator[Row]:
    with tarfile.open(corpus.archive()) as archive:
        archive.extractall(folder, filter="data")
    yield from speed(folder / "maildir")
    yield from counts(data, folder)
    for name, share in word_recovery(data):
        yield f"{name}: words recovered", f"{share:.1%}"
    yield from huge_mbox(data, folder, megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=2_000, help="the size of the huge mbox")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="an older Mailsift")
    parser.add_argument("--runs", type=int, default=5, help="of each source, with --against")
    given = parser.parse_args()
    print("| Measure | Result |\n|---|--:|")
    with tempfile.TemporaryDirectory() as folder:
        rows = (
            against(given.against, corpus.data(), Path(folder), given.runs)
            if given.against
            else measure(corpus.data(), Path(folder), given.megabytes)
        )
        for name, figure in rows:
            print(f"| {name} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
