"""The paths that say where a copy was found, such as `/case/lay.pst#2.5.1 (Inbox)`."""

import re

# A `#` in a name is doubled, so one alone starts the position in a file.
_FILE = re.compile(r"(?:[^#]|##)*")


def within(column: str) -> str:
    """SQL that holds if the column names the parameter `:path`, or something inside it."""
    starts = ":path, :path || '/', :path || '#', :path || '\\'"
    return f"(substr({column}, 1, length(:path) + 1) IN ({starts}))"


def file_of(source: str) -> str:
    found = _FILE.match(source)
    return found[0] if found else source
