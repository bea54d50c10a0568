"""Results with the other columns of the table rows that they came from."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import orjson

from cli.results import csv_bytes
from models.chunks import ScoredEmails
from models.result import cells, columns
from sources.record import Email

_RESULT_COLUMNS = frozenset(columns(explain=True))
_NEGATIVE = re.compile(r"-[1-9]\d*(\.\d+)?|-0\.\d+", re.ASCII)


def as_json_lines(scored: ScoredEmails) -> bytes:
    return b"".join(orjson.dumps({**result, **_kept(email)}) + b"\n" for email, result in scored)


def as_rows(scored: ScoredEmails) -> tuple[list[str], bytes]:
    """The names of the kept columns, and the rows as one line of JSON."""
    rows = [(cells(result), _kept(email)) for email, result in scored]
    names = dict.fromkeys(name for _, kept in rows for name in kept)
    return list(names), orjson.dumps(rows) + b"\n"


def as_csv(chunks: Iterable[tuple[list[str], bytes]], explain: bool) -> Iterator[bytes]:
    """The last table may bring a column, so the rows wait on the disk until the header is known."""
    names: dict[str, None] = {}
    with tempfile.TemporaryFile() as waiting:
        for found, rows in chunks:
            names |= dict.fromkeys(found)
            waiting.write(rows)
        waiting.seek(0)
        yield csv_bytes([[*columns(explain), *names]])
        for line in waiting:
            yield csv_bytes(
                [*own, *(_cell(kept.get(name, "")) for name in names)]
                for own, kept in orjson.loads(line)
            )


def _kept(email: Email) -> dict[str, str]:
    kept: dict[str, str] = {}
    for name, value in email.cells:
        if not (name or value):
            continue
        name = name or "unnamed"
        while name in kept or name in _RESULT_COLUMNS:
            name = f"table_{name}"
        kept[name] = value
    return kept


def _cell(value: str) -> Any:
    """A negative number is no formula, and must not be marked as text."""
    return Decimal(value) if _NEGATIVE.fullmatch(value) else value
