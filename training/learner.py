"""Ranks a collection under review, again after each batch of decisions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from models.explaining import heaviest_words
from models.ranker import Ranker
from models.tokens import Tokeniser, whole_text
from models.vocabulary import Floats, Integers, Vocabulary
from sources.record import Email
from training.corpus import NON_RESPONSIVE, RESPONSIVE, UNLABELLED, Corpus
from training.expansion import best_matches, query
from training.features import Features, build_features
from training.meaning.vectors import Vectors
from training.reranking import reordered, rerank
from training.supervised import FOR_A_REVIEW, Examples, separate

_LENGTH_SCALE = 0.45
_STAND_INS = 100
_STAND_INS_WORTH, _STAND_INS_WORTH_WITH_MEANING = 15.0, 40.0
_PRIOR_WEIGHT, _FINDS_TO_HALVE_PRIOR = 0.6, 5
_MATCHES_WORTH, _DECISIONS_TO_HALVE_MATCHES = 2, 10
_FINDS_TO_HALVE_REQUEST = 6
_WEAKEST_MATCH = 0.2
"""A match is left out if it is less like the request than this share of the best one."""
_FEWEST_ENCODED = 5
"""Fewer vectors than this have no average to be measured from."""


@dataclass(frozen=True)
class Ranking:
    scores: Floats
    vocabulary: Vocabulary
    ranker: Ranker
    """The part of the fit that rests on words, which is what can be highlighted."""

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
        """Take in more mail. The ranking is on words alone until `use_vectors` is called again."""
        self._corpus.extend(map(whole_text, emails))
        rows = np.arange(len(self._corpus.groups))
        features = build_features(self._corpus, rows, rows[:0], rows[:0], self._request, self._seed)
        # A review has no autoencoder. Length, which its error follows, joins the topics instead.
        length = np.log1p(np.diff(self._corpus.matrix.indptr), dtype=np.float32)
        if len(rows):
            length = _LENGTH_SCALE * (length - length.mean()) / (length.std() or 1)
        self._features = replace(features, topics=np.column_stack([features.topics, length]))
        self.use_vectors(np.zeros((len(rows), 0), np.float32), {})

    def use_vectors(self, encoded: Floats, requests: Mapping[str, Floats]) -> None:
        """Use the encoder's vectors: a row for each email, of zeros if it has none yet."""
        self._vectors, self._asked = Vectors.of(encoded), requests

    def rank(
        self, labels: Integers, prior: Floats | None = None, request: str | None = None
    ) -> Ranking:
        """Score every email. `prior` runs from 0 to 1, and fades as responsive mail is found.

        `request` is a part of the learner's own request, to rank for in place of the whole.
        An email whose label is none of the three takes no part in the fit.
        """
        request = self._request if request is None else request
        is_encoded = self._vectors.is_encoded
        if is_encoded.sum() < _FEWEST_ENCODED:
            return self._fit(self._features, labels, prior, request)
        ranking = self._fit(replace(self._features, meaning=self._vectors), labels, prior, request)
        has_words = np.diff(self._corpus.matrix.indptr) > 0
        if not (has_words & ~is_encoded & (labels == UNLABELLED)).any():
            return ranking
        # Mail that waits to be encoded keeps the very place that its words give it. Meaning only
        # orders the encoded mail among the other places.
        by_words = self._fit(self._features, labels, prior, request)
        rows = np.flatnonzero(is_encoded & (labels == UNLABELLED))
        return replace(by_words, scores=reordered(by_words.scores, rows, ranking.scores[rows]))

    def _fit(
        self, features: Features, labels: Integers, prior: Floats | None, request: str
    ) -> Ranking:
        found, rejected, unread = (
            np.flatnonzero(labels == label) for label in (RESPONSIVE, NON_RESPONSIVE, UNLABELLED)
        )
        # Most unread mail is non-responsive, so a fresh sample of it stands in for that class.
        sample = np.random.default_rng([self._seed, len(unread)]).permutation(unread)[:_STAND_INS]
        worth = _STAND_INS_WORTH_WITH_MEANING if features.meaning.width else _STAND_INS_WORTH
        low = Examples(rejected, sample, worth)
        placed = features.place(request, self._asked.get(request))
        weights = features.by_block(0, 0, 0)
        if placed is not None and len(low):
            weights = _from_request(features, placed, found, low, unread)
        elif len(found) and len(low):
            weights = separate(features, Examples(found), low, FOR_A_REVIEW)
        elif len(rejected) and len(unread):
            # With nothing found yet, move away from what was turned down.
            weights = separate(
                features, Examples(found, sample, 1), Examples(rejected), FOR_A_REVIEW
            )
        scores = features.scores(weights)
        if features.meaning.width and len(found) and len(unread):
            encoded = unread[self._vectors.is_encoded[unread]]
            scores = rerank(features, scores, Examples(found), low, encoded)
        if prior is not None:
            scores = scores + prior * _PRIOR_WEIGHT / (1 + len(found) / _FINDS_TO_HALVE_PRIOR)
        words = weights[: len(features.space.idf) + len(features.space.centre)]
        return Ranking(scores, features.vocabulary, Ranker(features.space, words))


def _from_request(
    features: Features, request: Floats, found: Integers, low: Examples, unread: Integers
) -> Floats:
    """The request's best matches stand in for finds, and both fade as decisions arrive."""
    asked = query(features, request)
    likeness = features.scores(asked)
    decided = len(found) + len(low.rows)
    matches = best_matches(likeness, unread)
    # A rare subject has few matches, and as yet no rejected mail would correct the wrong ones.
    matches = matches[likeness[matches] > _WEAKEST_MATCH * likeness[matches].max(initial=0)]
    high = Examples(found, matches, _MATCHES_WORTH / (1 + decided / _DECISIONS_TO_HALVE_MATCHES))
    fitted = separate(features, high, low, FOR_A_REVIEW, request)
    # At first the request counts as much as the fit does.
    parity = features.scores(fitted).std() / (likeness.std() or 1)
    weights: Floats = fitted + parity / (1 + len(found) / _FINDS_TO_HALVE_REQUEST) * asked
    return weights
