"""Ranks a collection under review, again after each batch of decisions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from models.explaining import heaviest_words
from models.ranker import Ranker
from models.tokens import Tokeniser, whole_text
from models.vocabulary import Floats, Integers, Vocabulary
from sources.record import Email
from training.corpus import NON_RESPONSIVE, RESPONSIVE, UNLABELLED, Corpus
from training.features import build_features
from training.supervised import FOR_A_REVIEW, Side, examples, separate

_LENGTH_SCALE = 0.45
_STAND_INS, _STAND_INS_WORTH = 100, 15.0


@dataclass(frozen=True)
class Ranking:
    scores: Floats
    vocabulary: Vocabulary
    ranker: Ranker

    def terms(self, email: Email) -> list[str]:
        """The words, as written, that raise an email's score most."""
        text = whole_text(email)
        bag = self.vocabulary.bags([text])
        return heaviest_words(text, self.vocabulary, bag, self.ranker.contributions(bag))


class Learner:
    def __init__(self, emails: Iterable[Email], request: str = "", seed: int = 0) -> None:
        self._corpus = Corpus(Tokeniser())
        self._request = request
        self._seed = seed
        self.extend(emails)

    def extend(self, emails: Iterable[Email]) -> None:
        self._corpus.extend(map(whole_text, emails))
        rows = np.arange(len(self._corpus.groups))
        features = build_features(self._corpus, rows, rows[:0], rows[:0], self._request, self._seed)
        # A review has no autoencoder. Length, which its error follows, joins the topics instead.
        length = np.log1p(np.diff(self._corpus.matrix.indptr), dtype=np.float32)
        if len(rows):
            length = _LENGTH_SCALE * (length - length.mean()) / (length.std() or 1)
        self._features = replace(features, topics=np.column_stack([features.topics, length]))

    def rank(
        self, labels: Integers, prior: Floats | None = None, request: str | None = None
    ) -> Ranking:
        """Score every email. `prior` runs from 0 to 1, and fades as responsive mail is found.

        `request` is a part of the learner's own request, to rank for in place of the whole.
        An email whose label is none of the three takes no part in the fit.
        """
        placed = self._features.request if request is None else self._features.place(request)
        features = replace(
            self._features, request=None if placed is None else np.pad(placed, (0, 1))
        )
        found, rejected, unread = (
            np.flatnonzero(labels == label) for label in (RESPONSIVE, NON_RESPONSIVE, UNLABELLED)
        )
        # Most unread mail is non-responsive, so a fresh sample of it stands in for that class.
        sample = np.random.default_rng([self._seed, len(unread)]).permutation(unread)[:_STAND_INS]
        weights: Floats = np.zeros(features.terms.shape[1] + features.topics.shape[1], np.float32)
        if examples(features, found) and len(rejected) + len(unread):
            low = Side(rejected, sample, _STAND_INS_WORTH)
            weights = separate(features, Side(found), low, FOR_A_REVIEW)
        elif len(rejected) and len(unread):
            # With nothing found yet, move away from what was turned down.
            weights = separate(features, Side(found, sample, 1), Side(rejected))
        scores = features.scores(weights)
        if prior is not None:
            scores = scores + prior * 3 / (5 + len(found))
        return Ranking(scores, features.vocabulary, Ranker(features.space, weights[:-1]))
