"""Brings a matter of any released format to the current one."""

import re
import sqlite3
import zlib
from dataclasses import replace
from datetime import UTC, datetime

from review.storage import fulltext
from review.storage.rows import email_of, rows_of
from review.storage.schema import APPLICATION_ID, VERSION, create_tables
from review.storage.source_paths import file_of
from sources.record import Attachment

FROM_LOAD_FILE = (
    "It came from a load file whose families and privilege columns an earlier release did not "
    "read. Adding that file again removes this mark"
)

_UNCHANGED = ("settings", "log", "ranking", "leases", "samples", "sampled")
_LOAD_FILE_ROW = re.compile(r"\.dat(\.\w+)?#\d+$", re.IGNORECASE)


def upgrade(connection: sqlite3.Connection, version: int) -> None:
    """Within the caller's transaction. Version 0 is a new, empty file."""
    if version == 0:
        create_tables(connection)
    elif version == 1:
        _from_format_1(connection)
    elif version == 2:
        _from_format_2(connection)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {VERSION}")


def _from_format_2(connection: sqlite3.Connection) -> None:
    """Format 2 did not look for hidden prose or spaced-out legends, so mail is screened again."""
    run = connection.execute
    run("DELETE FROM unpacked")
    run("ALTER TABLE unpacked ADD COLUMN hidden BLOB NOT NULL DEFAULT x''")
    run("ALTER TABLE numbered ADD COLUMN treatment TEXT")
    run("UPDATE emails SET screened = -1")
    run("DELETE FROM settings WHERE name = 'legends_searched'")
    create_tables(connection, "family_ids", "absent_ids")
    _forget_applied_scope(connection)


def _forget_applied_scope(connection: sqlite3.Connection) -> None:
    """`from:` and `to:` now look in more headers, so a scope's terms may hit more mail."""
    connection.execute("DELETE FROM outside")
    connection.execute("DELETE FROM settings WHERE name = 'scope_applied'")


def _from_format_1(connection: sqlite3.Connection) -> None:
    run = connection.execute
    old = _set_tables_aside(connection)
    create_tables(connection)
    for table in _UNCHANGED:
        columns = ", ".join(row["name"] for row in run(f"PRAGMA table_info(old_{table})"))
        run(f"INSERT INTO {table} ({columns}) SELECT * FROM old_{table}")
    run("INSERT INTO tokens (reviewer, digest, role) SELECT *, 'lead' FROM old_tokens")
    run("INSERT INTO sources SELECT *, NULL FROM old_sources ORDER BY rowid")
    _move_emails(connection)
    _move_copies(connection)
    _move_privilege(connection)
    _replay_exports(connection)
    for table in old:
        run(f"DROP TABLE old_{table}")


def _set_tables_aside(connection: sqlite3.Connection) -> list[str]:
    run = connection.execute
    run("DROP TABLE words")
    listed = run("SELECT type, name FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
    for kind, name in listed:
        if kind != "table":
            run(f"DROP {kind} {name}")
    tables = [name for kind, name in listed if kind == "table" and not name.startswith("sqlite_")]
    for name in tables:
        run(f"ALTER TABLE {name} RENAME TO old_{name}")
    return tables


def _move_emails(connection: sqlite3.Connection) -> None:
    run = connection.execute
    kept = "number, status, thread, prior, responsive, skipped, privileged"
    run(f"INSERT INTO emails ({kept}, near, revision) SELECT {kept}, number, 0 FROM old_emails")
    # Near-duplicates are found again, since format 1 grouped short mail by its footer.
    run("DELETE FROM settings WHERE name = 'grouped'")
    for row in run(
        "SELECT old_contents.*, status, fingerprint, compressed FROM old_contents "
        "JOIN old_emails ON number = old_contents.email JOIN old_keys USING (email) "
        "LEFT JOIN old_originals USING (email) ORDER BY number"
    ):
        attached = run(
            "SELECT name, text, status, reason, media_type, content FROM old_attachments "
            "LEFT JOIN old_files USING (digest) WHERE email = ? ORDER BY position",
            [row["email"]],
        )
        email = email_of("", row, tuple(Attachment(*each) for each in attached))
        if row["compressed"] is not None:
            email = replace(email, original=zlib.decompress(row["compressed"]))
        rows = replace(rows_of(email), fingerprint=row["fingerprint"])
        rows.insert(run, row["email"])
        fulltext.add(run, row["email"], rows.index_entry)


def _move_copies(connection: sqlite3.Connection) -> None:
    run = connection.execute
    gaps = dict.fromkeys(file_of(path) for (path,) in run("SELECT path FROM old_unlisted"))
    connection.executemany("INSERT INTO unlisted VALUES (?, NULL)", [[path] for path in gaps])
    for email, name, custodian, source, status in run(
        "SELECT email, id, custodian, source, status FROM old_copies "
        "JOIN old_emails ON number = email ORDER BY old_copies.rowid"
    ):
        # Format 1 did not record which ids were made from a path, but such an id is part of it.
        path = source.replace("\\", "/")
        given = not (f"/{path}".endswith(f"/{name}") or f"/{name} (" in f"/{path}")
        file = file_of(source)
        is_gap = status == "unreadable" and file in gaps
        is_gap = is_gap and (source == file or bool(re.search(r"folder \(|\+$", source)))
        run(
            "INSERT INTO copies VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 0, ?)",
            [email, name, custodian, source, custodian, given, custodian not in path, is_gap],
        )
        if _LOAD_FILE_ROW.search(source):
            run("INSERT OR IGNORE INTO marks VALUES (?, 'caution', ?, 1)", [email, FROM_LOAD_FILE])


def _move_privilege(connection: sqlite3.Connection) -> None:
    """The marks will be found afresh. Until then, `earlier_checks` has what each check covered."""
    run = connection.execute
    now = datetime.now(UTC).isoformat(timespec="seconds")
    (row,) = run("SELECT coalesce(max(number), 0) + 1 FROM log").fetchone()
    run(
        "INSERT INTO log (number, action, at, reviewer, via, field, earlier, value) "
        "VALUES (?1, ?1, ?2, 'Mailsift', 'setup', 'format', 1, ?3)",
        [row, now, VERSION],
    )
    run("INSERT INTO counsel SELECT term, ?, 0 FROM old_counsel ORDER BY rowid", [row])
    run(
        "UPDATE emails SET privileged_at = (SELECT coalesce(max(number), 1) FROM log "
        "WHERE email = emails.number AND field = 'privileged') WHERE privileged = 1"
    )
    run("INSERT INTO earlier_checks SELECT number, checked FROM old_emails WHERE privileged = 0")
    run("UPDATE emails SET checked = ? WHERE privileged = 0", [row])


def _replay_exports(connection: sqlite3.Connection) -> None:
    """Format 1 logged an export without its emails. All that it may have held are recorded."""
    run = connection.execute
    latest: dict[str, dict[int, object]] = {"responsive": {}, "privileged": {}}
    for row in run("SELECT * FROM old_log ORDER BY number"):
        if row["field"] in latest:
            latest[row["field"]][row["email"]] = row["value"]
        elif row["field"] == "export" and "production" in row["value"]:
            number = run(
                "INSERT INTO disclosures (at, reviewer, kind, name) VALUES (?, ?, 'export', ?)",
                [row["at"], row["reviewer"], "an export by an earlier release, which may hold it"],
            ).lastrowid
            connection.executemany(
                "INSERT INTO disclosed (disclosure, email, family) VALUES (?1, ?2, ?2)",
                [
                    (number, email)
                    for email, responsive in latest["responsive"].items()
                    if responsive and not latest["privileged"].get(email)
                ],
            )
