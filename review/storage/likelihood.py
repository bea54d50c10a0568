"""Every email's score in the latest ranking, by which a search can be sorted."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from review.storage.matter import Matter


def save(matter: Matter, scores: ArrayLike) -> None:
    """Save them within the caller's transaction. The first score is that of email 1."""
    matter.run("REPLACE INTO likelihood VALUES (1, ?)", [np.asarray(scores, "<f4").tobytes()])


def load(matter: Matter) -> NDArray[np.float32] | None:
    """The scores by email number, or None before any ranking. Mail added since scores lowest."""
    saved = matter.value("SELECT scores FROM likelihood")
    if saved is None:
        return None
    scores = np.full(matter.size() + 1, -np.inf, np.float32)
    known = np.frombuffer(saved, "<f4")
    scores[1 : len(known) + 1] = known
    return scores
