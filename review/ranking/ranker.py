"""Keeps a matter's saved ranking up to date with its decisions."""

import json
import time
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
    from review.ranking.loop import Loop

SAVED = 2_000
"""How much of the ranking is saved: more than a team reads while the next one is made."""
_SCREENED = 12
"""So many are screened for privilege before a ranking is saved, and no reviewer waits for that."""
_EXPLAINED = 40
_HIGHLIGHTED = 6
_SETTLE_SECONDS = 1


class Ranker:
    def __init__(self, matter: Matter, encoding: Encoding | None = None) -> None:
        self._matter, self._encoding = matter, encoding
        self._vectors = VectorCopy(0)
        self._understood: object = None
        self._loop: Loop | None = None
        self._asked: tuple[str, dict[int, str]] = "", {}
        self._size = 0
        self._growing = (0, 0.0)
        self._revised: object = None
        self._revising: tuple[object, float] = (None, 0.0)
        self._start: object = None
        self._prior: NDArray[np.float64] | None = None
        self._seen: object = None
        self._fitted: object = None

    def refit(self) -> bool:
        """Rank again if anything has changed. Tells whether it did."""
        matter = self._matter
        self._take_in_mail()
        self._take_in_meaning()
        logged, origin = log.last(matter), (self._size, self._asked, start.state(matter))
        seen = logged, origin, scope.fingerprint(matter), self._understood
        if self._loop is None or self._seen == seen:
            return False
        began = time.perf_counter()
        if origin != self._start:
            self._prior, self._start = start.prior(matter, self._size), origin
        labels, wanted = self._labels()
        answers = self._answers()
        coded = [each.tobytes() for each in (labels, wanted, *answers.values())]
        if self._fitted == (fitted := (coded, origin, self._understood)):
            self._seen = seen
            return False
        turn = self._loop.turn(labels, self._prior, answers, wanted)
        head = (turn.order[:SAVED] + 1).tolist()
        explained = (
            ranking.terms(next(store.emails(matter, n, n)))
            for n, ranking in zip(head[:_EXPLAINED], turn.reasons, strict=False)
        )
        terms = [[term for term in each if len(term) > 2][:_HIGHLIGHTED] for each in explained]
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
            matter.set("ranked_from", state.origin_of(*self._asked, origin[2]))
        self._seen, self._fitted = seen, fitted
        return True

    def _take_in_mail(self) -> None:
        matter = self._matter
        size, asked = matter.size(), (matter.setting("request", ""), requests.every(matter))
        if size != self._growing[0]:
            self._growing = size, time.monotonic()
        revised = matter.setting("revised")
        if revised != self._revising[0]:
            self._revising = revised, time.monotonic()
        # Text that has changed is taken in once a run of changes has paused.
        is_outdated = (
            revised != self._revised and time.monotonic() > self._revising[1] + _SETTLE_SECONDS
        )
        if size and (self._loop is None or asked != self._asked or is_outdated):
            from review.ranking.loop import Loop

            self._loop = None
            self._loop = Loop(store.emails(matter, 1, size), asked[0], requests=asked[1])
            self._asked, self._size, self._revised = asked, size, revised
            self._seen = self._fitted = self._understood = None
            self._vectors = VectorCopy(size)
        # Taking in mail refits the features, so it waits for a load to pause.
        elif (
            self._loop
            and self._size < size
            and time.monotonic() > self._growing[1] + _SETTLE_SECONDS
        ):
            self._loop.extend(store.emails(matter, self._size + 1, size))
            self._size, self._vectors, self._understood = size, VectorCopy(size), None

    def _take_in_meaning(self) -> None:
        if self._loop is None:
            return
        self._vectors.catch_up(self._matter)
        encoder = self._encoding.encoder if self._encoding else None
        if encoder and encoder.digest != self._vectors.state[0]:
            encoder = None
        if self._understood != (understood := (self._vectors.state, encoder)):
            self._loop.understand(self._vectors.table, encoder)
            self._understood = understood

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
            # Thousands of hits coded unread would teach the queue their search, not the request.
            labels[where("responsive IS NOT NULL AND in_bulk")] = LEFT_OUT
            retired = self._matter.column(
                "SELECT number - 1 FROM retired WHERE number <= ?", [self._size]
            )
            wanted[retired] = False
            wanted[where(f"(status != 'ok' OR skipped > 0 OR NOT {scope.INSIDE})")] = False
        return labels, wanted

    def _answers(self) -> dict[int, NDArray[np.intp]]:
        sql = "SELECT email - 1 FROM codes WHERE kind = 'request' AND value = ? AND email <= ?"
        return {
            number: np.array(self._matter.column(sql, [str(number), self._size]), dtype=np.intp)
            for number in self._asked[1]
        }


def rank_once(matter: Matter) -> None:
    """Save a first ranking, if there is anything to rank by, so that no reviewer waits for it."""
    if state.has_examples(matter) and state.origin(matter) != matter.setting("ranked_from"):
        Ranker(matter).refit()
