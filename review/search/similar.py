"""The emails that are nearest in meaning to one email."""

from dataclasses import dataclass

import numpy as np

from review.errors import ConflictError
from review.search import selection, summaries
from review.search.summaries import Summary
from review.storage import embeddings, samples
from review.storage.matter import Matter

MOST = 20
_LEAST_LIKENESS = 0.3
"""A cosine. Unrelated business mail scores about 0.2."""


@dataclass(frozen=True)
class Similar:
    emails: list[Summary]
    """The most alike first."""
    encoded: bool
    """False until the encoder has read this email, and in a matter that ranks by words alone."""
    waiting: int
    """Emails that are still to be encoded, and so could not be compared."""


def similar(matter: Matter, number: int) -> Similar:
    with matter.snapshot():
        if samples.holds(matter, number):
            # The decisions on its neighbours would tell the reviewer what to say.
            raise ConflictError("This email is in the open blind sample, and is judged by itself.")
        waiting = matter.count() - embeddings.encoding(matter).encoded
        if (own := embeddings.of(matter, number)) is None:
            return Similar([], False, waiting)
        likeness = np.zeros(matter.size() + 1, np.float32)
        for numbers, vectors in embeddings.blocks(matter, 0, embeddings.last(matter)):
            likeness[numbers] = vectors @ own
        likeness[number] = 0
        likeness[matter.column(f"SELECT e.number FROM emails e WHERE NOT ({selection.OPEN})")] = 0
        best = np.argsort(-likeness, kind="stable")[:MOST]
        alike = best[likeness[best] >= _LEAST_LIKENESS].tolist()
        return Similar([each for n in alike if (each := summaries.of(matter, n))], True, waiting)
