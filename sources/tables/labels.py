"""Labels as people and spreadsheets write them."""

import re

from sources.errors import InputError

_LABELS = dict.fromkeys(["1", "true", "yes", "y", "responsive"], True) | dict.fromkeys(
    ["0", "false", "no", "n", "nonresponsive", "notresponsive"], False
)


def parse_label(text: str) -> bool | None:
    """None for a blank. Raises InputError for anything that is not a label."""
    word = text.strip()
    if word in _LABELS:
        return _LABELS[word]
    word = re.sub(r"[\W_]+(?=[a-z])|^'", "", word.lower())
    word = re.sub(r"(?<=^[01])([.,]0+)?(e0+|e[+-]0+)?$", "", word)
    if word in _LABELS:
        return _LABELS[word]
    if word in ("", "nan", "na", "null"):
        return None
    raise InputError(
        "the label is not one of 1/0, true/false, yes/no, responsive/non-responsive or blank"
    )
