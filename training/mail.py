"""The mail given to training, and which of it may teach what."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from models.tokens import Tokeniser, length, whole_text
from models.vocabulary import Flags, Integers
from sources.errors import InputError
from sources.record import Email
from training.corpus import NON_RESPONSIVE, RESPONSIVE, UNLABELLED, Corpus
from training.meaning.sample import Encoded, Sample
from training.settings import Settings
from training.splitting import FOLDS

_FEWEST_EMAILS = 10
_FEWEST_FOR_RECALL = 10
_DRAWN_FROM_COLLECTION = 0.5
"""The collection is the source of the labelled mail if it has copies of this share of it."""


@dataclass(frozen=True)
class Mail:
    corpus: Corpus
    labels: Integers
    lengths: Integers
    read_whole: Flags
    sample: Sample
    encoded: Encoded | None = None

    @property
    def rows(self) -> Integers:
        return np.arange(len(self.labels))

    @property
    def can_estimate_recall(self) -> bool:
        """Judged on all the mail, so that a trial sets its cut-off as the saved model will."""
        responsive = self.corpus.with_words(self.having(RESPONSIVE, self.rows))
        return len(np.unique(self.corpus.groups[responsive])) >= _FEWEST_FOR_RECALL

    def having(self, label: int, rows: Integers) -> Integers:
        chosen: Integers = rows[self.labels[rows] == label]
        return chosen

    def normal(self, rows: Integers) -> Integers:
        """The rows that may teach what is normal: non-responsive, read whole and not empty."""
        return self.corpus.with_words(self.having(NON_RESPONSIVE, rows[self.read_whole[rows]]))

    def shortage(self, rows: Integers) -> str | None:
        """Why `rows` are too few to train on, if they are."""
        non_responsive = self.normal(rows)
        distinct = len(np.unique(self.corpus.groups[non_responsive]))
        if len(non_responsive) >= _FEWEST_EMAILS and distinct >= FOLDS:
            return None
        return (
            f"Too few non-responsive emails to train on: {len(non_responsive)} with readable text, "
            f"{distinct} of them different. Training needs at least {_FEWEST_EMAILS}, {FOLDS} of "
            "them different. Label rows 0 in a `responsive` column, or give --non-responsive."
        )

    def collection(self, rows: Integers) -> Integers:
        """The unlabelled rows, less the labelled mail if this is the collection that it came from.

        Other copies stay. Taking them out would leave the labelled mail alone with the kinds of
        email that are often duplicated, and the contrast would learn that.
        """
        unlabelled = self.having(UNLABELLED, rows)
        groups = self.corpus.groups[unlabelled]
        labelled = self.corpus.groups[rows[self.labels[rows] != UNLABELLED]]
        if np.isin(labelled, groups).mean() < _DRAWN_FROM_COLLECTION:
            return unlabelled
        copies = Counter(labelled.tolist())
        kept = np.zeros(len(groups), bool)
        for place, group in enumerate(groups.tolist()):
            copies[group] -= 1
            kept[place] = copies[group] < 0
        return unlabelled[kept]


def gather(emails: Iterable[Email], settings: Settings) -> Mail:
    """Tokenise the emails as they stream past, keeping the text of only a sample."""
    codes = {True: RESPONSIVE, False: NON_RESPONSIVE, None: UNLABELLED}
    facts: list[tuple[int, int, bool]] = []

    sample = Sample(settings.seed)

    def texts() -> Iterator[str]:
        for email in emails:
            facts.append((codes[email.responsive], length(email), email.status == "ok"))
            text = whole_text(email)
            sample.offer(codes[email.responsive], text)
            yield text

    corpus = Corpus(Tokeniser(classic=settings.preset == "classic"))
    corpus.extend(texts())
    labels, lengths, read_whole = np.array(facts, np.int64).reshape(-1, 3).T
    mail = Mail(corpus, labels, lengths, read_whole > 0, sample)
    if shortage := mail.shortage(mail.rows):
        raise InputError(shortage)
    return mail
