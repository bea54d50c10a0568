"""Prometheus metrics, summed over all workers when there are several."""

import os
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

_own = CollectorRegistry()
_requests = Counter("mailsift_requests", "Requests answered.", ["route", "status"], registry=_own)
_seconds = Histogram(
    "mailsift_request_seconds",
    "Time from a request's headers to its reply.",
    ["route"],
    buckets=(0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60),
    registry=_own,
)
_scored = Counter("mailsift_emails_scored", "Emails scored.", registry=_own)
_flagged = Counter("mailsift_emails_flagged", "Emails scored and flagged.", registry=_own)
model_changes = Counter(
    "mailsift_model_changes",
    "New models that a worker took or refused.",
    ["outcome"],
    registry=_own,
)


def count_request(route: str, status: int, seconds: float) -> None:
    requests, times = _series(route, status)
    requests.inc()
    times.observe(seconds)


@cache
def _series(route: str, status: int) -> tuple[Counter, Histogram]:
    return _requests.labels(route, status), _seconds.labels(route)


def count_emails(scored: int, flagged: int) -> None:
    _scored.inc(scored)
    if flagged:
        _flagged.inc(flagged)


def exposition() -> bytes:
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(_own)
    everyone = CollectorRegistry()
    MultiProcessCollector(everyone)  # type: ignore[no-untyped-call]
    return generate_latest(everyone)
