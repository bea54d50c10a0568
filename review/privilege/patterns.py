"""The ways in which mail may name an entry of the counsel list.

They err towards matching, since a false match costs a look and a missed one the privilege.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise, product
from typing import TYPE_CHECKING

from review.storage.folding import words

if TYPE_CHECKING:
    from nicknames import NickNamer

Phrase = tuple[str, ...]

_DOMAIN = re.compile(r"(?:https?://)?(?:www\.|\*\.)?((?:[\w-]+\.)+\w{2,})/?")
_NAMED_MAILBOX = re.compile(r"([^\W\d_]{2,})[._](?:\w?\.)?([^\W\d_]{2,})")
_TITLES = frozenset(
    words("mr mrs ms miss dr prof hon esq esquire jr sr ii iii qc kc jd llp llc pc pllc ltd and")
)
_ROLES = frozenset(
    words(
        "counsel attorney attorneys lawyer lawyers solicitor barrister advocate paralegal partner "
        "associate assistant outside inside external internal in house inhouse general senior "
        "junior deputy chief lead local special litigation trial corporate legal law firm "
        "department dept officer director vice president vp svp evp gc agc our the of at former "
        "managing retired secretary"
    )
)
# A word of these makes the words around it a role. The others may be surnames, as Law and House.
_SURE_ROLES = frozenset(
    words(
        "counsel attorney attorneys lawyer lawyers solicitor barrister paralegal partner associate "
        "outside external internal inhouse legal gc agc vp svp evp former retired"
    )
)
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_DIGRAPH = re.compile(r"(?<=[aou])e(?=..)|(?<=a)a")
_APOSTROPHE = re.compile("['\u2019\u02bc]")


@dataclass(frozen=True, slots=True)
class Pattern:
    """A phrase, or two in either order with at most `gap` words between them."""

    first: Phrase
    second: Phrase = ()
    gap: int = 0

    @property
    def query(self) -> str:
        first, second = (f'"{" ".join(each)}"' for each in (self.first, self.second))
        return f"NEAR({first} {second}, {self.gap})" if self.second else first

    def places(self, text: Sequence[str], starts: dict[str, list[int]]) -> Iterator[int]:
        """The positions of the words that match. `starts` has the positions of each word."""
        firsts = _occurrences(self.first, text, starts)
        if not self.second:
            yield from (at + offset for at in firsts for offset in range(len(self.first)))
            return
        seconds = set(_occurrences(self.second, text, starts))
        for at in firsts:
            for other in seconds.intersection(
                range(at - len(self.second) - self.gap, at + len(self.first) + self.gap + 1)
            ):
                yield from range(at, at + len(self.first))
                yield from range(other, other + len(self.second))


class Finder:
    """Finds entries of the counsel list in words that are in no index."""

    def __init__(self, terms: Iterable[str]) -> None:
        self._by_word: dict[str, list[tuple[str, Pattern]]] = {}
        self._openers: set[str] = set()
        for term in terms:
            for pattern in patterns(term):
                key = max(pattern.second or pattern.first, key=len)
                self._by_word.setdefault(key, []).append((term, pattern))
                self._openers.update(pattern.first[:1], pattern.second[:1])

    def find(self, text: Sequence[str]) -> dict[str, set[int]]:
        """Each entry that is named, with the positions of the words that name it."""
        found: dict[str, set[int]] = {}
        if keys := self._by_word.keys() & text:
            starts: dict[str, list[int]] = {}
            for at, word in enumerate(text):
                if word in self._openers:
                    starts.setdefault(word, []).append(at)
            for term, pattern in (each for key in keys for each in self._by_word[key]):
                if places := set(pattern.places(text, starts)):
                    found.setdefault(term, set()).update(places)
        return found


def query(term: str) -> str:
    return " OR ".join(pattern.query for pattern in patterns(term))


@lru_cache(maxsize=4_096)
def patterns(term: str) -> tuple[Pattern, ...]:
    if "@" in term:
        # Quoted headers often show the name without the address.
        name = name_in(term)
        found = [Pattern(tuple(words(term))), *(_of_name(name) if name else ())]
    elif domain(term):
        found = [Pattern(tuple(words(term)))]
    else:
        found = list(_of_name(name_words(term)))
    return tuple(each for each in dict.fromkeys(found) if each.first)


def domain(word: str) -> str | None:
    found = _DOMAIN.fullmatch(word)
    # J.R.Ewing is a name.
    return found[1] if found and not re.match(r"[A-Z]\.", word) else None


def name_in(address: str) -> list[str]:
    """The first name and surname that a mailbox such as jane.doe spells out."""
    name = _NAMED_MAILBOX.fullmatch(address.partition("@")[0])
    return list(name.groups()) if name else []


def is_role(text: str) -> bool:
    """Whether it only says what someone does, as "outside counsel" does."""
    said = set(words(text)) - _TITLES
    return said <= _ROLES and (len(said) != 1 or said <= _SURE_ROLES)


def name_words(name: str) -> list[str]:
    """The parts of a name without titles, and without roles and initials if anything is left."""
    parts = [part for part in re.split(r"[\s.]+", name) if not set(words(part)) <= _TITLES]
    if not _SURE_ROLES.isdisjoint(words(name)):
        parts = [part for part in parts if not set(words(part)) <= _ROLES] or parts
    return [part for part in parts if len(part) > 1 or not part.isascii()] or parts


def _of_name(parts: list[str]) -> Iterator[Pattern]:
    if len(parts) < 2:
        yield from (Pattern(each) for part in parts for each in _spellings(part))
        return
    first, last = parts[0], parts[-1]
    # Any order and a middle name match. So does each half of "Jane Doe and John Roe".
    for a, b in [(first, last), *pairwise(parts)]:
        for one, other in product(_with_halves(a), _with_halves(b)):
            yield Pattern(one, other, len(parts))
    given = "".join(words(first))
    for nickname, surname in product(sorted(other_forms(given)), _with_halves(last)):
        yield Pattern(tuple(words(nickname)), surname, 1)
    # An initial and a surname match, but for "A" and "I", which are words as well.
    if given[:1] not in "ai" and given.isascii():
        yield from (Pattern((given[:1], *surname)) for surname in _spellings(last))
    for start, surname in product((given[:1], given), _spellings(last)):
        if len(mailbox := start + "".join(surname)) > 3:
            yield Pattern((mailbox,))


def other_forms(given: str) -> set[str]:
    """Jim for James, and James and Jimmy for Jim."""
    names = _nicknames()
    formal = names.canonicals_of(given)
    # Al may be any of a dozen names, whose other nicknames have nothing to do with it.
    siblings = map(names.nicknames_of, formal if len(formal) <= 2 else ())
    forms = formal.union(names.nicknames_of(given), *siblings)
    return {form for form in forms if form.isalpha()} - {given}


def _spellings(part: str) -> list[Phrase]:
    """Müller is also Mueller, and O'Brien also OBrien."""
    lower = unicodedata.normalize("NFC", part).lower()
    forms = [lower, lower.translate(_SPELLED_OUT), _APOSTROPHE.sub("", lower)]
    forms += [_DIGRAPH.sub("", lower)] * (len(lower) > 4)
    return list(filter(None, dict.fromkeys(tuple(words(form)) for form in forms)))


def _with_halves(part: str) -> list[Phrase]:
    halves = [half for half in part.split("-") if len(half) > 2] if "-" in part else []
    return [spelling for each in (part, *halves) for spelling in _spellings(each)]


def _occurrences(phrase: Phrase, text: Sequence[str], starts: dict[str, list[int]]) -> list[int]:
    return [at for at in starts.get(phrase[0], ()) if tuple(text[at : at + len(phrase)]) == phrase]


@cache
def _nicknames() -> "NickNamer":
    from nicknames import NickNamer

    return NickNamer()
