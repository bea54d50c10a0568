"""The part of an email that is worth an encoder's few hundred words."""

import re

MOST_CHARACTERS = 12_000
"""The encoder never reads further than this, even past a long list of recipients."""

# A quoted message's header, from its first field to its subject, which is prose again.
_HEADER = re.compile(
    r"\b(?:from|to|sent by|sent|cc) ?:(?:(?!\n[ \t]*\n[ \t]*\n).){0,3000}?\bsubject ?:",
    re.IGNORECASE | re.DOTALL,
)
_DIVIDER = re.compile(
    r"- ?- ?(?:original message|forwarded (?:by|message)[^-]{0,100}) ?- ?-", re.IGNORECASE
)
_RULE = re.compile(r"(?:[-_=*>|?~#.+] ?){3,}|^>+", re.MULTILINE)


def prose(text: str) -> str:
    """The opening of `text`, less quoted headers, addresses, links, rules and bare numbers."""
    text = text[:MOST_CHARACTERS].encode(errors="replace").decode()
    kept = _RULE.sub(" ", _HEADER.sub(" ", _DIVIDER.sub(" ", text)))
    return " ".join(filter(_is_word, kept.split())) or " ".join(text.split())


def _is_word(word: str) -> bool:
    is_figure = not any(map(str.isalpha, word)) and any(map(str.isdigit, word))
    return not (is_figure or (word.isascii() and ("@" in word or word.count("/") > 1)))
