"""Prometheus metrics, summed over all workers when there are several."""

import asyncio
import collections
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, InfoMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from models.model import Model, WordCount
from models.result import Result
from sources.record import Status

_FLUSH_SECONDS = 0.01

_registry = CollectorRegistry()
_requests = Counter(
    "mailsift_requests", "Requests answered.", ["route", "status"], registry=_registry
)
_seconds = Histogram(
    "mailsift_request_seconds",
    "Time from a request's headers to its reply.",
    ["route"],
    buckets=(0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60),
    registry=_registry,
)
_scored = Counter("mailsift_emails_scored", "Emails scored.", registry=_registry)
_flagged = Counter("mailsift_emails_flagged", "Emails scored and flagged.", registry=_registry)
_statuses = Counter(
    "mailsift_emails_by_status",
    "Emails scored, by how much was read.",
    ["status"],
    registry=_registry,
)
_by_status = {status: _statuses.labels(status) for status in get_args(Status)}
_percentiles = Histogram(
    "mailsift_percentile",
    "Percentiles of the emails read whole. Flat while ordinary mail is as it was in training.",
    buckets=range(10, 101, 10),
    registry=_registry,
)
_words = Counter("mailsift_words", "The different words of each email scored.", registry=_registry)
_unknown_words = Counter(
    "mailsift_unknown_words", "Those of them that the model did not know.", registry=_registry
)
model_changes = Counter(
    "mailsift_model_changes",
    "New models that a worker took or refused.",
    ["outcome"],
    registry=_registry,
)


class Observed(NamedTuple):
    """What the metrics learn from some scored mail. It may come from another process."""

    statuses: list[Status]
    flagged: int
    percentiles: list[float]
    words: WordCount

    @classmethod
    def of(cls, results: list[Result], words: WordCount) -> "Observed":
        statuses, flagged, percentiles = [], 0, []
        for result in results:
            statuses.append(result["status"])
            flagged += result["flagged"]
            # The calibration holds only mail that was read whole.
            if result["percentile"] is not None and result["status"] == "ok":
                percentiles.append(result["percentile"])
        return cls(statuses, flagged, percentiles, words)


class _Buffer:
    """Holds the counts of a few milliseconds, and passes them to Prometheus together.

    Counting each request by itself would take a tenth of the time of a small one.
    """

    def __init__(self) -> None:
        self.requests: list[tuple[str, int, float]] = []
        self.emails: list[Observed] = []
        self._flushing_on: asyncio.AbstractEventLoop | None = None

    def flush_soon(self) -> None:
        if self._flushing_on is not (loop := asyncio.get_running_loop()):
            self._flushing_on = loop
            loop.call_later(_FLUSH_SECONDS, self.flush)

    def flush(self) -> None:
        requests, emails = self.requests, self.emails
        self.requests, self.emails, self._flushing_on = [], [], None
        for (route, status), count in collections.Counter(r[:2] for r in requests).items():
            _requests.labels(route, status).inc(count)
        for route, _, seconds in requests:
            _times(route).observe(seconds)
        statuses = [status for observed in emails for status in observed.statuses]
        _scored.inc(len(statuses))
        _flagged.inc(sum(observed.flagged for observed in emails))
        for name in set(statuses):
            _by_status[name].inc(statuses.count(name))
        for observed in emails:
            for percentile in observed.percentiles:
                _percentiles.observe(percentile)
        _words.inc(sum(observed.words.total for observed in emails))
        _unknown_words.inc(sum(observed.words.unknown for observed in emails))


_buffer = _Buffer()


def count_request(route: str, status: int, seconds: float) -> None:
    _buffer.requests.append((route, status, seconds))
    _buffer.flush_soon()


def count_emails(observed: Observed) -> None:
    _buffer.emails.append(observed)
    _buffer.flush_soon()


@cache
def _times(route: str) -> Histogram:
    return _seconds.labels(route)


async def exposition(model: Model | None) -> bytes:
    # In this time every other worker flushes what it has answered so far.
    await asyncio.sleep(2 * _FLUSH_SECONDS)
    _buffer.flush()
    source = _registry
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        source = CollectorRegistry()
        MultiProcessCollector(source)  # type: ignore[no-untyped-call]
    return await asyncio.to_thread(generate_latest, _WithModel(source, model))


@dataclass(frozen=True)
class _WithModel(Collector):
    """Adds what is worked out for each scrape, so that a replaced model leaves nothing behind."""

    source: Collector
    model: Model | None

    def collect(self) -> Iterator[Metric]:
        families = {family.name: family for family in self.source.collect()}
        yield from families.values()
        if self.model is None:
            return
        facts = {"model": self.model.id, "method": self.model.method}
        yield InfoMetricFamily("mailsift_model", "The model being served.", facts)
        unknown, total = (
            families[name].samples[0].value for name in ("mailsift_unknown_words", "mailsift_words")
        )
        yield GaugeMetricFamily(
            "mailsift_unknown_words_ratio",
            "The share of words that the model did not know, since the service started.",
            unknown / total if total else 0,
        )
        if (expected := self.model.card.unknown_words) is not None:
            yield GaugeMetricFamily(
                "mailsift_expected_unknown_words_ratio",
                "The share to expect of mail like that which the model learned from.",
                expected,
            )
