"""The people in X-From, X-To, X-cc and X-bcc, which `from:` and its like must find too.

Mail exported from Exchange or Notes often has a bare address in From, and the sender's name only in
X-From. The index holds these headers in one column with Reply-To and others, so it gives
candidates, and each candidate's own headers decide.
"""

import json
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from review.search import proximity
from review.search.index import Index
from review.search.proximity import Places
from review.search.query import HEADERS, PEOPLE, Near, Phrase, walk
from review.storage.conditions import among
from review.storage.matter import Matter


def field_of(header: str) -> str | None:
    """The field of a query that looks in one of an email's further headers, if any does."""
    return next((field for field in HEADERS if header.lower() == f"x-{field}"), None)


def emails(matter: Matter, index: Index, node: Phrase | Near, known: Places) -> Iterator[int]:
    """The emails that match in one of these headers, apart from those `known` to match."""
    phrases = [each for each in walk(node) if isinstance(each, Phrase) and each.field in PEOPLE]
    if not phrases:
        return
    indexed = np.concatenate([index.emails(replace(each, field="others")) for each in phrases])
    candidates = among(np.setdiff1d(indexed, known).tolist(), "email")
    verdicts: dict[str, bool] = {}
    for number, others in matter.run(
        f"SELECT email, json_extract(headers, '$.others') FROM contents WHERE {candidates}"
    ):
        if others not in verdicts:
            verdicts[others] = any(
                proximity.holds(node, people, field)
                for header, people in json.loads(others)
                if (field := field_of(header))
            )
        if verdicts[others]:
            yield number
