"""What the saved ranking was made from, and so whether the queue is likeliest first."""

from typing import Literal

from review.ranking import start
from review.storage import requests
from review.storage.matter import Matter

Order = Literal["ranked", "being ranked", "nothing to rank by"]


def origin(matter: Matter) -> list[object]:
    """All that a ranking starts from, before any decision."""
    return origin_of(matter.setting("request", ""), requests.every(matter), start.state(matter))


def origin_of(request: str, numbered: dict[int, str], started: list[object]) -> list[object]:
    return [request, *started, *map(list, numbered.items())]


def has_examples(matter: Matter) -> bool:
    found = "SELECT 1 FROM emails WHERE responsive = 1 AND NOT in_bulk"
    return bool(any(origin(matter)) or matter.value(found))


def order(matter: Matter) -> Order:
    if not has_examples(matter):
        return "nothing to rank by"
    size = matter.size()
    is_current = (
        matter.setting("ranked_from") == origin(matter)
        and matter.setting("ranked", {}).get("size", size) == size
    )
    return "ranked" if is_current else "being ranked"
