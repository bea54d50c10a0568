"""Writes SQL conditions on lists of emails."""

import json
from collections.abc import Iterable


def among(numbers: Iterable[int], column: str = "e.number") -> str:
    """SQL that holds for these emails. It takes no parameters, so it can be put in any query."""
    return f"{column} IN (SELECT value FROM json_each('{json.dumps(list(numbers))}'))"
