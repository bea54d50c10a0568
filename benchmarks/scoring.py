"""`mailsift score` from start to exit: beside a scikit-learn script, at ten times the size, and
on a local Dask cluster. It needs 30 kB of temporary space for each of --emails, and Linux.
"""

import argparse
import filecmp
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks import load
from tests.support import corpus
from tests.support.clusters import local_cluster

MAILSIFT = Path(sys.executable).with_name("mailsift")
SCRIPT = (sys.executable, "-m", "benchmarks.plain_script")
ROUNDS = 3


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of the resident memory of all its processes, added up."""


def run(*command: object) -> Run:
    cpu, start, peak = _children_cpu(), time.perf_counter(), 0
    with psutil.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as process:
        # Sampling takes time from the run, so it is rare. Waiting on a pipe ends with the run.
        while True:
            try:
                _, message = process.communicate(timeout=0.25)
                break
            except subprocess.TimeoutExpired:
                with suppress(psutil.NoSuchProcess):
                    family = process, *process.children(recursive=True)
                    peak = max(peak, sum(member.memory_info().rss for member in family))
    if process.returncode:
        sys.exit(message)
    return Run(time.perf_counter() - start, _children_cpu() - cpu, peak / 1e6)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def start_to_exit(*command: object) -> str:
    times = []
    for _ in range(9):
        start = time.perf_counter()
        subprocess.run(list(map(str, command)), capture_output=True, check=True)
        times.append(time.perf_counter() - start)
    return f"{statistics.median(times):.2f} s (worst {max(times):.2f})"


def row(name: str, emails: int, *runs: Run) -> Run:
    """Print the median run, and return it."""
    middle = statistics.median_high(runs)
    figures = f"{middle.seconds:.1f} | {max(runs).seconds:.1f} | {emails / middle.seconds:,.0f}"
    print(
        f"| {name} | {emails:,} | {figures} | {middle.cpu_seconds:.1f} | {middle.megabytes:.0f} |"
    )
    return middle


def measure(folder: Path, size: int, quick: bool) -> dict[str, str]:
    model, peer, out = load.train(folder / "model"), folder / "peer.pickle", folder / "out.csv"
    score = MAILSIFT, "score", "--model", model, "--out", out
    run(*SCRIPT, "train", load.training_table(), peer)
    table = corpus.write_table(folder / "mail.csv", corpus.generate(size))
    one = folder / "one.eml"
    one.write_bytes(corpus.mime(next(corpus.generate(1))))

    print("| Run | Emails | Seconds | Worst | Emails a second | CPU seconds | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    # Rivals take turns, since a machine's speed drifts by a tenth from minute to minute.
    turns = [(run(*SCRIPT, "score", table, peer, out), run(*score, table)) for _ in range(ROUNDS)]
    script = row("scikit-learn script, CSV", size, *(first for first, _ in turns))
    ours = row("`score`, CSV", size, *(second for _, second in turns))
    figures = {"Speed against the script": f"{script.seconds / ours.seconds:.1f}x"}
    if quick:
        return figures
    mbox = corpus.write_mbox(folder / "mail.mbox", corpus.generate(size))
    alone = row("`score --workers 1`, CSV", size, run(*score, table, "--workers", 1))
    row("`score`, mbox", size, run(*score, mbox))
    mbox.unlink()
    large = corpus.write_table(folder / "large.csv", corpus.generate(10 * size))
    tenfold = row("`score`, CSV", 10 * size, run(*score, large))

    local, same = out.rename(folder / "local.csv"), True
    runs: dict[str, list[Run]] = {"one worker": [], "two workers": []}
    with local_cluster(1) as one_worker, local_cluster(2) as two_workers:
        for _ in range(ROUNDS):
            for timings, cluster in zip(runs.values(), (one_worker, two_workers), strict=True):
                timings.append(run(*score, large, "--scheduler", cluster.address))
                same &= filecmp.cmp(out, local, shallow=False)
    on_dask = [
        row(f"Dask, {name} (CPU and MB: the client's)", 10 * size, *timings)
        for name, timings in runs.items()
    ]
    return {
        **figures,
        "The same, on one core": f"{script.seconds / alone.seconds:.1f}x",
        "Memory at ten times the size": f"{tenfold.megabytes / ours.megabytes:.2f}x",
        "Two Dask workers against one": f"{on_dask[0].seconds / on_dask[1].seconds:.2f}x",
        "Dask's output is the local output": "yes" if same else "NO",
        "One email, start to exit": start_to_exit(MAILSIFT, "score", "--model", model, one),
        "`--help`": start_to_exit(MAILSIFT, "--help"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--emails", type=int, default=100_000)
    parser.add_argument("--quick", action="store_true", help="only beside the script")
    options = parser.parse_args()
    # Both sides start as installed programs do, from cached bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(Path(folder), options.emails, options.quick)
    print("\n| Measure | Result |\n|---|--:|")
    for name, figure in figures.items():
        print(f"| {name} | {figure} |")


if __name__ == "__main__":
    main()
