"""A query as a tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal

from sources.errors import InputError

LONGEST = 1_000

HEADERS = ("from", "to", "cc", "bcc")
PEOPLE = (*HEADERS, "anyone")
WORD_FIELDS = (*PEOPLE, "subject", "filename", "text", "note")
ValueField = Literal["custodian", "tag", "request", "bates", "id"]
CODING_FIELDS = ("note", "tag", "request", "bates")
"""These hold what reviewers did, and not what the mail says."""

ANY_WORD = "*"


class QueryError(InputError):
    """A query that cannot be read, with the stretch of it that is at fault."""

    def __init__(self, text: str, start: int, end: int, problem: str) -> None:
        place = f"character {start + 1}, “{text[start:end][:40]}”" if start < end else "its end"
        super().__init__(f"Cannot read the search at {place}: {problem}.")
        self.parts = text[:start], text[start:end], text[end:]


class TooBroadError(InputError):
    """A query whose wildcards would take too long or too much memory."""


@dataclass(frozen=True)
class Phrase:
    words: tuple[str, ...]
    """They are folded. Each may hold `*` and `?`, or end in `~`."""
    field: str | None = None


@dataclass(frozen=True)
class Address:
    """A whole address, so that kay@example.com is not found in mary.kay@example.com."""

    pattern: str
    field: str


@dataclass(frozen=True)
class Value:
    field: ValueField
    text: str


@dataclass(frozen=True)
class Days:
    first: date = date.min
    last: date = date.max


@dataclass(frozen=True)
class Near:
    left: "Node"
    right: "Node"
    distance: int
    ordered: bool
    negated: bool


@dataclass(frozen=True)
class Not:
    part: "Node"


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Node", ...]


Node = Phrase | Address | Value | Days | Near | Not | AllOf | AnyOf


@dataclass(frozen=True)
class Query:
    text: str
    root: Node
    unbracketed_or: int | None
    """Where an OR stands beside AND or NOT with no brackets to say which comes first."""
    side_by_side: bool
    """Terms stand with no operator between them, which dtSearch would take as a phrase."""


def walk(node: Node) -> Iterator[Node]:
    yield node
    match node:
        case Near(left, right):
            yield from walk(left)
            yield from walk(right)
        case Not(part):
            yield from walk(part)
        case AllOf(parts) | AnyOf(parts):
            for part in parts:
                yield from walk(part)


def sought(node: Node, negated: bool = False) -> Iterator[Phrase | Address | Near]:
    """The parts whose words make an email a hit by being there."""
    match node:
        case Phrase() | Address() | Near() if not negated:
            yield node
        case Not(part):
            yield from sought(part, not negated)
        case AllOf(parts) | AnyOf(parts):
            for part in parts:
                yield from sought(part, negated)


def is_plain(word: str) -> bool:
    return not any(sign in word for sign in "*?~")


def prefix_of(word: str) -> str | None:
    """What a word like `bid*` starts with, or None for any other kind of word."""
    return word[:-1] if word.endswith("*") and is_plain(word[:-1]) else None
