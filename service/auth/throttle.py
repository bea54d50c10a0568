"""Slows the guessing of a short API key.

A long key needs no such help, and is better without: clients behind one proxy share an address,
so one of them could shut out the rest.
"""

import time
from collections import defaultdict

from starlette.exceptions import HTTPException

from service.capacity import GUESS_SECONDS, LONG_KEY, MAX_GUESSES


class Throttle:
    def __init__(self) -> None:
        self._wrong: defaultdict[str, set[int]] = defaultdict(set)
        self._until = 0.0

    def count(self, address: str, secret: object, right: bool) -> None:
        """Past the limit even the right secret is refused, or the reply would confirm a guess."""
        if (now := time.monotonic()) > self._until:
            self._wrong.clear()
            self._until = now + GUESS_SECONDS
        if len(self._wrong.get(address, ())) >= MAX_GUESSES:
            raise HTTPException(
                429,
                f"Too many wrong keys. A key of {LONG_KEY} characters or more has no such limit.",
                {"Retry-After": str(int(self._until - now) + 1)},
            )
        if not right:
            # A client that repeats one stale key is not guessing.
            self._wrong[address].add(hash(secret))
