"""The words that OCR finds on synthetic scans, and its speed on one core and on two.

uv run python -m benchmarks.ocr
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

from tests.support.scanner import mailed, printed, prose, saved, scanned, share_found

TURNS = (2, 92, -2, 2, -2, 2)
"""Degrees. Every page is skewed, and one in six lies on its side."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=18)
    texts = [prose(seed) for seed in range(parser.parse_args().pages)]
    pages = [scanned(printed(text), n, TURNS[n % len(TURNS)]) for n, text in enumerate(texts)]
    shapes = {
        "One PDF": [saved("PDF", *pages)],
        "An email a page": [saved("PDF", page) for page in pages],
    }
    cores = sorted(os.sched_getaffinity(0))
    print("| Input | Words found | Worst page | One core | Two cores | Speed-up |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, files in shapes.items():
        with tempfile.TemporaryDirectory() as folder:
            for number, file in enumerate(files):
                Path(folder, f"{number:05}.eml").write_bytes(mailed("scan.pdf", file))
            (one, _), (two, found) = read(folder, cores[:1]), read(folder, cores[:2])
        shares = [share_found(*pair) for pair in zip(texts, found, strict=True)]
        print(
            f"| {name} | {fmean(shares):.1%} | {min(shares):.1%} | {one / len(pages):.2f} s a page "
            f"| {two / len(pages):.2f} s a page | {one / two:.2f} |"
        )


def read(folder: str, cores: list[int]) -> tuple[float, list[str]]:
    """The seconds that the whole command takes, and the text of each page."""
    began = time.perf_counter()
    lines = subprocess.check_output(
        [sys.executable, "-m", "cli", "read", folder],
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    ).splitlines()
    seconds = time.perf_counter() - began
    texts = [json.loads(line)["attachments"][0]["text"] for line in lines]
    return seconds, [page for text in texts for page in text.split("\n\n")]


if __name__ == "__main__":
    main()
