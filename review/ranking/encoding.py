"""Encodes a matter's mail, the likeliest first, while the review goes on by words."""

from collections.abc import Callable

import numpy as np

from models.tokens import whole_text
from review.storage import embeddings, likelihood, log, store
from review.storage.matter import Matter
from sources.errors import InputError
from sources.processes.cores import cores
from training.meaning.encoder import Encoder
from training.meaning.finding import NONE, find_encoder

_PLANNED = 512
"""So many emails are encoded before looking again at which are likeliest."""
_AT_ONCE = 32


def choose(matter: Matter, reviewer: str, choice: str) -> None:
    """Make a resolved choice the matter's own, in place of the default."""
    with matter.writing():
        if choice != (earlier := matter.setting("encoder")):
            matter.set("encoder", choice)
            log.begin(matter, reviewer, "setup").record(None, "encoder", earlier, choice)
        if choice == NONE:
            embeddings.clear(matter)


def fetch(matter: Matter, say: Callable[[str], None]) -> Encoder | None:
    """The matter's encoder, downloaded if need be. The matter remembers why there is none."""
    said: list[str] = []

    def tell(notice: str) -> None:
        said.append(notice)
        say(notice)

    try:
        encoder = find_encoder(matter.setting("encoder"), tell)
    except InputError as error:  # Its folder has gone since it was chosen.
        encoder = None
        tell(f"{error} Mail that is not yet encoded is ranked by words alone.")
    problem = said[-1] if said and encoder is None else None
    if problem != matter.setting("encoder_problem"):
        with matter.writing(durable=False):
            matter.set("encoder_problem", problem)
    return encoder


class Encoding:
    """Encodes a matter step by step. Only one thread may call `step`, but any may use `encoder`."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.encoder: Encoder | None = None
        self._say = say
        self._chosen: object = None
        self._finished: object = None

    def step(self, matter: Matter) -> bool:
        """Encode some mail, and tell whether there was any."""
        if self._chosen != _choice(matter):
            choice = matter.setting("encoder")
            self.encoder = fetch(matter, self._say)
            self._chosen, self._finished = (choice, matter.setting("encoder_problem")), None
            if self.encoder:
                embeddings.adopt(matter, self.encoder.name, self.encoder.digest)
        state = matter.size(), matter.setting("revised"), embeddings.last(matter)
        if self.encoder is None or self._finished == state:
            return False
        planned = _plan(matter)
        if not planned:
            self._finished = state
        for start in range(0, len(planned), _AT_ONCE):
            if embeddings.maker(matter) != self.encoder.digest:
                self._chosen = None
                break
            _encode(matter, self.encoder, planned[start : start + _AT_ONCE])
        return bool(planned)


def _choice(matter: Matter) -> object:
    """What the encoder is fetched for. `review add` clears the problem once it has the encoder."""
    return matter.setting("encoder"), matter.setting("encoder_problem")


def _plan(matter: Matter) -> list[int]:
    """Decided mail, which the ranker learns from, then the head of the queue, then the rest."""
    lacking = "NOT EXISTS (SELECT 1 FROM meanings m WHERE m.email = e.number)"
    with matter.snapshot():
        decided = matter.column(
            f"SELECT number FROM emails e WHERE responsive IS NOT NULL AND NOT in_bulk "
            f"AND {lacking} ORDER BY responsive DESC LIMIT {_PLANNED // 2}"
        )
        queued = matter.column(
            f"SELECT e.number FROM ranking r JOIN emails e ON e.number = r.email WHERE {lacking} "
            f"ORDER BY r.position LIMIT {_PLANNED}"
        )
        rest = np.array(matter.column(f"SELECT number FROM emails e WHERE {lacking}"), np.intp)
        scores = likelihood.load(matter)
    if scores is not None:
        rest = rest[np.argsort(-scores[rest], kind="stable")]
    return [*dict.fromkeys([*decided, *queued, *rest[:_PLANNED].tolist()])][:_PLANNED]


def _encode(matter: Matter, encoder: Encoder, numbers: list[int]) -> None:
    with matter.snapshot():
        revision = "SELECT revision FROM emails WHERE number = ?"
        read = [(n, r) for n in numbers if (r := matter.value(revision, [n])) is not None]
        texts = [whole_text(store.email(matter, number)) for number, _ in read]
    # One core is left to the server and the ranker.
    vectors = encoder.encode(texts, max(1, cores() - 1))
    embeddings.save(matter, encoder.digest, read, np.asarray(vectors, np.float32))
