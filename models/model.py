"""A trained model: from emails to results."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from models.autoencoder import Autoencoder
from models.card import Method, ModelCard
from models.explaining import heaviest_words
from models.ranker import Ranker
from models.result import Result
from models.tokens import whole_text
from models.vocabulary import BATCH, Bags, Flags, Floats, Vocabulary
from sources.errors import InputError
from sources.record import Email


@dataclass(frozen=True)
class Limits:
    threshold: float
    cutoff: float
    flag_outliers: bool = False
    """Flag every outlier too, so that a threshold set by itself is never without effect."""

    def verdicts(self, errors: Floats, scores: Floats, incomplete: Flags) -> tuple[Flags, Flags]:
        """Which emails are outliers, and which a person should read."""
        outliers = errors > self.threshold
        flagged = (scores > self.cutoff) | incomplete
        return outliers, flagged | outliers if self.flag_outliers else flagged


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

    @property
    def method(self) -> Method:
        return self.card.method

    def limits(self, threshold: float | None = None, cutoff: float | None = None) -> Limits:
        """The limits in force when a caller sets either, both or neither."""
        for name, value in ("threshold", threshold), ("cutoff", cutoff):
            if value is not None and not math.isfinite(value):
                raise InputError(f"The {name} must be a finite number.")
        only_threshold = threshold is not None and cutoff is None
        if threshold is None:
            threshold = self.threshold
        if cutoff is None:
            cutoff = self.cutoff if self.ranker else threshold
        return Limits(threshold, cutoff, flag_outliers=only_threshold)

    def score(self, emails: Sequence[Email], limits: Limits, explain: bool = False) -> list[Result]:
        results: list[Result] = []
        for start in range(0, len(emails), BATCH):
            batch = emails[start : start + BATCH]
            errors, scores = self.measure(self.vocabulary.bags([whole_text(e) for e in batch]))
            verdicts = limits.verdicts(errors, scores, np.array([e.status != "ok" for e in batch]))
            columns = [column.tolist() for column in (errors, scores, *verdicts)]
            for email, error, score, outlier, flagged in zip(batch, *columns, strict=True):
                result: Result = {
                    "id": email.id,
                    "status": email.status,
                    "reason": email.reason,
                    "reconstruction_error": error,
                    "outlier": outlier,
                    "score": score,
                    "flagged": flagged,
                }
                if explain:
                    result["terms"] = self._terms(whole_text(email), error)
                results.append(result)
        return results

    def measure(self, bags: Bags) -> tuple[Floats, Floats]:
        """Each email's reconstruction error and score."""
        errors = self.autoencoder.errors(bags)
        return errors, self.ranker.scores(bags, errors) if self.ranker else errors

    def _terms(self, text: str, error: float) -> list[str]:
        bag = self.vocabulary.bags([text])
        contributions = self.autoencoder.shares(bag)
        if self.ranker:
            contributions = (
                self.ranker.contributions(bag) + self.ranker.error_weight * error * contributions
            )
        return heaviest_words(text, self.vocabulary, bag, contributions)
