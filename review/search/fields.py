"""The fields of a query that the full-text index cannot answer alone."""

import json
import re
from collections.abc import Iterator
from fnmatch import translate
from zoneinfo import ZoneInfo

from review.search import proximity
from review.search.exchange_headers import field_of
from review.search.query import HEADERS, Address, Days, Near, Phrase, Value
from review.search.term_parsing import bates_range, words_of
from review.storage import copies, folding, samples, timezone
from review.storage.conditions import among
from review.storage.control_numbers import named
from review.storage.matter import Matter

# The notes, tags and Bates numbers of an email in the open sample would give away its code.
_UNSEALED = f"email NOT IN ({samples.SEALED})"
_LISTED = "(SELECT value FROM json_each(?))"
_ADDRESS = re.compile(r"""(?<![^\s<>"(),;:\[\]])[^\s<>"(),;:\[\]@]+@[^\s<>"(),;:\[\]]+""")
_FAMILY = "coalesce((SELECT family FROM retired WHERE number = email), email)"


def valued(matter: Matter, node: Value) -> list[int]:
    if node.field == "id":
        return named(matter, node.text)
    if node.field == "bates":
        return _produced(matter, node.text)
    listed = json.dumps(names(matter, node))
    if node.field == "custodian":
        return matter.column(f"SELECT email FROM copies WHERE custodian IN {_LISTED}", [listed])
    return matter.column(
        f"SELECT email FROM codes WHERE kind = ? AND value IN {_LISTED} AND {_UNSEALED}",
        [node.field, listed],
    )


def names(matter: Matter, node: Value) -> list[str]:
    """The custodians, tags or requests that a value stands for."""
    if node.field == "request" and node.text != "*":
        return [str(int(node.text))]
    if node.field == "custodian":
        known = copies.all_custodians(matter)
    else:
        sql = f"SELECT DISTINCT value FROM codes WHERE kind = ? AND {_UNSEALED}"
        known = matter.column(sql, [node.field])
    fits = _wildcards(node.text).match
    whole = [name for name in known if fits(" ".join(name.casefold().split()))]
    if node.field != "custodian" or (whole and not re.search(r"[*?]", node.text)):
        return whole
    try:
        phrase = Phrase(words_of(node.text))
    except ValueError:
        return whole
    return [name for name in known if name in whole or proximity.holds(phrase, name, None)]


def noted(matter: Matter, node: Phrase | Near) -> list[int]:
    """A note stays when its decision is undone, and follows an attachment into its family."""
    notes = matter.run(
        f"SELECT * FROM (SELECT {_FAMILY} AS email, value FROM log WHERE field = 'note' "
        "AND value IS NOT NULL AND NOT EXISTS "
        "(SELECT 1 FROM log u WHERE u.undoes = log.action AND u.field = 'note')"
        f") WHERE {_UNSEALED}"
    )
    return [email for email, text in notes if proximity.holds(node, text, "note")]


def addressed(matter: Matter, node: Address, candidates: list[int]) -> Iterator[int]:
    fits = _wildcards(node.pattern).match
    fields = HEADERS if node.field == "anyone" else (node.field,)
    columns = ", ".join(
        "json_array(sender)" if field == "from" else f"json_extract(headers, '$.{field}')"
        for field in fields
    )
    verdicts: dict[tuple[str, ...], bool] = {}
    for email, *lists, others in matter.run(
        f"SELECT email, {columns}, json_extract(headers, '$.others') FROM contents "
        f"WHERE {among(candidates, 'email')}"
    ):
        if (key := (*lists, others)) not in verdicts:
            people = [person for each in lists for person in json.loads(each)]
            people += [text for header, text in json.loads(others) if field_of(header) in fields]
            verdicts[key] = any(map(fits, _addresses(" ".join(people))))
        if verdicts[key]:
            yield email


def address_phrases(node: Address) -> list[Phrase]:
    """Phrases that any email with the address holds. A wildcard there may span several words."""
    pieces = re.split(r"[^.@]*[*?][^.@]*", node.pattern)
    return [Phrase(tuple(words), node.field) for words in map(folding.words, pieces) if words]


def sent_in(days: Days, zone: ZoneInfo) -> str:
    """SQL about an email `e`, which is NULL if it has no date."""
    start, end = timezone.seconds(days.first, days.last, zone)
    return (
        f"coalesce(e.day BETWEEN '{days.first}' AND '{days.last}', "
        f"e.sent >= {start} AND e.sent < {end})"
    )


def _produced(matter: Matter, text: str) -> list[int]:
    prefix, first, last = bates_range(text)
    if first < 0:
        which, values = "substr(begins, 1, ?) = ? COLLATE NOCASE", [len(prefix), prefix]
    else:
        # A prefix may itself end in digits, so a single number is also tried as it is printed.
        which = (
            "(prefix = ? COLLATE NOCASE AND first <= ? AND last >= ?) "
            "OR (length(begins) = ? AND upper(?) BETWEEN upper(begins) AND upper(ends))"
        )
        values = [prefix, last, first, len(text), text]
    return matter.column(
        f"SELECT * FROM (SELECT {_FAMILY} AS email FROM numbered WHERE {which}) WHERE {_UNSEALED}",
        values,
    )


def _addresses(people: str) -> Iterator[str]:
    return (found.strip("'.") for found in _ADDRESS.findall(people.casefold()))


def _wildcards(pattern: str) -> re.Pattern[str]:
    return re.compile(translate(pattern.casefold().replace("[", "[[]")))
