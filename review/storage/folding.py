"""Words as the index holds them, so that every spelling of a name or a term meets every other.

SQLite's own tokeniser knows Unicode only up to 6.1, so it is given words that are folded already.
The index is saved in the matter: changing what this module does takes a migration.
"""

import re
import string
import unicodedata
from collections.abc import Iterator

# Letters with a stroke or a ligature, which Unicode does not take apart.
_LETTERS = {"ø": "o", "đ": "d", "ð": "d", "ł": "l", "ħ": "h", "ŧ": "t"}
_LETTERS |= {"æ": "ae", "œ": "oe", "þ": "th", "\N{LATIN SMALL LETTER DOTLESS I}": "i"}
# These scripts put no space between words, so each character is a word.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003134f]"
)
# In the scripts of South and South-East Asia a mark is a vowel, and in Japanese it is a voicing.
_MEANINGFUL_MARK = re.compile("[\u0900-\u1aaf\u3099\u309a]")
_FILLERS = "\u0640\u115f\u1160\u3164\uffa0"
_APOSTROPHE = "\N{MODIFIER LETTER APOSTROPHE}"
_HALF_WIDTH = re.compile("[\uff66-\uff9f]+")
_ASCII = bytes(
    ord(character.lower() if character in string.ascii_letters + string.digits else " ")
    for character in map(chr, range(256))
)
_TOKEN = re.compile(r"[^ ]+")


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = folded = _fold(chr(code))
        return folded


def _fold(character: str) -> str:
    kind = unicodedata.category(character)
    # Direction marks, soft hyphens and joiners cannot be seen, and may stand inside a word.
    if kind == "Cf" or character in _FILLERS:
        return ""
    # Not by compatibility first, which would join a trademark sign to the word before it.
    if character == _APOSTROPHE or not (kind[0] in "LMN" or "\u24b6" <= character <= "\u24e9"):
        return " "
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    kept = unicodedata.normalize("NFC", "".join(map(_kept, parts)))
    return _UNSPACED.sub(r" \g<0> ", kept)


def _kept(character: str) -> str:
    if unicodedata.category(character)[0] == "M":
        return character if _MEANINGFUL_MARK.match(character) else ""
    return _LETTERS.get(character, character) if character.isalnum() else " "


_FOLDS = _Folds()


def folded(text: str) -> str:
    """The words in lower case and without accents, with nothing but spaces between them."""
    if text.isascii():
        return text.encode().translate(_ASCII).decode()
    text = _HALF_WIDTH.sub(lambda kana: unicodedata.normalize("NFKC", kana[0]), text)
    return unicodedata.normalize("NFC", text).translate(_FOLDS)


def words(text: str) -> list[str]:
    return folded(text).split()


def spans(text: str) -> Iterator[tuple[str, int, int]]:
    """Each of `words(text)`, with where it starts and ends in the text."""
    if text.isascii():
        yield from ((word[0], *word.span()) for word in _TOKEN.finditer(folded(text)))
        return
    starts: list[int] = []
    ends: list[int] = []
    pieces = []
    for start, end in _clusters(text):
        pieces.append(piece := folded(text[start:end]))
        starts += [start] * len(piece)
        ends += [end] * len(piece)
    for word in _TOKEN.finditer("".join(pieces)):
        yield word[0], starts[word.start()], ends[word.end() - 1]


def _clusters(text: str) -> Iterator[tuple[int, int]]:
    """Each character, with those after it that compose with it."""
    start = 0
    for at, character in enumerate(text[1:], 1):
        is_joined = character > "\u02ff" and (
            unicodedata.category(character)[0] == "M"
            or "\u1161" <= character <= "\u11c2"
            or character in "\uff9e\uff9f"
        )
        if not is_joined:
            yield start, at
            start = at
    yield start, len(text)
