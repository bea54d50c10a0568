"""A trained model: from emails to results."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from models.autoencoder import Autoencoder
from models.calibration import Calibration
from models.card import Method, ModelCard
from models.explaining import heaviest_words
from models.ranker import Ranker
from models.result import Result
from models.tokens import whole_text
from models.vocabulary import BATCH, Bags, Flags, Floats, Vocabulary
from sources.errors import InputError
from sources.record import Email

OneOrMany = TypeVar("OneOrMany", bool, Flags)


@dataclass(frozen=True)
class Limits:
    threshold: float
    cutoff: float
    flag_outliers: bool = False
    """Flag every outlier too, so that a threshold set by itself is never without effect."""
    false_positive_rate: float | None = None
    """The rate that both limits were set by, if they were."""

    def verdicts(
        self, errors: Any, scores: Any, incomplete: OneOrMany
    ) -> tuple[OneOrMany, OneOrMany]:
        """Which emails are outliers, and which a person should read: of one, or of arrays."""
        outliers: OneOrMany = errors > self.threshold
        flagged: OneOrMany = (scores > self.cutoff) | incomplete
        return outliers, flagged | outliers if self.flag_outliers else flagged


class NoCalibrationError(InputError):
    """A false-positive rate was asked of a model whose bundle is too old to know one."""


@dataclass
class WordCount:
    """The different words of each email, added up, and those outside the model's vocabulary."""

    total: int = 0
    unknown: int = 0


@dataclass(frozen=True)
class Model:
    vocabulary: Vocabulary
    autoencoder: Autoencoder
    ranker: Ranker | None
    threshold: float
    cutoff: float
    card: ModelCard
    report: dict[str, Any] = field(default_factory=dict)
    id: str = ""
    """The checksum of the bundle that it was loaded from."""
    calibration: Calibration | None = None

    @property
    def method(self) -> Method:
        return self.card.method

    def limits(
        self,
        threshold: float | None = None,
        cutoff: float | None = None,
        false_positive_rate: float | None = None,
    ) -> Limits:
        """The limits in force when a caller sets either, both, neither, or a rate for both."""
        if false_positive_rate is not None:
            if threshold is not None or cutoff is not None:
                raise InputError(
                    "A false-positive rate sets both limits, so give no threshold or cutoff too."
                )
            return self._limits_for(false_positive_rate)
        for name, value in ("threshold", threshold), ("cutoff", cutoff):
            if value is not None and not math.isfinite(value):
                raise InputError(f"The {name} must be a finite number.")
        only_threshold = threshold is not None and cutoff is None
        if threshold is None:
            threshold = self.threshold
        if cutoff is None:
            cutoff = self.cutoff if self.ranker else threshold
        return Limits(threshold, cutoff, flag_outliers=only_threshold)

    def _limits_for(self, rate: float) -> Limits:
        if not 0 < rate < 1:
            raise InputError("The false-positive rate must be between 0 and 1: 0.05 means 5%.")
        if self.calibration is None:
            raise NoCalibrationError(
                "This model was saved by an earlier release, without the calibration that a "
                "false-positive rate needs. Retrain it, or set a cutoff."
            )
        errors, scores = self.calibration.errors, self.calibration.scores
        return Limits(
            errors.limit(rate), scores.limit(rate), false_positive_rate=scores.nearest_rate(rate)
        )

    def score(
        self,
        emails: Sequence[Email],
        limits: Limits,
        explain: bool = False,
        words: WordCount | None = None,
    ) -> list[Result]:
        """A result for each email. Their known and unknown words are added to `words`, if given."""
        results: list[Result] = []
        for start in range(0, len(emails), BATCH):
            batch = emails[start : start + BATCH]
            bags = self.vocabulary.bags([whole_text(email) for email in batch])
            errors, scores = self.measure(bags)
            figures = errors.tolist(), scores.tolist(), self._percentiles(scores)
            for row, (email, error, score, rank) in enumerate(zip(batch, *figures, strict=True)):
                outlier, flagged = limits.verdicts(error, score, email.status != "ok")
                result: Result = {
                    "id": email.id,
                    "status": email.status,
                    "reason": email.reason,
                    "reconstruction_error": error,
                    "outlier": outlier,
                    "score": score,
                    "flagged": flagged,
                    # A low percentile would read as a verdict on mail that nobody could read.
                    "percentile": None if email.status == "unreadable" else rank,
                }
                if explain:
                    result["terms"] = self._terms(whole_text(email), bags.row(row), error)
                results.append(result)
            if words:
                words.total += len(bags.columns)
                words.unknown += int(np.count_nonzero(bags.columns >= len(self.vocabulary.columns)))
        return results

    def _percentiles(self, scores: Floats) -> Sequence[float | None]:
        if self.calibration is None:
            return [None] * len(scores)
        percentiles: list[float] = self.calibration.scores.percentiles(scores).tolist()
        return percentiles

    def measure(self, bags: Bags) -> tuple[Floats, Floats]:
        """Each email's reconstruction error and score."""
        errors = self.autoencoder.errors(bags)
        return errors, self.ranker.scores(bags, errors) if self.ranker else errors

    def _terms(self, text: str, bag: Bags, error: float) -> list[str]:
        contributions = self.autoencoder.shares(bag)
        if self.ranker:
            contributions = (
                self.ranker.contributions(bag) + self.ranker.error_weight * error * contributions
            )
        return heaviest_words(text, self.vocabulary, bag, contributions)
