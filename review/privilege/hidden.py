"""The prose in an email's bytes that its text does not show, such as a header or a picture's title.

It leaves with the email, so a quotation or a legend must be looked for there too.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from review.privilege.passages import Runs
from review.storage.folding import words

_LINE = re.compile(r"[^\n<>{}\0]{6,}")
_PROSE = re.compile(
    r"[^\W\d_]{2}[,;:]?[ \xa0](?:[^\W\d_]+,?|&)[ \xa0][^\W\d_]{2}"
    r"|[\u0e00-\u0eff\u3040-\ud7af]{6}|(?i:p ?r ?i ?v ?i ?l|w ?o ?r ?k +p ?r ?o ?d)"
)
"""Markup and drawing commands seldom have three words in a row. A legend may be shorter."""
_PHRASE = 3


def prose(text: str) -> list[str]:
    """The distinct lines that read as words, in a text that may be mostly markup."""
    return list(filter(_PROSE.search, dict.fromkeys(_LINE.findall(text))))


def not_in(shown: Sequence[str], lines: Iterable[str]) -> list[str]:
    """The lines, folded, that have three words in a row which the shown words lack."""
    said = list(map(words, dict.fromkeys(lines)))
    if not said:
        return []
    phrases = Runs([word for line in said for word in line]).hashes(_PHRASE)
    is_new = ~np.isin(phrases, Runs(shown).hashes(_PHRASE))
    kept, start = [], 0
    for line in said:
        if len(line) < _PHRASE or is_new[start : start + len(line) - _PHRASE + 1].any():
            kept.append(" ".join(line))
        start += len(line)
    return kept
