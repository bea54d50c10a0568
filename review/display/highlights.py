"""The highlights of one text, to be laid over whatever parts it is cut into."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator

Highlight = Callable[[str], Iterable[tuple[str, bool]]]
"""Gives a text in pieces, each with whether it is highlighted."""


class Highlights:
    def __init__(self, text: str, highlight: Highlight) -> None:
        self.text = text
        self._edges: list[int] = []
        """Where highlights start and end, in turn."""
        done = 0
        for piece, is_hit in highlight(text):
            if is_hit:
                self._edges += [done, done + len(piece)]
            done += len(piece)

    def pieces(self, start: int, end: int) -> Iterator[tuple[str, bool]]:
        passed = bisect_right(self._edges, start)
        while start < end:
            stop = min(end, self._edges[passed]) if passed < len(self._edges) else end
            if stop > start:
                yield self.text[start:stop], passed % 2 == 1
            start, passed = stop, passed + 1
