"""A matter's file: opening it, transactions and settings."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any

from review.errors import StorageError
from review.storage.migration import upgrade
from review.storage.schema import APPLICATION_ID, VERSION
from sources.errors import InputError

PATIENCE = 30
"""Seconds to wait for another writer."""
_RETRY_SECONDS = 0.001
_PAUSE_SECONDS = 4 * _RETRY_SECONDS

Values = Sequence[object] | Mapping[str, object]

_DAMAGED = "it is damaged or cut short; restore it from a backup"
_LOCKED_OUT = "it or its folder is read-only, and even reading a matter needs to write beside it"
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full; all that was saved before is safe",
    sqlite3.SQLITE_IOERR: "the disk is full or failing; all that was saved before is safe",
    sqlite3.SQLITE_READONLY: _LOCKED_OUT,
    sqlite3.SQLITE_CANTOPEN: _LOCKED_OUT,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: "it is not a matter, or it is damaged",
    sqlite3.SQLITE_BUSY: f"another program has kept it locked for {PATIENCE} seconds",
}


class Matter:
    """One connection, for one thread at a time."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._connection = connection

    def run(self, sql: str, values: Values = ()) -> sqlite3.Cursor:
        return self._connection.execute(sql, values)

    def run_many(self, sql: str, rows: Iterable[Values]) -> None:
        self._connection.executemany(sql, rows)

    def value(self, sql: str, values: Values = ()) -> Any:
        row = self.run(sql, values).fetchone()
        return None if row is None else row[0]

    def column(self, sql: str, values: Values = ()) -> list[Any]:
        return [row[0] for row in self.run(sql, values)]

    def size(self) -> int:
        """The last control number given out. Removed mail leaves gaps before it."""
        last = "SELECT coalesce(max(number), 0) FROM"
        return int(self.value(f"SELECT max(({last} emails), ({last} retired))"))

    def count(self) -> int:
        """How many distinct emails there are."""
        return self.size() - int(self.value("SELECT count(*) FROM retired"))

    def changes(self) -> int:
        """A count that rises whenever any mail's text or custodians change."""
        return int(self.value("SELECT count FROM changes"))

    def catch_up_again(self, name: str, number: int) -> None:
        """Make the pass whose progress is the setting `name` go over this email again."""
        self.set(name, min(self.setting(name, 0), number - 1))

    def setting(self, name: str, default: Any = None) -> Any:
        saved = self.value("SELECT value FROM settings WHERE name = ?", [name])
        return default if saved is None else json.loads(saved)

    def set(self, name: str, value: object) -> None:
        self.run("REPLACE INTO settings VALUES (?, ?)", [name, json.dumps(value)])

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[None]:
        """Change the matter wholly or not at all. A durable change outlives a power cut."""
        if self._connection.in_transaction:
            yield
            return
        self.run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self._lock()
        with self._connection:
            yield

    @contextmanager
    def writing_slice(self) -> Iterator[None]:
        """Write one short part of a long job, then pause so that reviewers can save."""
        with self.writing(durable=False):
            yield
        time.sleep(_PAUSE_SECONDS)

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read the matter as it stands at one moment, whatever others write meanwhile."""
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN")
        with self._connection:
            yield

    def _lock(self) -> None:
        # SQLite's own wait backs off to 100 ms, and so keeps missing the gaps in a long load.
        self.run("PRAGMA busy_timeout = 0")
        deadline = time.monotonic() + PATIENCE
        try:
            while not self._connection.in_transaction:
                try:
                    self.run("BEGIN IMMEDIATE")
                except sqlite3.OperationalError as error:
                    if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(_RETRY_SECONDS)
        finally:
            self.run(f"PRAGMA busy_timeout = {PATIENCE * 1000}")


@contextmanager
def open_matter(path: Path, create: bool = False) -> Iterator[Matter]:
    """Yield the matter, brought to the current format. A fault of the file is a StorageError."""
    if create and not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    if not path.is_file():
        raise InputError(f"There is no matter at {path}. `mailsift review add` makes one.")
    try:
        connection = sqlite3.connect(
            f"{_address(path.resolve())}?mode=rw",
            uri=True,
            timeout=PATIENCE,
            isolation_level=None,
            check_same_thread=False,
        )
        with closing(connection):
            connection.row_factory = sqlite3.Row
            matter = Matter(path, connection)
            _check(matter, create)
            _migrate(matter, connection)
            matter.run("PRAGMA foreign_keys = ON")
            # Removed mail must not stay behind in the file's free pages.
            matter.run("PRAGMA secure_delete = ON")
            # Without this, macOS reports a write as done while the drive still holds it in memory.
            matter.run("PRAGMA fullfsync = ON")
            yield matter
    except sqlite3.Error as error:
        if (cause := _CAUSES.get(_code(error))) is None:
            raise
        raise StorageError(f"Cannot use {path}: {cause}.") from error


def _address(path: PurePath) -> str:
    """SQLite refuses a file URI that has a host, so a Windows share's host goes in the path."""
    address = path.as_uri()
    return address if address.startswith("file:///") else address.replace("file://", "file:////", 1)


def _check(matter: Matter, create: bool) -> None:
    path = matter.path
    if not matter.value("SELECT count(*) FROM sqlite_master"):
        if not create:
            raise StorageError(f"Cannot use {path}: it is empty.")
        # SQLite gives its side files the same permissions.
        path.chmod(0o600)
        matter.run("PRAGMA journal_mode = WAL")
    elif matter.value("PRAGMA application_id") != APPLICATION_ID:
        raise StorageError(f"Cannot use {path}: it is a database, but not a matter.")
    elif _cut_short(matter):
        raise StorageError(f"Cannot use {path}: {_DAMAGED}.")


def _cut_short(matter: Matter) -> bool:
    """SQLite notices lost pages, but would read the lost end of its last page as zeros."""
    path = matter.path.resolve()
    if not path.stat().st_size % matter.value("PRAGMA page_size"):
        return False
    # A full disk can stop a checkpoint in mid-page. The write-ahead log then still has that page.
    ahead = Path(f"{path}-wal")
    return not (ahead.exists() and ahead.stat().st_size)


def _migrate(matter: Matter, connection: sqlite3.Connection) -> None:
    """In one transaction, so that whatever stops it leaves the matter as it was."""
    if matter.value("PRAGMA user_version") == VERSION:
        return
    with matter.writing():
        version = matter.value("PRAGMA user_version")
        if version > VERSION:
            raise StorageError(
                f"Cannot use {matter.path}: its format, version {version}, needs a newer Mailsift."
            )
        upgrade(connection, version)
    if version == 1:
        # This only gives back the room of the old tables, so a full disk may as well stop it.
        with suppress(sqlite3.OperationalError):
            matter.run("VACUUM")


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
