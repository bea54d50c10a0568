"""Control numbers: the permanent name of each distinct email."""

import re

from review.errors import NotFoundError
from review.storage.matter import Matter

FORM = re.compile(r"MS([0-9]{7,12})", re.IGNORECASE)


def control_number(number: int) -> str:
    return f"MS{number:07d}"


def current_number(matter: Matter, number: int) -> int | None:
    """The number itself, that of the family which it has joined, or None if it was removed."""
    row = matter.run("SELECT family FROM retired WHERE number = ?", [number]).fetchone()
    return number if row is None else row["family"]


def named(matter: Matter, name: str) -> list[int]:
    """The email with this control number, else those with this original id.

    The number or id of an attachment names its family.
    """
    if (form := FORM.fullmatch(name)) and 0 < int(form[1]) <= matter.size():
        number = current_number(matter, int(form[1]))
        return [] if number is None else [number]
    return matter.column("SELECT DISTINCT email FROM copies WHERE id = ? ORDER BY email", [name])


def number_of(matter: Matter, name: str) -> int:
    numbers = named(matter, name)
    if not numbers and (form := FORM.fullmatch(name)) and 0 < int(form[1]) <= matter.size():
        raise NotFoundError(f"{name.upper()} has been removed from the matter.")
    if not numbers:
        raise NotFoundError("No email has that control number or id.")
    if len(numbers) > 1:
        raise NotFoundError(f"{len(numbers):,} emails have that id. Use a control number.")
    return numbers[0]
