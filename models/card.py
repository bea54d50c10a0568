"""How a model was made, in the terms that the report and the service show."""

from dataclasses import dataclass
from typing import Literal

Method = Literal["autoencoder", "contrast", "supervised"]


@dataclass(frozen=True)
class ModelCard:
    preset: Literal["default", "classic"]
    error: Literal["total", "relative"]
    method: Method
    bottleneck: int
    vocabulary: int
    seed: int
    non_responsive: int
    responsive: int
    unlabelled: int
    left_out: int
    """Non-responsive mail kept from training because it was empty or not read whole."""
    loss: tuple[float, ...]
    """The network's mean training loss, epoch by epoch."""
    threshold_rule: Literal["given", "false-positive-rate"]
    cutoff_rule: Literal["threshold", "false-positive-rate", "recall"]
    false_positive_rate: float
    recall: float
    blend: dict[str, float]
    """Each part's share of the score, summing to 1: autoencoder, contrast, supervised."""
    notes: tuple[str, ...]
    """Plain sentences on what training found and chose, for the report."""
    request: str = ""
    """What responsive mail answers, if training was told."""
    encoder: str = ""
    """The sentence encoder that taught the ranker, with its revision. Empty for words alone."""
    invented: bool = False
    """The mail was made up, so its figures say nothing of real mail."""
    unknown_words: float | None = None
    """The share of words in unseen non-responsive mail that should be outside the vocabulary."""
