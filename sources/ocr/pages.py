"""What OCR makes of one page."""

import re
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the page's width and height."""

SURE = 80
"""The confidence, out of 100, below which words are often wrong."""
MOST_DOUBT = 0.2
"""A page with more `doubt` needs a person to look at it."""
_PROSE_WORDS = 15
# In a font with no serifs, Tesseract takes the word "I" for a table's rule.
_BAR_FOR_I = re.compile(r"(?<!\S)\|(?= [a-z]+\b(?![.@]\w))")


def is_pdf(data: bytes) -> bool:
    # A picture's first bytes may hold any text, and a PDF may start with some junk.
    return b"%PDF-" in data[:1024] and not data.startswith((b"\x89PNG", b"\xff\xd8", b"II", b"MM"))


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    confidence: float
    line: int
    box: Box


@dataclass(frozen=True, slots=True)
class Page:
    words: tuple[Word, ...] = ()
    is_blank: bool = False
    """There is nothing on it to read."""
    has_unread_ink: bool = False
    """More of its ink lies outside the words than in them."""

    @property
    def text(self) -> str:
        return as_text(self.words)

    @property
    def sure_words(self) -> list[Word]:
        """Without the stray marks that a photograph's texture is taken for."""
        return [word for word in self.words if word.confidence >= SURE and _weight(word) >= 3]

    @property
    def merit(self) -> int:
        """The letters read with confidence, by which two readings of a page are compared."""
        return sum(map(_weight, self.sure_words))

    @property
    def doubt(self) -> float:
        """The fraction of its letters that stand in words of low confidence."""
        unsure = sum(_weight(word) for word in self.words if word.confidence < SURE)
        return unsure / sum(map(_weight, self.words)) if self.merit else 1.0

    @property
    def is_prose(self) -> bool:
        """It has more words than a logo or a slogan, however poorly they were read."""
        return sum(_weight(word) >= 3 for word in self.words) >= _PROSE_WORDS

    @property
    def is_doubtful(self) -> bool:
        return self.doubt > MOST_DOUBT or self.has_unread_ink


def as_text(words: tuple[Word, ...]) -> str:
    lines = groupby(words, attrgetter("line"))
    return _BAR_FOR_I.sub("I", "\n".join(" ".join(word.text for word in line) for _, line in lines))


def _weight(word: Word) -> int:
    """One Chinese, Japanese or Korean character says as much as three letters."""
    return sum(3 if letter >= "\u2e80" else 1 for letter in word.text if letter.isalnum())
