"""What both an export and a volume tell the lead about the mail that goes."""

from collections.abc import Iterable

from review.redaction import redactions
from review.storage.control_numbers import control_number
from review.storage.matter import Matter

_MOST_NAMED = 10


def unread_warning(matter: Matter, numbers: Iterable[int]) -> list[str]:
    """A warning, if any of these emails has an attachment that could hide redacted words."""
    if not (unread := [number for number in numbers if redactions.unread(matter, number)]):
        return []
    return [
        "Mail that goes has attachments that were not read whole, and may show words that "
        f"were redacted elsewhere: {some(map(control_number, unread))}."
    ]


def some(names: Iterable[str]) -> str:
    """The first few names, and how many more there are."""
    every = list(names)
    more = f" and {len(every) - _MOST_NAMED:,} more" if len(every) > _MOST_NAMED else ""
    return ", ".join(every[:_MOST_NAMED]) + more
