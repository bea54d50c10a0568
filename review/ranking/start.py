"""What the queue starts from: the request's words, a search, a trained model, or nothing."""

from itertools import islice

import numpy as np
from numpy.typing import NDArray

from models.model import Model
from review.search import hits, selection
from review.search.query import LONGEST, QueryError
from review.storage import folding, log, store
from review.storage.matter import Matter
from sources.errors import InputError
from sources.text.charsets import valid

LONGEST_REQUEST = 20_000
_BATCH = 1_000


def set_words(
    matter: Matter, reviewer: str, request: str | None = None, search: str | None = None
) -> None:
    """Change the request or the starting search. None leaves it as it is."""
    if len(request or "") > LONGEST_REQUEST or len(search or "") > LONGEST:
        raise InputError(
            f"A request may have {LONGEST_REQUEST:,} characters, and a search {LONGEST:,}."
        )
    if search and search.strip() != matter.setting("search"):
        selection.numbers(matter, selection.Selection(search))
    with matter.writing():
        for name, text in (("request", request), ("search", search)):
            if text is not None:
                _change(matter, reviewer, name, valid(text.strip()))


def set_model(matter: Matter, reviewer: str, model: Model) -> None:
    """Keep a trained model's score for every email, so that the matter does not need the model."""
    limits = model.limits(None, None)
    emails = enumerate(store.emails(matter, 1, matter.size()), 1)
    while batch := dict(islice(emails, _BATCH)):
        scores = [result["score"] for result in model.score(list(batch.values()), limits)]
        with matter.writing(durable=False):
            matter.run_many(
                "UPDATE emails SET prior = ? WHERE number = ?", zip(scores, batch, strict=True)
            )
    with matter.writing():
        _change(matter, reviewer, "model", model.id)
        matter.set("scored", matter.size())


def state(matter: Matter) -> list[object]:
    """All that `prior` depends on."""
    return [matter.setting(name) for name in ("search", "model", "scored")]


def prior(matter: Matter, size: int) -> NDArray[np.float64] | None:
    """From 0 to 1 for each of the first `size` emails; None with neither a model nor a search."""
    parts = []
    if scored := min(size, matter.setting("scored", 0)):
        scores = np.full(scored, -np.inf)
        for number, score in matter.run(
            "SELECT number, prior FROM emails WHERE number <= ?", [scored]
        ):
            scores[number - 1] = score
        # Ranks are used, since the scores of two models may be on quite different scales.
        ranks = np.searchsorted(np.sort(scores), scores, side="right") / scored
        parts.append(np.concatenate([ranks, np.full(size - scored, 0.5)]))
    if (search := matter.setting("search")) and (
        found := _hits(matter, search)[1 : size + 1]
    ).any():
        parts.append(found)
    return np.mean(parts, axis=0) if parts else None


def _hits(matter: Matter, search: str) -> NDArray[np.float64]:
    try:
        return hits.strengths(matter, search)
    except QueryError:
        # Format 1 took any text for a search, and looked for all of its words.
        quoted = " ".join(f'"{word}"' for word in folding.words(search[: LONGEST // 4]))
        return hits.strengths(matter, quoted) if quoted else np.zeros(0)


def _change(matter: Matter, reviewer: str, name: str, value: str) -> None:
    if value != (earlier := matter.setting(name, "")):
        matter.set(name, value)
        log.begin(matter, reviewer, "setup").record(None, name, earlier, value)
