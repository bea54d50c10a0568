"""From the weight of each term in a score to the words that the email uses for them."""

import numpy as np

from models.tokens import LONGEST_WORD, STOP_WORDS
from models.vocabulary import Bags, Floats, Vocabulary

MOST_WORDS = 10


def heaviest_words(text: str, vocabulary: Vocabulary, bag: Bags, weights: Floats) -> list[str]:
    """The words of `text` that raise its score most, as first written.

    Words like "the" are left out, since they tell a reader nothing. Ties go to early and repeated
    words.
    """
    order = np.lexsort((-bag.values, -weights))[: MOST_WORDS + len(STOP_WORDS)]
    columns = bag.columns[order[weights[order] > 0]].tolist()
    spellings = dict.fromkeys(columns, "")
    unseen = set(spellings)
    for start, end, word in vocabulary.tokeniser.places(text):
        if not unseen:
            break
        if (column := vocabulary[word]) in unseen:
            unseen.remove(column)
            if word not in STOP_WORDS:
                spellings[column] = text[start : min(end, start + LONGEST_WORD)]
    return [spelling for spelling in dict.fromkeys(spellings.values()) if spelling][:MOST_WORDS]
