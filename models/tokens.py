"""Text to words, and words to the terms that the models count.

A word is a run of letters and digits in lower case, as UTF-8. Its term is its stem. Bytes are used
throughout because `bytes.translate` and `bytes.split` are the fastest tokeniser that Python has.
"""

import re
import string
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import Stemmer

from sources.record import Email

LONGEST_WORD = 48
"""Bytes. Past this a word is an encoded blob or a ruler, and its start stands for it."""

# Without a cache the stemmer holds no state between calls, so threads can share it.
_stem: Callable[[bytes], bytes] = Stemmer.Stemmer("english", 0).stemWord

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af]+"
)
_NOT_ASCII = re.compile("[^\0-\x7f][^\0-\x7f]*(?: [^\0-\x7f]+)*")
_PUNCTUATION = string.punctuation.encode()
_LOWER_OR_SPACE = bytes(
    byte if byte > 127 else ord(chr(byte).lower() if chr(byte).isalnum() else " ")
    for byte in range(256)
)

# Snowball's English list, less the contractions that deleting punctuation has already changed.
STOP_WORDS = frozenset(
    b"""a about above after again against all am an and any are as at be because been before being
    below between both but by cannot could did do does doing down during each few for from further
    had has have having he her here hers herself him himself his how i if in into is it its itself
    me more most my myself no nor not of off on once only or other ought our ours ourselves out over
    own same she should so some such than that the their theirs them themselves then there these
    they this those through to too under until up very was we were what when where which while who
    whom why with would you your yours yourself yourselves""".split()
)


class _Folding(dict[int, str]):
    """A `str.translate` table: letters to their plain lower case, other characters to a space."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category == "Cf":  # Invisible, and sometimes put inside a word to hide it.
            folded = ""
        elif category[0] in "LNM":
            plain = unicodedata.normalize("NFKC", character)
            folded = (plain if len(plain) <= 3 else character).casefold()
        else:
            folded = " "
        if code <= 0xFFFF:
            self[code] = folded
        return folded


_FOLDING = _Folding()


def _character_pairs(match: re.Match[str]) -> str:
    run = match[0]
    return f" {' '.join(run[start : start + 2] for start in range(max(len(run) - 1, 1)))} "


def _fold(match: re.Match[str]) -> str:
    return _UNSPACED.sub(_character_pairs, match[0].translate(_FOLDING))


@dataclass(frozen=True)
class Tokeniser:
    classic: bool = False
    """Follow the published recipe: delete punctuation, drop stop words and short terms."""

    def words(self, text: str) -> list[bytes]:
        return self.spaced(text).split()

    def spaced(self, text: str) -> bytes:
        """The words, with one or more spaces between them."""
        if not text.isascii():
            text = _NOT_ASCII.sub(_fold, unicodedata.normalize("NFC", text))
        if self.classic:
            return text.encode().translate(_LOWER_OR_SPACE, _PUNCTUATION)
        return text.encode().translate(_LOWER_OR_SPACE)

    def term(self, word: bytes) -> bytes | None:
        """The stem of a word, or None for a word that the models ignore."""
        if len(word) > LONGEST_WORD:
            word = word[:LONGEST_WORD].decode(errors="ignore").encode()
        if self.classic:
            stem = _stem(word)
            return None if word in STOP_WORDS or len(stem.decode()) < 3 else stem
        # Short numbers are times, dates and prices. Long ones name deals and accounts.
        if word.isdigit():
            return None if len(word) < 5 else word
        return None if len(word) < 2 else _stem(word)

    def aligned(self, text: str) -> bytes | None:
        """`spaced`, if each of its bytes stands for the character at the same place in `text`."""
        if self.classic:
            return None
        if not text.isascii():
            folded = {_FOLDING[ord(each)] for each in set("".join(_NOT_ASCII.findall(text)))}
            if not all(len(each) == 1 and each.isascii() for each in folded):
                return None
        spaced = self.spaced(text)
        return spaced if len(spaced) == len(text) else None

    def places(self, text: str) -> Iterator[tuple[int, int, bytes]]:
        """Where each word is written: its start, its end and the word."""
        if (spaced := self.aligned(text)) is not None:
            yield from ((*word.span(), word[0]) for word in re.finditer(rb"[^ ]+", spaced))
            return
        for run in re.finditer(r"\S+" if self.classic else r"[^\0-/:-@\[-`{-\x7f\s]+", text):
            written, start = run[0].lower(), 0
            for word in self.words(run[0]):
                letters = word.decode()
                found = written.find(letters, start)
                if found < 0 or len(written) != len(run[0]):  # Folding changed the spelling.
                    yield run.start(), run.end(), word
                else:
                    start = found + (1 if _UNSPACED.match(letters) else len(letters))
                    yield run.start() + found, run.start() + found + len(letters), word


def whole_text(email: Email) -> str:
    """What the models read. The subject comes first, where words weigh most."""
    return f"{email.subject}\n{email.content}" if email.subject else email.content


def length(email: Email) -> int:
    """The number of words, which is the baseline that every model must beat."""
    return len(whole_text(email).split())


def highlight(text: str, terms: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each marked True if it is a form of a word in `terms`."""
    tokeniser = Tokeniser()
    wanted = {tokeniser.term(word) for term in terms for word in tokeniser.words(term)} - {None}
    done, term = 0, cache(tokeniser.term)
    for start, end, word in tokeniser.places(text) if wanted else ():
        if end > done and term(word) in wanted:
            if start > done:
                yield text[done:start], False
            yield text[max(start, done) : end], True
            done = end
    if done < len(text):
        yield text[done:], False
