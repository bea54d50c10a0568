"""Writes files whole or not at all."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from sources.errors import InputError
from sources.writing.temporary import temporary_file


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield an owner-only file that takes the place of `path` if the block ends well."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is not a regular file.")
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary = stack.enter_context(temporary_file(path.parent, path.name))
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
        try:
            yield temporary
            with temporary.open("ab") as written:
                os.fsync(written.fileno())
            temporary.replace(path)
        except OSError as error:
            if error.filename not in (None, str(temporary)):
                raise
            raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def writing_text(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """`replacing` for a text file. Line ends are written as given."""
    with replacing(path) as temporary, temporary.open("w", encoding=encoding, newline="") as stream:
        yield stream


def write_files(contents: Mapping[str, str | bytes], folder: Path) -> None:
    """Write every file before any is replaced. They then take their places, the last first."""
    with ExitStack() as stack:
        for name, content in contents.items():
            temporary = stack.enter_context(replacing(folder / name))
            temporary.write_bytes(content.encode() if isinstance(content, str) else content)


def check_writable(folder: Path) -> None:
    """Try it, since permissions alone do not tell. Nothing is left behind."""
    try:
        nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as trial:
            trial.write(b"\0")
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
