"""Cuts any amount of mail into requests that the service takes."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from .records import Email

Item = TypeVar("Item")

MOST_EMAILS = 1_000
MOST_FILES = 200
BATCH_BYTES = 3 * 1024 * 1024
"""Far under the service's limit, since it hands a request of over 4 MiB to another process."""


def email_batches(emails: Iterable[str | Email]) -> Iterator[list[bytes]]:
    """Each email as JSON. One with no id is named by its place among them all."""
    return _batches(map(_encoded, enumerate(emails)), len, MOST_EMAILS)


def file_batches(paths: Iterable[Path]) -> Iterator[list[tuple[str, Path]]]:
    """Each file with the name that its results get, which no other file has."""
    return _batches(_named(paths), lambda file: file[1].stat().st_size, MOST_FILES)


def _batches(items: Iterable[Item], size: Callable[[Item], int], most: int) -> Iterator[list[Item]]:
    batch: list[Item] = []
    total = 0
    for item in items:
        total += (own := size(item))
        if batch and (len(batch) == most or total > BATCH_BYTES):
            yield batch
            batch, total = [], own
        batch.append(item)
    if batch:
        yield batch


def _encoded(numbered: tuple[int, str | Email]) -> bytes:
    place, email = numbered
    if not isinstance(email, str | Mapping):
        raise TypeError(f"emails[{place}] is a {type(email).__name__}, not a text or a dictionary.")
    fields = {"text": email} if isinstance(email, str) else dict(email)
    if fields.get("id") is None:
        fields["id"] = f"emails[{place}]"
    # Damaged mail can hold lone surrogates, which UTF-8 cannot.
    return json.dumps(fields, ensure_ascii=False, allow_nan=False).encode(errors="replace")


def _named(paths: Iterable[Path]) -> Iterator[tuple[str, Path]]:
    seen: dict[str, int] = {}
    for path in paths:
        if path.is_dir():
            raise ValueError(f"{path} is a folder. Give its files, or a zip of it.")
        count = seen[path.name] = seen.get(path.name, 0) + 1
        yield path.name if count == 1 else f"{count}/{path.name}", path
