"""Browser sessions: random, short-lived, and known to every worker of one run of the service.

Only a hash of each cookie is kept. Nothing outlives the run, so a restart ends every session.
"""

import hashlib
import secrets
import sqlite3
import time
import weakref
from pathlib import Path

from service.capacity import MAX_SESSIONS, SESSION_SECONDS


class Sessions:
    """A session stands for a credential, which must still be good whenever the session is used."""

    def __init__(self, shared: Path | None) -> None:
        """Several workers give the same file. A single one needs none."""
        self._db = sqlite3.connect(shared or ":memory:", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        # With no journal beside it, the open file works on if the temporary folder is cleaned.
        self._db.executescript(
            """PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;
            CREATE TABLE IF NOT EXISTS sessions (
                digest BLOB PRIMARY KEY, credential BLOB NOT NULL, expires REAL NOT NULL
            )"""
        )

    def start(self, credential: bytes) -> str:
        """The new session's cookie. Past the limit, the credential's oldest session ends."""
        cookie, now = secrets.token_urlsafe(32), time.time()
        with self._db:
            self._db.execute(
                """DELETE FROM sessions WHERE expires <= ? OR digest IN (
                    SELECT digest FROM sessions WHERE credential = ?
                    ORDER BY expires DESC LIMIT -1 OFFSET ?
                )""",
                (now, credential, MAX_SESSIONS - 1),
            )
            row = _digest(cookie), credential, now + SESSION_SECONDS
            self._db.execute("INSERT INTO sessions VALUES (?, ?, ?)", row)
        return cookie

    def credential(self, cookie: str) -> bytes | None:
        sql = "SELECT credential FROM sessions WHERE digest = ? AND expires > ?"
        rows = self._db.execute(sql, (_digest(cookie), time.time())).fetchall()
        return rows[0][0] if rows else None

    def end(self, cookie: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM sessions WHERE digest = ?", (_digest(cookie),))


def _digest(cookie: str) -> bytes:
    return hashlib.sha256(cookie.encode(errors="replace")).digest()
