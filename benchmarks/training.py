"""Time and memory of `mailsift train` with default settings, from start to exit."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.scoring import MAILSIFT, run
from tests.support import corpus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--emails", type=int, default=100_000)
    size = parser.parse_args().emails
    print("| Emails | Labelled | Seconds | Peak MB |\n|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for count, labelled in (size // 100,) * 2, (size // 10,) * 2, (size, size), (size, 2000):
            emails = (
                email if number < labelled else replace(email, responsive=None)
                for number, email in enumerate(corpus.generate(count, labelled=True))
            )
            table = corpus.write_table(Path(folder, "mail.csv"), emails)
            timed = run(MAILSIFT, "train", table, "--out", Path(folder, "model"))
            print(f"| {count:,} | {labelled:,} | {timed.seconds:.0f} | {timed.megabytes:,.0f} |")


if __name__ == "__main__":
    main()
