"""Searches kept under a name. Each is run afresh whenever it is opened."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from review.errors import ConflictError, NotFoundError
from review.storage import log
from review.storage.matter import Matter
from sources.errors import InputError

MOST = 500
LONGEST_NAME = 80


@dataclass(frozen=True)
class Saved:
    name: str
    search: dict[str, str | bool]
    """The parameters with which to run it."""
    saved_by: str
    saved_at: str


def every(matter: Matter) -> list[Saved]:
    rows = matter.run("SELECT name, search, reviewer, at FROM searches ORDER BY name")
    return [Saved(name, json.loads(search), by, at) for name, search, by, at in rows]


def save(matter: Matter, reviewer: str, name: str, search: Mapping[str, str | bool]) -> None:
    name, text = " ".join(name.split()), json.dumps(search)
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise InputError(f"A search's name is 1 to {LONGEST_NAME} printable characters.")
    with matter.writing():
        earlier = matter.value("SELECT search FROM searches WHERE name = ?", [name])
        if earlier == text:
            return
        if earlier:
            raise ConflictError("Another search has that name. Remove it, or choose a new name.")
        if matter.value("SELECT count(*) FROM searches") >= MOST:
            raise ConflictError(f"A matter may have {MOST} saved searches. Remove one first.")
        matter.run("INSERT INTO searches VALUES (?, ?, ?, ?)", [name, text, reviewer, log.now()])
        log.begin(matter, reviewer, "setup").record(None, "saved search", None, name)


def remove(matter: Matter, reviewer: str, name: str) -> None:
    with matter.writing():
        if not matter.run("DELETE FROM searches WHERE name = ?", [name]).rowcount:
            raise NotFoundError("No saved search has that name.")
        log.begin(matter, reviewer, "setup").record(None, "saved search", name, None)
