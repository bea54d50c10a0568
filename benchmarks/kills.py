"""Kills the server (SIGKILL) while four reviewers decide, and counts the decisions lost.

uv run python -m benchmarks.kills [--kills 50]
"""

import argparse
import tempfile
from pathlib import Path

from tests.support.killing import run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory() as folder:
        acknowledged, lost = run(Path(folder, "killed.matter"), kills)
    print("| Kills | Decisions acknowledged | Lost |\n|---|---|---|")
    print(f"| {kills} | {acknowledged:,} | {lost} |")


if __name__ == "__main__":
    main()
