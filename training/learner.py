"""Ranks a collection under review, again after each batch of decisions."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from models.explaining import heaviest_words
from models.ranker import Ranker
from models.tokens import Tokeniser, whole_text
from models.vocabulary import Floats, Integers, Vocabulary
from sources.record import Email
from training.corpus import NON_RESPONSIVE, RESPONSIVE, UNLABELLED, Corpus
from training.features import build_features
from training.supervised import examples, separate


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
        self._features = build_features(
            self._corpus, rows, rows[:0], rows[:0], self._request, self._seed
        )

    def rank(self, labels: Integers, prior: Floats | None = None) -> Ranking:
        features = self._features
        high = np.flatnonzero(labels == RESPONSIVE)
        unread = np.random.default_rng(self._seed).permutation(np.flatnonzero(labels == UNLABELLED))
        low = np.concatenate([np.flatnonzero(labels == NON_RESPONSIVE), unread[:100]])
        weights = features.on_topics(0 * features.space.centre)
        if examples(features, len(high)) and len(low):
            weights = separate(features, high, low)
        scores = features.scores(weights) + (0 if prior is None or len(high) else prior)
        return Ranking(scores, features.vocabulary, Ranker(features.space, weights))
