"""Explains a score in the email's own words, given the weight of each of its terms."""

from collections.abc import Iterator

import numpy as np

from models.tokens import LONGEST_WORD, STOP_WORDS
from models.vocabulary import Bags, Floats, Vocabulary

MOST_WORDS = 10

Place = tuple[int, int, bytes]
"""A word's start and end in the text, and the word as the tokeniser spells it."""


def heaviest_words(text: str, vocabulary: Vocabulary, bag: Bags, weights: Floats) -> list[str]:
    """The words of `text` that raise its score most, as first written.

    Words like "the" are left out, since they tell a reader nothing. Ties go to early and repeated
    words.
    """
    order = np.lexsort((-bag.values, -weights))[: MOST_WORDS + len(STOP_WORDS)]
    columns = bag.columns[order[weights[order] > 0]].tolist()
    spaced = vocabulary.tokeniser.aligned(text)
    if spaced is None:
        firsts = _read_through(text, vocabulary, columns)
    else:
        firsts = _looked_up(spaced, vocabulary, columns)
    spellings: dict[str, None] = {}
    for start, end, word in firsts:
        if word not in STOP_WORDS:
            spellings[text[start : min(end, start + LONGEST_WORD)]] = None
            if len(spellings) == MOST_WORDS:
                break
    return list(spellings)


def _looked_up(spaced: bytes, vocabulary: Vocabulary, columns: list[int]) -> Iterator[Place]:
    """Each column's first word, with no Python object for any of the other words."""
    starts, found = vocabulary.words(spaced)
    spaced += b" "
    for column in columns:
        start = starts.item((found == column).argmax())
        end = spaced.index(b" ", start)
        yield start, end, spaced[start:end]


def _read_through(text: str, vocabulary: Vocabulary, columns: list[int]) -> Iterator[Place]:
    """Each column's first word, reading no further than the words that are asked for."""
    places = vocabulary.tokeniser.places(text)
    firsts: dict[int, Place] = {}
    for column in columns:
        while column not in firsts and (place := next(places, None)):
            firsts.setdefault(vocabulary[place[2]], place)
        if column in firsts:
            yield firsts[column]
