"""POST /v1/score under wrk: Mailsift beside the careful build, on short and on long mail.

Each has one worker, and they take turns on the same mail. A row is its median round.
"""

import argparse
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks import load
from sources.record import Email
from tests.support.servers import Server, serving

PEERS = ("-m", "benchmarks.http_peers")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
CASES = ((1, 1), (1, 16), (256, 1))
"""Emails in a request, and connections."""


@dataclass(frozen=True)
class Round:
    outcome: load.Outcome
    rate: float
    cpu: float
    """The server's microseconds for each email."""


def measure(server: Server, requests: Path, batch: int, connections: int, seconds: int) -> Round:
    process = psutil.Process(server.process.pid)
    before = sum(process.cpu_times()[:2])
    outcome = load.wrk(server.url, requests, connections, seconds)
    spent = sum(process.cpu_times()[:2]) - before
    if outcome.lost or set(outcome.statuses) - {"200"}:
        raise RuntimeError(f"Requests failed: {outcome}\n{server.log()}")
    # Requests that wrk left behind must not run on into the next server's turn.
    while process.cpu_percent(0.1) > 20:
        pass
    emails = outcome.requests * batch
    return Round(outcome, emails / outcome.seconds, spent / max(emails, 1) * 1e6)


def compare(
    servers: dict[str, Server],
    name: str,
    mail: list[Email],
    file: Path,
    options: argparse.Namespace,
) -> None:
    size = sum(len(email.subject) + len(email.text) for email in mail) / len(mail) / 1000
    for server in servers.values():
        # Every build remembers the stems of the words that it has met.
        for start in range(0, len(mail), 256):
            server.client.post("/v1/score", json={"emails": load.posted(mail[start : start + 256])})
    for batch, connections in CASES:
        bodies = (
            load.raw("POST", "/v1/score", json={"emails": load.posted(mail[n : n + batch])})
            for n in range(0, len(mail) - batch + 1, batch)
        )
        load.write_requests(file, bodies)
        rounds = [
            [measure(s, file, batch, connections, options.seconds) for s in servers.values()]
            for _ in range(options.rounds)
        ]
        medians = {
            service: sorted(turns, key=lambda turn: turn.rate)[len(turns) // 2]
            for service, *turns in zip(servers, *rounds, strict=True)
        }
        for service, row in medians.items():
            print(
                f"| {name}, {size:.0f} kB | {batch} | {connections} | {service} | {row.rate:,.0f} "
                f"| {row.rate / medians['Careful build'].rate:.2f}x "
                f"| {row.outcome.p50:,.2f} | {row.outcome.p99:,.2f} | {row.cpu:,.0f} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=2, help="of each round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--model", type=Path, help="default: train one on energy bids")
    parser.add_argument("--literal", action="store_true", help="add the literal build")
    parser.add_argument("--floor", action="store_true", help="add the route with no scoring")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        model = options.model or load.train(folder / "model")
        table = load.training_table()
        starts = {
            "Careful build": serving("careful", table, program=PEERS, env=ONE_THREAD),
            "Mailsift": serving("--model", model, env=ONE_THREAD),
        }
        if options.literal:
            starts["Literal build"] = serving("literal", table, program=PEERS, env=ONE_THREAD)
        if options.floor:
            starts["Floor (no scoring)"] = serving("floor", model, program=PEERS, env=ONE_THREAD)
        servers = {name: stack.enter_context(start) for name, start in starts.items()}
        print(
            "| Mail | Emails a request | Connections | Service | Emails/s | Against careful ",
            end="",
        )
        print("| p50 ms | p99 ms | CPU µs an email |\n|---|--:|--:|---|--:|--:|--:|--:|--:|")
        for name, mail in ("Maildir", load.unseen_mail()), ("Berkeley", load.long_mail()):
            compare(servers, name, mail, folder / "requests", options)


if __name__ == "__main__":
    main()
