"""Says in words how a query was read."""

import re
from collections.abc import Iterator
from datetime import date

from review.search.query import (
    Address,
    AllOf,
    AnyOf,
    Days,
    Near,
    Node,
    Not,
    Phrase,
    Query,
    Value,
    is_plain,
    prefix_of,
)

_FIELDS = {
    None: "",
    "from": " in From",
    "to": " in To",
    "cc": " in Cc",
    "bcc": " in Bcc",
    "anyone": " in From, To, Cc or Bcc",
    "subject": " in the subject",
    "filename": " in an attachment's name",
    "text": " in the body or an attachment",
    "note": " in a note",
}
_VALUES = {
    "custodian": "held by “{}”",
    "tag": "tagged “{}”",
    "request": "responsive to request {}",
    "bates": "produced as {}",
    "id": "known as “{}”",
}
# Each may be meant as words, so it is searched for, and pointed out.
_LIKE_AN_OPERATOR = re.compile(
    r"\bbut\s+not\b|\b(?:within|near)\s+\d+\b|(?<=\s)\+\d+(?=\s)|\b[a-z]+/\d{1,3}(?=\s+\S)",
    re.IGNORECASE,
)
_QUOTED = re.compile(r'(["“”„«][^"“”„«»]*["“”»])')
_PROXIMITY = re.compile(r"(?:w|pre)/\d+", re.IGNORECASE)


def reading(query: Query) -> str:
    return f"Emails {_condition(query.root)}."


def caution(query: Query) -> str | None:
    """For a negotiated term, which the other side may well run in dtSearch."""
    said = "Words side by side are joined by AND. dtSearch would read them as a phrase."
    return " ".join([*[said] * query.side_by_side, *lookalikes(query)]) or None


def lookalikes(query: Query) -> Iterator[str]:
    """A caution for each stretch that was read as words, and may have been meant otherwise."""
    for at, part in enumerate(_QUOTED.split(query.text)):
        for found in _LIKE_AN_OPERATOR.findall(part):
            is_quoted = at % 2 == 1
            if is_quoted and _PROXIMITY.fullmatch(found):
                yield f"Inside quotes, “{found}” is searched for as words, and is no operator."
            elif not is_quoted and not _PROXIMITY.fullmatch(found):
                yield f"“{found}” is searched for as words. For an operator, write NOT or W/5."


def _condition(node: Node) -> str:
    match node:
        case AllOf(parts):
            return ", and ".join(map(_part, parts))
        case AnyOf(parts):
            return ", or ".join(map(_part, parts))
        case Not(Phrase() | Address() | Near() as part):
            return f"without {_side(part)}"
        case Not(part):
            return f"not {_part(part)}"
        case Value(field, text):
            return _VALUES[field].format(text)
        case Days():
            return f"sent {days(node)}"
    return f"with {_thing(node)}"


def days(span: Days) -> str:
    if span.first == span.last:
        return f"on {_day(span.first)}"
    if span.first == date.min:
        return f"on or before {_day(span.last)}"
    if span.last == date.max:
        return f"on or after {_day(span.first)}"
    return f"from {_day(span.first)} through {_day(span.last)}"


def _day(day: date) -> str:
    return f"{day.day} {day:%B} {day.year}"


def _part(node: Node) -> str:
    return f"({_condition(node)})" if isinstance(node, AllOf | AnyOf) else _condition(node)


def _side(node: Node) -> str:
    return f"({_thing(node)})" if isinstance(node, AnyOf | Near) else _thing(node)


def _thing(node: Node) -> str:
    match node:
        case Phrase((word,), field):
            return _word(word) + _FIELDS[field]
        case Phrase(words, field):
            return f"the phrase “{' '.join(words)}”{_FIELDS[field]}"
        case Address(pattern, field):
            name = "the address" if is_plain(pattern) else "an address like"
            return f"{name} {pattern}{_FIELDS[field]}"
        case AnyOf(parts):
            return " or ".join(map(_side, parts))
    assert isinstance(node, Near)
    left, right = _side(node.left), _side(node.right)
    reach = f"{node.distance:,} word{'s' * (node.distance > 1)}"
    relation = f"at most {reach} before" if node.ordered else f"within {reach} of"
    return f"{left}{' somewhere not' * node.negated} {relation} {right}"


def _word(word: str) -> str:
    if is_plain(word):
        return f"“{word}”"
    if word.endswith("~"):
        return f"any form of “{word[:-1]}”"
    if start := prefix_of(word):
        return f"a word that starts with “{start}”"
    if end := prefix_of(word[::-1]):
        return f"a word that ends with “{end[::-1]}”"
    return f"a word like “{word}”"
