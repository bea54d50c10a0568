"""What a request asks about, without the legal form that every request shares."""

import re

from models.tokens import STOP_WORDS

_THINGS = r"""(?:documents?|communications?|correspondence|records?|e-?mails?|messages?|materials?
    |writings?|things?|memorand(?:a|ums?)|notes|drafts|files|data|information|cop(?:y|ies)|esi
    |electronically\s+stored\s+information|tangible\s+things|letters|papers)"""
_EVERY = r"(?:any\s+and\s+all|each\s+and\s+every|all|any|each|every)"
_AND = r"(?:\s*,\s*(?:(?:and/or|and|or)\s+)?|\s+(?:and/or|and|or|&)\s+)"
_MANNER = r"""(?:in\s+any\s+(?:way|manner)|directly\s+or\s+indirectly|in\s+whole\s+or\s+in\s+part
    |otherwise)"""
_BEARING = rf"""(?:{_MANNER}\s+)?(?:concern(?:s|ing)?|regarding|about|with\s+(?:respect|regard)\s+to
    |(?:relat(?:es?|ed|ing)|refer(?:s|ring)?|pertain(?:s|ing)?|relevant)(?:\s+{_MANNER})?(?:\s+to)?
    |(?:reflect|discuss|mention|show|support|contain|embody|record)(?:e?s|ing)?
    |(?:describ|evidenc|constitut|involv|referenc|memoriali[sz]|compris|analy[sz])(?:es?|ing)
    |(?:report|comment|bear)(?:s|ing)?\s+(?:up)?on|in\s+connection\s+with
    |sufficient\s+to\s+(?:show|identify|establish))\b"""
_LIST = rf"{_THINGS}\b(?:{_AND}(?:{_EVERY}\s+)?(?:other\s+)?{_THINGS}\b)*"
_BEARINGS = rf"(?:(?:that|which)\s+(?:are\s+)?)?{_BEARING}(?:{_AND}{_BEARING})*"

# By form, not word by word: in "destruction of documents" the documents are the subject.
_ASIDES = re.compile(
    rf"""\b(?:(?:document\s+)?requests?(?:\s+for\s+production)?\s+(?:no\.?|number|\#)?\s*\d+[.:]?
    |(?:that\s+are\s+)?(?:with)?in\s+(?:your|its|their|the|\w+['\u2019]s)\s+possession,?\s+custody,?
        \s+(?:and/or|or|and)\s+control
    |includ(?:es?|ing)\b(?:[\s,(]*(?:but\s+not\s+limited\s+to|without\s+limitation)\)?)?
    |(?:but\s+not\s+limited\s+to|without\s+limitation)
    |(?:for|during|from)\s+the\s+relevant\s+(?:time\s+)?period
    |of\s+any\s+(?:kind|nature)(?:\s+whatsoever)?|regardless\s+of\s+(?:form|date)
    |whether\s+(?:written\s+or\s+oral|oral\s+or\s+written|past,?\s+present,?\s+or\s+future)
    |(?:please\s+)?(?:produce|provide|identify)(?=\s+(?:{_EVERY}|{_THINGS})\b)
    |directly\s+or\s+indirectly|in\s+whole\s+or\s+in\s+part)(?!\w)""",
    re.IGNORECASE | re.VERBOSE,
)
_DEMANDS = re.compile(
    rf"""\b(?:(?:copies\s+of\s+)?{_EVERY}\s+(?:(?:other|such|non-privileged)\s+)?{_LIST}
        (?:[\s,]+{_LIST}(?=[\s,]+{_BEARINGS}))?(?:[\s,]+{_BEARINGS})?
    |(?:^|(?<=[.;:]\s)){_LIST}[\s,]+{_BEARINGS}
    |(?:concerning|regarding|(?:relating|related|referring|pertaining)\s+to)(?:{_AND}{_BEARING})*
    |any\s+and\s+all)(?!\w)""",
    re.IGNORECASE | re.VERBOSE,
)


def subject_of(request: str) -> str:
    """ "All documents relating to the price caps." gives "price caps"."""
    text = request
    for form in _ASIDES, _DEMANDS:
        text = form.sub(" ", " ".join(text.split()))
    words = re.sub(r"\s*([,.;:])(?:\s*[,.;:])*(?=\s|$)", r"\1", text).split()
    start = next((at for at, word in enumerate(words) if _says_something(word)), len(words))
    return " ".join(words[start:]).rstrip(",.;:")


def keywords(subject: str) -> str:
    """Without words like "the", which in so short a text would draw mail of a certain style."""
    return " ".join(filter(_says_something, subject.split()))


def _says_something(word: str) -> bool:
    bare = word.strip(",.;:()\"'")
    # In capitals, "IT" is a department.
    is_stop_word = bare.lower().encode(errors="replace") in STOP_WORDS and bare != "IT"
    return any(map(str.isalnum, bare)) and not is_stop_word and bare.lower() != "and/or"
