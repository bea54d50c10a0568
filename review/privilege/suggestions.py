"""Addresses and spellings in a matter's headers that seem to be counsel's and are not listed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from review.privilege import counsel, patterns
from review.privilege.patterns import Finder
from review.storage import fulltext
from review.storage.folding import words as words_of
from review.storage.matter import Matter

MOST = 50

_EMAILS_A_TERM = 100
_MOST_TERMS = 200
_ADDRESS = re.compile(r"[^\s<>\"'(),;:]+@[\w.-]+\w")
_PUBLIC = re.compile(
    r"(gmail|googlemail|yahoo|hotmail|outlook|live|aol|msn|icloud|me|gmx|proton)\."
)
_OWN_DOMAIN = 0.05


@dataclass(frozen=True)
class Suggestion:
    entry: str
    because_of: str
    """The entry of the list that led to it."""
    emails: int
    """How many emails mention it and nobody on the list."""


def suggestions(matter: Matter) -> list[Suggestion]:
    """Entries that the list may lack, starting with those that would mark the most mail."""
    listed = counsel.listed(matter)
    finder, found = Finder(listed), {}
    for term in listed[:_MOST_TERMS]:
        own, name = Finder([term]), _name(term)
        for person in _people_like(matter, term):
            for entry in _entries(person, name, own):
                if entry not in found and not finder.find(words_of(entry)):
                    found[entry] = term
    counted = [Suggestion(entry, term, _further(matter, entry)) for entry, term in found.items()]
    # The company's own domain is on nearly everything.
    most = max(20, _OWN_DOMAIN * matter.count())
    kept = [each for each in counted if not (patterns.domain(each.entry) and each.emails > most)]
    return sorted(kept, key=lambda each: (-each.emails, each.entry))[:MOST]


def _name(term: str) -> list[str]:
    if patterns.domain(term):
        return []
    parts = patterns.name_in(term) if "@" in term else patterns.name_words(term)
    return ["".join(words_of(part)) for part in parts]


def _people_like(matter: Matter, term: str) -> list[str]:
    """The people of mail whose headers name the term, or its surname."""
    name, people = _name(term), set[str]()
    queries = [patterns.query(term)] * (not patterns.domain(term))
    if len(name) > 1:
        queries.append(f'("{name[-1]}" OR "{name[0][0]}{name[-1]}"*) NOT ({queries[0]})')
    for query in queries:
        for sender, saved in matter.run(
            "SELECT c.sender, headers FROM words CROSS JOIN contents c ON email = words.rowid "
            "WHERE words MATCH ? LIMIT ?",
            [f"{{{' '.join(fulltext.PEOPLE[:4])}}}: ({query})", _EMAILS_A_TERM],
        ):
            headers = json.loads(saved)
            people.update([sender, *headers["to"], *headers["cc"], *headers["bcc"]])
    return sorted(people)


def _entries(person: str, name: list[str], finder: Finder) -> Iterator[str]:
    said = words_of(person)
    is_named = bool(finder.find(said))
    # J. Hendry and jhendry2@ may be Jane Hendry. Paul Hendry is not.
    is_like = len(name) > 1 and (
        (name[-1] in said and name[0][0] in said)
        or any(re.fullmatch(rf"{name[0][0]}\w?{name[-1]}\d*", word) for word in said)
    )
    if not (is_named or is_like):
        return
    address = _ADDRESS.search(person)
    if address and len(address[0]) < 100:
        yield address[0].lower()
        if is_named and not _PUBLIC.match(domain := address[0].partition("@")[2].lower()):
            yield domain
    shown = re.sub(r"<.*|\(.*?\)|[\"']", "", person).strip() if "<" in person or not address else ""
    last, comma, first = shown.partition(",")
    if 1 < len(patterns.name_words(shown)) < 6 and not re.search(r"[@/=;]", shown):
        yield f"{first.strip()} {last}" if comma else shown


def _further(matter: Matter, entry: str) -> int:
    if not (query := patterns.query(entry)):
        return 0
    return int(
        matter.value(
            "SELECT count(*) FROM words WHERE words MATCH ? AND NOT EXISTS "
            "(SELECT 1 FROM marks WHERE email = words.rowid AND kind = 'mention')",
            [query],
        )
    )
