"""Bates numbers."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Range:
    """One document's Bates numbers."""

    prefix: str
    padding: int
    first: int
    last: int

    @property
    def begins(self) -> str:
        return self._bates(self.first)

    @property
    def ends(self) -> str:
        return self._bates(self.last)

    @property
    def pages(self) -> int:
        return self.last - self.first + 1

    def stamps(self, pages: int) -> list[str]:
        """A number for each page. The further pages of a longer replacement get a suffix."""
        further = (f"{self.ends}.{page:04d}" for page in range(1, pages - self.pages + 1))
        return [*map(self._bates, range(self.first, self.last + 1)), *further]

    def _bates(self, number: int) -> str:
        return f"{self.prefix}{number:0{self.padding}d}"
