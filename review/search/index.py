"""Asks the full-text index which emails hold a phrase, and where a word stands."""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from review.search import proximity, vocabulary
from review.search.proximity import EMAIL_SHIFT, FIELD_SHIFT, Places
from review.search.query import ANY_WORD, Near, Node, Phrase, TooBroadError, is_plain, prefix_of
from review.storage import fulltext
from review.storage.matter import Matter

MOST_PLACES = 20_000_000
_WORTH_NARROWING = 0.3
"""Fetching from only some emails pays if they are fewer than this share of all."""

COLUMNS: dict[str | None, Sequence[str]] = {
    None: fulltext.COLUMNS,
    "from": ["sender"],
    "to": ["recipients"],
    "cc": ["cc"],
    "bcc": ["bcc"],
    "anyone": ["sender", "recipients", "cc", "bcc"],
    "subject": ["subject"],
    "filename": ["filename"],
    "text": ["text"],
    "others": ["others"],
}

# Most words are in the text, which is the last column, so it is asked about first.
_COLUMN = " ".join(f"WHEN '{name}' THEN {at}" for at, name in enumerate(reversed(fulltext.COLUMNS)))
_PLACE = f"(doc << {EMAIL_SHIFT}) + (CASE col {_COLUMN} END << {FIELD_SHIFT}) + offset"


class Index:
    """For one query, within one snapshot of the matter."""

    def __init__(self, matter: Matter) -> None:
        self._matter = matter
        self._fetched: dict[tuple[str, str | None], Places] = {}
        self._room = MOST_PLACES
        self._within: bytes | None = None

    def emails(self, node: Phrase | Near) -> Places:
        """The numbers of the emails that match. One may be there more than once."""
        if isinstance(node, Phrase) and (expression := native(node)):
            sql = "SELECT group_concat(rowid) FROM words WHERE words MATCH ?"
            return integers(self._matter.value(sql, [expression]))
        self._fetched, self._within = {}, None
        # The longest word tends to be the rarest, so the rest are fetched only from its emails.
        if needed := max(_needed(node), key=lambda each: len(each[0]), default=None):
            within = np.zeros(self._matter.size() + 1, np.uint8)
            within[self.places(*needed) >> EMAIL_SHIFT] = 1
            self._within = within.tobytes() if within.mean() < _WORTH_NARROWING else None
        return proximity.spans(node, self).starts >> EMAIL_SHIFT

    def places(self, word: str, field: str | None) -> Places:
        if (word, field) not in self._fetched:
            self._fetched[word, field] = self._fetch(word, field)
        return self._fetched[word, field]

    def boundaries(self) -> Places:
        return self.places(fulltext.BOUNDARY, None)

    def _fetch(self, word: str, field: str | None) -> Places:
        values: list[str | bytes]
        if start := prefix_of(word):
            which, values = "term >= ? AND term < ?", [start, start + vocabulary.LAST]
        else:
            terms = [word] if is_plain(word) else vocabulary.fitting(self._matter, word)
            which, values = "term IN (SELECT value FROM json_each(?))", [json.dumps(terms)]
        if field:
            which += f" AND col IN ({', '.join(map(repr, COLUMNS[field]))})"
        if self._within:
            which += " AND substr(?, doc + 1, 1) = x'01'"
            values.append(self._within)
        sql = f"SELECT {_PLACE} AS place FROM word_places WHERE {which} LIMIT {self._room + 1}"
        found = integers(self._matter.value(f"SELECT group_concat(place) FROM ({sql})", values))
        self._room -= len(found)
        if self._room < 0:
            raise TooBroadError(
                f"With “{word}”, the search's words occur over {MOST_PLACES:,} times. "
                "Give its wildcards more letters."
            )
        return np.sort(found)


def _needed(node: Node) -> Iterator[tuple[str, str | None]]:
    """The words, each with its field, without which nothing can match."""
    if isinstance(node, Phrase):
        yield from ((word, node.field) for word in node.words if word != ANY_WORD)
    elif isinstance(node, Near):
        yield from _needed(node.left)
        if not node.negated:
            yield from _needed(node.right)


def native(phrase: Phrase) -> str | None:
    """The phrase in the index's own syntax, which has no wildcard but a prefix."""
    if ANY_WORD in phrase.words or not all(is_plain(w) or prefix_of(w) for w in phrase.words):
        return None
    pieces = (f'"{word}"' if is_plain(word) else f'"{word[:-1]}" *' for word in phrase.words)
    columns = f"{{{' '.join(COLUMNS[phrase.field])}}} : " if phrase.field else ""
    return columns + " + ".join(pieces)


def integers(listed: str | None) -> Places:
    """Read the output of `group_concat`, which is several times quicker than a row for each."""
    return np.fromstring(listed or "", np.int64, sep=",")
