"""Keeps a matter's saved ranking up to date with its decisions."""

import json
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from review.privilege import screening
from review.ranking import start, state
from review.ranking.encoding import Encoding
from review.ranking.vectors import VectorCopy
from review.search import scope
from review.storage import likelihood, log, requests, store
from review.storage.matter import Matter

if TYPE_CHECKING:
    # The loop loads SciPy and scikit-learn, which most commands that import this do not need.
    from review.ranking.loop import Loop, Turn

_SAVED = 2_000
"""So many places of the queue are saved, which is more than a team reads between two fits."""
_SCREENED = 40
"""So many are screened for privilege before a ranking is saved, and no reviewer waits for that."""
_EXPLAINED = 40
_HIGHLIGHTED, _SHORTEST_HIGHLIGHT = 6, 3
_SETTLE_SECONDS = 1


@dataclass(frozen=True)
class _Requests:
    whole: str
    numbered: dict[int, str]


class _Watch:
    """Tells when a value has stopped changing."""

    def __init__(self) -> None:
        self._value: object = None
        self._changed_at = 0.0

    def has_settled(self, value: object) -> bool:
        if value != self._value:
            self._value, self._changed_at = value, time.monotonic()
        return time.monotonic() > self._changed_at + _SETTLE_SECONDS


class QueueRanker:
    """Holds a matter's mail in memory, and remembers what each step was last done for."""

    def __init__(self, matter: Matter, encoding: Encoding | None = None) -> None:
        self._matter, self._encoding = matter, encoding
        self._loop: Loop | None = None
        self._requests = _Requests("", {})
        self._size = 0
        self._revised: object = None
        self._size_watch, self._revised_watch = _Watch(), _Watch()
        self._vectors = VectorCopy(0)
        self._vectors_in_use: object = None
        self._prior: NDArray[np.float64] | None = None
        self._prior_for: object = None
        self._checked_for: object = None
        self._fitted_for: object = None

    def refit(self) -> bool:
        """Rank again if anything has changed, and tell whether it had."""
        matter = self._matter
        self._take_in_mail()
        self._take_in_vectors()
        logged, started = log.last(matter), start.state(matter)
        origin = self._size, self._requests, started
        checked_for = logged, origin, scope.fingerprint(matter), self._vectors_in_use
        if self._loop is None or self._checked_for == checked_for:
            return False
        began = time.perf_counter()
        if origin != self._prior_for:
            self._prior, self._prior_for = start.prior(matter, self._size), origin
        labels, wanted = self._labels()
        answers = self._answers()
        # Much that is logged, such as a note or a tag, changes nothing that a fit learns from.
        coded = [each.tobytes() for each in (labels, wanted, *answers.values())]
        fitted_for = coded, origin, self._vectors_in_use
        has_changed = fitted_for != self._fitted_for
        if has_changed:
            self._save(
                self._loop.turn(labels, self._prior, answers, wanted), logged, started, began
            )
        self._checked_for, self._fitted_for = checked_for, fitted_for
        return has_changed

    def _save(self, turn: "Turn", logged: int, started: list[object], began: float) -> None:
        matter = self._matter
        head = (turn.order[:_SAVED] + 1).tolist()
        explained = (
            ranking.terms(next(store.emails(matter, n, n)))
            for n, ranking in zip(head[:_EXPLAINED], turn.reasons, strict=False)
        )
        terms = [
            [term for term in each if len(term) >= _SHORTEST_HIGHLIGHT][:_HIGHLIGHTED]
            for each in explained
        ]
        terms += [[]] * (len(head) - len(terms))
        screening.prepare(matter, head[:_SCREENED])
        with matter.writing(durable=False):
            matter.run("DELETE FROM ranking")
            matter.run_many(
                "INSERT INTO ranking (email, terms) "
                "SELECT number, ?2 FROM emails WHERE number = ?1",
                zip(head, map(json.dumps, terms), strict=True),
            )
            likelihood.save(matter, turn.ranking.scores)
            seconds = time.perf_counter() - began
            matter.set(
                "ranked", {"at": log.now(), "log": logged, "seconds": seconds, "size": self._size}
            )
            origin = state.origin_of(self._requests.whole, self._requests.numbered, started)
            matter.set("ranked_from", origin)

    def _take_in_mail(self) -> None:
        """New or revised text refits the features, so it is taken in once the changes pause."""
        matter = self._matter
        size, revised = matter.size(), matter.setting("revised")
        asked = _Requests(matter.setting("request", ""), requests.every(matter))
        has_grown = self._size_watch.has_settled(size) and size > self._size
        is_outdated = self._revised_watch.has_settled(revised) and revised != self._revised
        if size and (self._loop is None or asked != self._requests or is_outdated):
            from review.ranking.loop import Loop

            self._loop = None  # Its memory is freed before the next is built.
            self._loop = Loop(store.emails(matter, 1, size), asked.whole, requests=asked.numbered)
            self._requests, self._revised = asked, revised
            self._checked_for = self._fitted_for = None
        elif self._loop and has_grown:
            self._loop.extend(store.emails(matter, self._size + 1, size))
        else:
            return
        self._size, self._vectors, self._vectors_in_use = size, VectorCopy(size), None

    def _take_in_vectors(self) -> None:
        if self._loop is None:
            return
        vectors = self._vectors
        vectors.catch_up(self._matter)
        encoder = self._encoding.encoder if self._encoding else None
        if encoder and encoder.digest != vectors.maker:
            encoder = None
        if self._vectors_in_use != (latest := (vectors.maker, vectors.last, encoder)):
            self._loop.use_vectors(vectors.table, encoder)
            self._vectors_in_use = latest

    def _labels(self) -> tuple[NDArray[np.int8], NDArray[np.bool_]]:
        """The label of each email, and whether it belongs in the ranked queue."""
        from review.ranking.loop import LEFT_OUT, UNREAD

        labels = np.full(self._size, UNREAD, dtype=np.int8)
        wanted = np.ones(self._size, dtype=bool)

        def where(condition: str) -> NDArray[np.intp]:
            sql = f"SELECT number - 1 FROM emails e WHERE {condition} AND +number <= ?"
            return np.array(self._matter.column(sql, [self._size]), dtype=np.intp)

        with self._matter.snapshot():
            labels[where("responsive = 1")] = 1
            # What could be read of partial mail is no example of what is not responsive.
            labels[where("responsive = 0 AND status = 'ok'")] = 0
            # Hits that were coded in bulk, unread, would teach the queue their search's words.
            labels[where("responsive IS NOT NULL AND in_bulk")] = LEFT_OUT
            retired = self._matter.column(
                "SELECT number - 1 FROM retired WHERE number <= ?", [self._size]
            )
            wanted[retired] = False
            wanted[where(f"(status != 'ok' OR skipped > 0 OR NOT {scope.IN_SCOPE})")] = False
        return labels, wanted

    def _answers(self) -> dict[int, NDArray[np.intp]]:
        sql = "SELECT email - 1 FROM codes WHERE kind = 'request' AND value = ? AND email <= ?"
        return {
            number: np.array(self._matter.column(sql, [str(number), self._size]), dtype=np.intp)
            for number in self._requests.numbered
        }


def rank_once(matter: Matter) -> None:
    """Save a first ranking, if there is anything to rank by, so that no reviewer waits for it."""
    if state.has_examples(matter) and state.origin(matter) != matter.setting("ranked_from"):
        QueueRanker(matter).refit()
