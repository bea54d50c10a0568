"""Writes files whole or not at all, and tables that a spreadsheet shows as text."""

import csv
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from sources.drafts import draft_file
from sources.errors import InputError

Cell = str | float | bool | None

# Text that already starts with apostrophes gets one more, so that `unescaped` is exact.
_FORMULA = re.compile(r"'*[ \t\r\n]*[=+@-]")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield an owner-only draft that takes the place of `path` if the block ends well."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is not a regular file.")
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = stack.enter_context(draft_file(path.parent, path.name))
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
        try:
            yield draft
            with draft.open("ab") as written:
                os.fsync(written.fileno())
            draft.replace(path)
        except OSError as error:
            if error.filename not in (None, str(draft)):
                raise
            raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def writing_text(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """`replacing` for a text file. Line ends are written as given."""
    with replacing(path) as draft, draft.open("w", encoding=encoding, newline="") as stream:
        yield stream


def write_files(contents: Mapping[str, str | bytes], folder: Path) -> None:
    """Content every file before any is replaced. They then take their places, the last first."""
    with ExitStack() as drafts:
        for name, content in contents.items():
            draft = drafts.enter_context(replacing(folder / name))
            draft.write_bytes(content.encode() if isinstance(content, str) else content)


def check_writable(folder: Path) -> None:
    """Try it, since permissions alone do not tell. Nothing is left behind."""
    try:
        nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as trial:
            trial.write(b"\0")
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error


def write_csv(stream: TextIO, rows: Iterable[Sequence[Cell]]) -> None:
    """Write true/false, numbers at full precision, and text that no spreadsheet runs."""
    csv.writer(stream).writerows([_cell(value) for value in row] for row in rows)


def unescaped(cell: str) -> str:
    """A cell as it was before `write_csv` guarded it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: Cell) -> Cell:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "true" if value is True else "false" if value is False else value
