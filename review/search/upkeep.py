"""Keeps a served matter's scope and vocabulary up to date, so that no request waits for them."""

import time

from review.search import scope, vocabulary
from review.storage.matter import Matter

_SETTLE_SECONDS = 1


class Upkeep:
    def __init__(self, matter: Matter) -> None:
        self._matter = matter
        self._changes = matter.changes()
        self._due = 0.0

    def catch_up(self) -> None:
        """Each pass covers the whole matter, so it waits until mail has stopped arriving."""
        if (changes := self._matter.changes()) != self._changes:
            self._changes, self._due = changes, time.monotonic() + _SETTLE_SECONDS
        if time.monotonic() >= self._due:
            scope.catch_up(self._matter)
            vocabulary.catch_up(self._matter)
