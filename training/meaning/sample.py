"""The bounded part of the training mail that the encoder reads."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models.vocabulary import Floats, Integers
from training.meaning.encoder import Encoder, encode_all
from training.meaning.prose import MOST_CHARACTERS
from training.request import subject_of

MOST_ENCODED = 5_000


@dataclass(frozen=True)
class Encoded:
    encoder: str
    rows: Integers
    vectors: Floats
    request: Floats


class Sample:
    """A random sample of each class, drawn as the mail streams past."""

    def __init__(self, seed: int) -> None:
        self._chance = random.Random(seed)
        self._seen: Counter[int] = Counter()
        self._kept: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)

    def offer(self, label: int, text: str) -> None:
        row, kept = self._seen.total(), self._kept[label]
        self._seen[label] += 1
        if len(kept) < MOST_ENCODED:
            kept.append((row, text[:MOST_CHARACTERS]))
        elif (place := self._chance.randrange(self._seen[label])) < MOST_ENCODED:
            kept[place] = row, text[:MOST_CHARACTERS]

    def encode(
        self, encoder: Encoder, request: str, show: Callable[[float], None] = lambda _: None
    ) -> Encoded:
        rows, texts = zip(*self._chosen(), strict=True)
        asked = encoder.encode([subject_of(request)])[0]
        return Encoded(encoder.name, np.array(rows), encode_all(encoder, texts, show), asked)

    def _chosen(self) -> list[tuple[int, str]]:
        """The classes have equal room, and a small one leaves what it cannot fill to the others."""
        chosen: list[tuple[int, str]] = []
        classes = sorted(self._kept.values(), key=len)
        for done, kept in enumerate(classes):
            room = (MOST_ENCODED - len(chosen)) // (len(classes) - done)
            chosen += random.Random(0).sample(kept, min(room, len(kept)))
        return sorted(chosen)
