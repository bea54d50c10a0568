"""One turn of continuous active learning, which the live queue and the simulation both run."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sources.record import Email
from training.corpus import UNLABELLED
from training.learner import Learner, Ranking

UNREAD = UNLABELLED


@dataclass(frozen=True)
class Turn:
    order: NDArray[np.intp]
    """The positions of the unread emails, likeliest to be responsive first."""
    ranking: Ranking


class Loop:
    def __init__(self, emails: Iterable[Email], request: str = "", seed: int = 0) -> None:
        self._learner = Learner(map(_unlabelled, emails), request=request, seed=seed)
        self._seed = seed

    def extend(self, emails: Iterable[Email]) -> None:
        self._learner.extend(map(_unlabelled, emails))

    def turn(self, labels: NDArray[np.int8], prior: NDArray[np.float64] | None = None) -> Turn:
        """Fit on the decisions so far (1, 0 or UNREAD for each email) and order the rest."""
        ranking = self._learner.rank(labels, prior)
        # Ties fall at random, or a table sorted by label would seem to have been learned.
        shuffled = np.random.default_rng(self._seed).permutation(len(labels))
        unread = shuffled[labels[shuffled] == UNREAD]
        return Turn(unread[np.argsort(-ranking.scores[unread], kind="stable")], ranking)


def _unlabelled(email: Email) -> Email:
    return email if email.responsive is None else replace(email, responsive=None)
