"""The other ways to score the same mail, beside plain JSON: `explain`, uploads and the client."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import orjson
import pandas as pd

from benchmarks import load
from client.mailsift import Client
from tests.support import corpus
from tests.support.servers import serving

BATCH = 256


def quickest(run: Callable[[], object]) -> float:
    """Of three runs, the first of which warms the service."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--emails", type=int, default=1024)
    parser.add_argument("--model", type=Path, help="default: train one on energy bids")
    options = parser.parse_args()
    mail = load.long_mail()[: options.emails]
    batches = [load.posted(mail[n : n + BATCH]) for n in range(0, len(mail), BATCH)]
    frame = pd.DataFrame(load.posted(mail))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = corpus.write_table(folder / "mail.csv", mail)
        files = [folder / f"{email.id}.eml" for email in mail]
        for file, email in zip(files, mail, strict=True):
            file.write_bytes(corpus.mime(email))
        model = options.model or load.train(folder / "model")
        with serving("--model", model) as server, Client(server.url, "") as client:

            def post(**more: object) -> None:
                for emails in batches:
                    body = orjson.dumps({"emails": emails, **more})
                    server.client.post("/v1/score", content=body).raise_for_status()

            ways: dict[str, Callable[[], object]] = {
                "JSON, in batches of 256": post,
                "The same with `explain`": lambda: post(explain=True),
                "The client, with texts": lambda: client.score(load.posted(mail)),
                "The client, with a frame": lambda: client.score_frame(frame),
                "One uploaded CSV": lambda: client.score_files(table),
                "Uploaded .eml files": lambda: client.score_files(files),
            }
            print("| Way | Emails a second |\n|---|--:|")
            for way, run in ways.items():
                print(f"| {way} | {len(mail) / quickest(run):,.0f} |", flush=True)


if __name__ == "__main__":
    main()
