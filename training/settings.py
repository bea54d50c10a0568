"""What a user can ask of training."""

import math
from dataclasses import dataclass
from typing import Literal

from models.tokens import Tokeniser
from sources.errors import InputError

_DEFAULT_RATE = 0.1
_CLASSIC_THRESHOLD = 100.0


@dataclass(frozen=True)
class Settings:
    preset: Literal["default", "classic"] = "default"
    error: Literal["total", "relative"] = "total"
    holdout: float = 0.3
    seed: int = 0
    threshold: float | None = None
    false_positive_rate: float | None = None
    recall: float = 0.8
    request: str = ""
    invented: bool = False
    """The mail is made up, which the report must say."""

    def __post_init__(self) -> None:
        if not 0 <= self.holdout < 1:
            raise InputError("--holdout must be at least 0 and under 1, such as 0.3.")
        if not 0 <= self.seed < 2**31:
            raise InputError(f"--seed must be from 0 to {2**31 - 1}.")
        if not 0 < self.recall <= 1:
            raise InputError("--recall must be over 0 and at most 1, such as 0.8.")
        if not 0 < self.rate < 1:
            raise InputError("--false-positive-rate must be between 0 and 1, such as 0.1.")
        if self.threshold is not None and not 0 <= self.threshold < math.inf:
            raise InputError("--threshold must be a finite number of at least 0.")
        if self.threshold is not None and self.false_positive_rate is not None:
            raise InputError("Give --threshold or --false-positive-rate, not both.")
        tokeniser = Tokeniser()
        if self.request and not any(map(tokeniser.term, tokeniser.words(self.request))):
            raise InputError("--request has no word to go by.")
        if self.preset == "classic" and (self.error != "total" or self.request):
            raise InputError("--preset classic takes neither --error relative nor --request.")

    @property
    def rate(self) -> float:
        """The false-positive rate to aim at."""
        return _DEFAULT_RATE if self.false_positive_rate is None else self.false_positive_rate

    @property
    def fixed_threshold(self) -> float | None:
        """The threshold, unless it is to be calibrated."""
        if self.preset == "classic" and self.threshold is None and not self.false_positive_rate:
            return _CLASSIC_THRESHOLD
        return self.threshold
