"""The distinct words of a matter, from which wildcards and stems are expanded.

The index can list them itself, but reads all of itself to do so. The table `vocabulary` is a copy
of that list, which is used only while no mail has changed since it was made.
"""

import json
import re
from collections.abc import Iterable

from review.search import proximity
from review.search.query import Phrase, Query, TooBroadError, walk
from review.storage.fulltext import BOUNDARY
from review.storage.matter import Matter

MOST_WORDS = 100_000
LAST = "\U0010ffff"
"""After a prefix, it sorts behind every word that starts so."""

_ROWS_AT_ONCE = 10_000


def fitting(matter: Matter, word: str) -> list[str]:
    is_stem = word.endswith("~")
    # The stemmer turns "dying" into "die", so only a first letter is sure to be shared.
    start = word[0] if is_stem else re.split(r"[*?]", word)[0]
    found = matter.column(
        f"SELECT term FROM {'vocabulary' if _is_current(matter) else 'word_list'} "
        "WHERE term >= ? AND term < ? AND +term GLOB ? AND term != ? LIMIT ?",
        [
            start,
            start + LAST,
            "*" if is_stem else word,
            BOUNDARY,
            -1 if is_stem else MOST_WORDS + 1,
        ],
    )
    if is_stem:
        return proximity.fitting(word, found)
    if len(found) > MOST_WORDS:
        raise TooBroadError(f"“{word}” stands for over {MOST_WORDS:,} words. Give it more letters.")
    return found


def prepare(matter: Matter, queries: Iterable[Query]) -> None:
    """Catch up if a word of the queries has no prefix by which the index could narrow its list."""
    nodes = (node for query in queries for node in walk(query.root))
    if any(word[0] in "*?" for node in nodes if isinstance(node, Phrase) for word in node.words):
        catch_up(matter)


def catch_up(matter: Matter) -> None:
    if _is_current(matter):
        return
    with matter.snapshot():
        changes = matter.changes()
        indexed = set(matter.column("SELECT term FROM word_list"))
        copied = set(matter.column("SELECT term FROM vocabulary"))
    steps = {
        "INSERT OR IGNORE INTO vocabulary SELECT value FROM json_each(?)": sorted(indexed - copied),
        "DELETE FROM vocabulary WHERE term IN (SELECT value FROM json_each(?))": sorted(
            copied - indexed
        ),
    }
    for sql, terms in steps.items():
        for start in range(0, len(terms), _ROWS_AT_ONCE):
            with matter.writing_slice():
                if matter.changes() != changes:
                    return
                matter.run(sql, [json.dumps(terms[start : start + _ROWS_AT_ONCE])])
    with matter.writing(durable=False):
        if matter.changes() == changes:
            matter.set("vocabulary", changes)


def _is_current(matter: Matter) -> bool:
    return bool(matter.setting("vocabulary") == matter.changes())
