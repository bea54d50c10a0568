"""What both an export and a volume tell the lead about the mail that goes."""

from collections.abc import Iterable

_NAMED = 10


def some(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - _NAMED:,} more" if len(every) > _NAMED else ""
    return ", ".join(every[:_NAMED]) + more
