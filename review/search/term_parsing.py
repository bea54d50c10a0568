"""Reads one term of a query: its words and wildcards, or its field's value.

A term that cannot be read is a ValueError, to which the parser adds the place.
"""

import calendar
import re
from datetime import date
from typing import cast, get_args

from review.search.query import (
    ANY_WORD,
    PEOPLE,
    WORD_FIELDS,
    Address,
    Days,
    Node,
    Phrase,
    Value,
    ValueField,
)
from review.storage import control_numbers
from review.storage.folding import folded

FIELDS = (*WORD_FIELDS, "date", *get_args(ValueField))

# Pasted from a header, an address has its owner's name before it.
_ADDRESS = re.compile(r"(?:[^<>@]*<)?([^\s<>@~]+@[^\s<>@~]+?)[>,;.]*")
_DAY = re.compile(r"([0-9]{4})(?:-([0-9]{1,2})(?:-([0-9]{1,2}))?)?")
_TRUNCATION = re.compile(r"(?<=\w)!(?!\w)")
# Taken as plain words, other programs' operators would give a wrong count with no warning.
_FOREIGN = {
    r"(?i:w|pre|near|onear|within|adj)?/.*|(?i:n|p|not|w|pre)[/\\]\d+|NEAR|ADJ|WITHIN|AROUND": (
        "proximity is written W/5 or PRE/5"
    ),
    r"BUT|XOR|CONTAINS|(?i:andnot|andany|xfirstword|xlastword)|!.*|.*(?:\||&&).*": (
        "the operators are AND, OR, NOT, W/5 and PRE/5"
    ),
    r".*%[^\W\d].*|#[^\W\d].*|.*\w[&=]+|=.*|.*~~.*|.*\^\d+": (
        "there is no fuzzy, phonic, synonym, numeric or weighted search"
    ),
    r".*[\[\]{}].*": "only round brackets group terms",
}


def parse_term(text: str, field: str | None, quoted: bool) -> Node:
    if field == "date":
        return _days(text.strip())
    if field in get_args(ValueField):
        return _value(cast(ValueField, field), " ".join(text.split()))
    if not quoted:
        if field is None and control_numbers.FORM.fullmatch(text):
            return Value("id", text.upper())
        for form, problem in _FOREIGN.items():
            if re.fullmatch(form, text):
                raise ValueError(f"{problem}. To search for this text, put it in quotes")
    text = _TRUNCATION.sub("*", text)
    words = words_of(text)
    if field in PEOPLE and (address := _ADDRESS.fullmatch(text.strip())):
        return Address(address[1].casefold().replace("\u2019", "'"), field)
    return Phrase(words, field)


def words_of(text: str) -> tuple[str, ...]:
    pieces = re.split(r"([*?~])", text)
    pieces[::2] = map(folded, pieces[::2])
    words = re.sub(r"\*+", "*", "".join(pieces)).split()
    if not any(word.strip("*?~") for word in words):
        raise ValueError("a term needs a letter or a digit, since punctuation is not searched")
    for word in words:
        if "~" in word and not re.fullmatch(r"[^*?~]+~", word):
            raise ValueError("~ goes at the end of a whole word, as in bid~")
    # At either end a lone star may stand for nothing, as in *@example.com.
    while words[0] == ANY_WORD:
        del words[0]
    while words[-1] == ANY_WORD:
        del words[-1]
    return tuple(words)


def bates_range(text: str) -> tuple[str, int, int]:
    """The prefix, and the first and last numbers. Both are -1 for all that starts so."""
    if whole := re.fullmatch(r"(.*?)\*", text):
        return whole[1], -1, -1
    form = r"(.*?)([0-9]{1,15})(?:\s*(?:\.\.|-(?=\s*\1))\s*(?:\1)?([0-9]{1,15}))?"
    found = re.fullmatch(form, text, re.IGNORECASE)
    if found is None or ".." in found[1] or int(found[3] or found[2]) < int(found[2]):
        raise ValueError("write bates:ABC0000012, bates:ABC0000012..ABC0000040 or bates:ABC*")
    return found[1], int(found[2]), int(found[3] or found[2])


def _value(field: ValueField, text: str) -> Value:
    if not text:
        raise ValueError(f"{field}: needs a value")
    if field == "request" and not re.fullmatch(r"[0-9]{1,9}|\*", text):
        raise ValueError("write the request's number, as in request:3")
    if field == "bates":
        bates_range(text)
    return Value(field, text)


def _days(text: str) -> Days:
    first, dots, last = (each.strip() for each in text.partition(".."))
    last = last if dots else first
    if not (first or last):
        raise ValueError("a range of dates needs at least one end")
    days = Days(_period(first)[0] if first else date.min, _period(last)[1] if last else date.max)
    if days.last < days.first:
        raise ValueError("the range ends before it starts")
    return days


def _period(text: str) -> tuple[date, date]:
    """The first and last days of a year, a month or a day."""
    found = _DAY.fullmatch(text)
    if found is None:
        raise ValueError("write dates with the year first, as in date:2001-05-03..2001-05-09")
    year, month, day = found.groups()
    try:
        first = date(int(year), int(month or 1), int(day or 1))
    except ValueError:
        raise ValueError(f"the calendar has no {text}") from None
    last_month = int(month or 12)
    last_day = int(day or calendar.monthrange(first.year, last_month)[1])
    return first, date(first.year, last_month, last_day)
