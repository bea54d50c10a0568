"""One turn of continuous active learning, which the live queue and the simulation both run.

Each numbered request has a ranking of its own, and the queue takes from them in turn. One ranking
for them all would learn the commonest request first, and reach a rare one last.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from models.vocabulary import Floats
from sources.record import Email
from training.corpus import UNLABELLED
from training.learner import Learner, Ranking
from training.meaning.encoder import Encoder
from training.request import subject_of

UNREAD = UNLABELLED
LEFT_OUT = -2
"""The label of an email that is neither to be read nor learned from."""

Labels = NDArray[np.int8]
Positions = NDArray[np.intp]

_WHOLE = 0
"""This takes the place of a request's number for the ranking that learns from every find."""
_HEAD_START = 5
"""Every request starts with so many finds, or its first few would swing its share of the queue."""
_DRY_SPELL = 50
"""So many decisions without a find halve a request's share, since it may have no more mail."""
_LEAST_FRESHNESS = 0.1
_STALE_SHARE = 0.02
"""A request with no new find is fitted again once the decisions have changed by this share."""
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Turn:
    order: Positions
    """The positions of the unread emails, in the order in which to read them."""
    ranking: Ranking
    """The ranking by responsiveness to any request."""
    reasons: Sequence[Ranking]
    """The ranking that gave each email of `order` its place."""


@dataclass(frozen=True)
class _Fit:
    labels: Labels
    prior: NDArray[np.float64] | None
    ranking: Ranking


class Loop:
    def __init__(
        self,
        emails: Iterable[Email],
        request: str = "",
        seed: int = 0,
        requests: Mapping[int, str] | None = None,
    ) -> None:
        """`request` describes the whole review, and `requests` its parts, numbered from 1."""
        self._request, self._requests = request, dict(requests or {})
        words = "\n".join(filter(None, [request, *self._requests.values()]))
        self._learner = Learner(map(_unlabelled, emails), request=words, seed=seed)
        self._texts = [words, *self._requests.values()]
        self._seed = seed
        self._fits: dict[int, _Fit] = {}
        self._latest_finds: dict[int, tuple[int, int]] = {}

    def extend(self, emails: Iterable[Email]) -> None:
        self._learner.extend(map(_unlabelled, emails))
        self._fits.clear()

    def use_vectors(self, vectors: Floats, encoder: Encoder | None) -> None:
        """Rank by meaning too. An email whose row is zeros is still to be encoded."""
        asked = encoder.encode([subject_of(text) for text in self._texts]) if encoder else ()
        self._learner.use_vectors(vectors, dict(zip(self._texts, asked, strict=False)))
        self._fits.clear()

    def turn(
        self,
        labels: Labels,
        prior: NDArray[np.float64] | None = None,
        answers: Mapping[int, Positions] | None = None,
        wanted: NDArray[np.bool_] | None = None,
    ) -> Turn:
        """Fit on the decisions so far (1, 0 or UNREAD for each email) and order the rest.

        `answers` gives the emails coded to each request, and `wanted` those that may be queued.
        """
        whole = self._learner.rank(labels, prior)
        # Ties fall at random, or a table sorted by label would seem to have been learned.
        shuffled = np.random.default_rng(self._seed).permutation(len(labels))
        queued = labels == UNREAD if wanted is None else (labels == UNREAD) & wanted
        unread = shuffled[queued[shuffled]]
        decided = int(np.isin(labels, (0, 1)).sum())

        finds = {number: np.zeros(len(labels), bool) for number in self._requests}
        unnumbered = labels == 1
        for number, found in finds.items():
            found[(answers or {}).get(number, [])] = True
            found &= labels == 1
            unnumbered &= ~found
        rankings, shares = [], []
        for number, found in finds.items():
            # Mail that is responsive to another request is an example of what this one is not.
            own = np.where(labels == 1, found, labels).astype(np.int8)
            own[unnumbered] = LEFT_OUT
            rankings.append(self._ranking_for(number, own, prior, decided))
            shares.append(self._share(number, int(found.sum()), decided))
        if self._request or unnumbered.any() or not rankings:
            rankings.append(whole)
            shares.append(self._share(_WHOLE, int(unnumbered.sum()), decided))
        order, sources = _in_turns(unread, rankings, shares, decided)
        return Turn(order, whole, [rankings[source] for source in sources.tolist()])

    def _ranking_for(
        self, number: int, labels: Labels, prior: NDArray[np.float64] | None, decided: int
    ) -> Ranking:
        """One request's ranking. A fit is slow, so it is kept until it has something to learn."""
        fit = self._fits.get(number)
        if (
            fit is None
            or fit.prior is not prior
            or not np.array_equal(fit.labels == 1, labels == 1)
            or (fit.labels != labels).sum() > _STALE_SHARE * decided
        ):
            ranking = self._learner.rank(labels, prior, self._requests[number])
            fit = self._fits[number] = _Fit(labels, prior, ranking)
        return fit.ranking

    def _share(self, number: int, found: int, decided: int) -> float:
        """A request's share of the queue. One with few finds gains most recall from the next."""
        before, at = self._latest_finds.get(number, (-1, 0))
        at = decided if found > before else min(at, decided)
        self._latest_finds[number] = found, at
        freshness = max(_LEAST_FRESHNESS, _DRY_SPELL / (_DRY_SPELL + decided - at))
        return float(freshness / np.sqrt(found + _HEAD_START))


def _in_turns(
    unread: Positions, rankings: Sequence[Ranking], shares: Sequence[float], decided: int
) -> tuple[Positions, Positions]:
    """One order in which each ranking has its share of any stretch, and each email's ranking."""
    # Steps of the golden ratio spread evenly. They run on from the decisions so far, since the
    # queue is made anew after each one and would otherwise always open with the same request.
    steps = (decided + np.arange(len(unread))) * _GOLDEN % 1
    owners = np.searchsorted(np.cumsum(shares) / sum(shares), steps)
    places = np.empty((len(rankings), len(unread)), np.intp)
    for owner, ranking in enumerate(rankings):
        best_first = np.argsort(-ranking.scores[unread], kind="stable")
        turns = np.flatnonzero(owners == owner)
        after_them = len(unread) + np.arange(len(unread) - len(turns))
        places[owner, best_first] = np.concatenate([turns, after_them])
    order = np.argsort(places.min(axis=0), kind="stable")
    return unread[order], places.argmin(axis=0)[order]


def _unlabelled(email: Email) -> Email:
    return email if email.responsive is None else replace(email, responsive=None)
