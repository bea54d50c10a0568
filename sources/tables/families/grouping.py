"""Brings the rows of each family together, wherever they stand in a load file.

The rows wait in a temporary database. SQLite unlinks its file as it opens it, so nothing is left
behind by a run that is killed. Memory grows by eight bytes a row.
"""

import marshal
import sqlite3
from array import array
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from sources import limits
from sources.tables.families.links import Links, prefix
from sources.tables.sheets import Header, Row

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA temp_store = FILE;
    CREATE TABLE rows (row INTEGER PRIMARY KEY, content BLOB);
    CREATE TABLE ids (key TEXT, rank INTEGER, row INTEGER);
    CREATE TABLE pointers (key TEXT, row INTEGER);
    CREATE TABLE shared (key TEXT, row INTEGER);
    CREATE TABLE ranges (first TEXT, last TEXT, row INTEGER);
    CREATE TABLE members (family INTEGER, row INTEGER, PRIMARY KEY (family, row)) WITHOUT ROWID;
"""
_INDEXES = """
    CREATE INDEX ids_by_key ON ids (key, rank, row);
    CREATE INDEX shared_by_key ON shared (key, row);
    CREATE INDEX shared_by_row ON shared (row);
"""
# Where ids repeat, as when deliveries are joined end to end, the nearest one above is meant.
_NAMED = """coalesce(
    (SELECT row FROM ids i WHERE i.key = link.key AND rank = 0 AND i.row <= link.row
        ORDER BY i.row DESC LIMIT 1),
    (SELECT row FROM ids i WHERE i.key = link.key ORDER BY rank, i.row LIMIT 1)
)"""
_SHARED = f"""
    SELECT key, row, named, first, (
        SELECT max(s.key = found.key) FROM shared s WHERE s.row = named
    ) FROM (
        SELECT key, row, {_NAMED} AS named,
            (SELECT min(row) FROM shared s WHERE s.key = link.key) AS first
        FROM shared link
    ) found
"""
_IN_BATES_ORDER = """
    WITH own AS (
        SELECT key, row, row_number() OVER (PARTITION BY key, rank ORDER BY row) AS copy FROM ids
    ), copies AS (SELECT row, min(copy) AS copy FROM own GROUP BY row)
    SELECT coalesce(copy, 1), first, last, row, 0 FROM ranges LEFT JOIN copies USING (row)
    UNION ALL SELECT copy, key, key, row, 1 FROM own
    ORDER BY 1, 2, 5
"""


class Member(NamedTuple):
    number: int
    """Its position among the rows of the file."""
    sheet: int
    row: Row
    links: Links


class Family(NamedTuple):
    members: list[Member]
    is_cut: bool = False
    """The family passes the limit, and these are only some of its rows."""


class Grouping:
    def __init__(self) -> None:
        # The rows of an upload may be drawn by one thread after another.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_SCHEMA)
        self._leaders = array("q")
        """For each row, an earlier one of its family or else itself, as in union-find."""
        self._headers: dict[Header, int] = {}

    def close(self) -> None:
        self._database.close()

    def add(self, member: Member) -> None:
        row, (line, header, cells), links = len(self._leaders), member.row, member.links
        self._leaders.append(row)
        kind = self._headers.setdefault(header, len(self._headers))
        content = marshal.dumps((member.number, member.sheet, line, kind, cells, tuple(links)))
        run = self._database.execute
        run("INSERT INTO rows VALUES (?, ?)", (row, content))
        for rank, key in enumerate(dict.fromkeys(links.ids)):
            run("INSERT INTO ids VALUES (?, ?, ?)", (key, rank, row))
        for key in (*links.parents, *links.children):
            run("INSERT INTO pointers VALUES (?, ?)", (key, row))
        for key in links.groups:
            run("INSERT INTO shared VALUES (?, ?)", (key, row))
        for first, last in links.ranges:
            run("INSERT INTO ranges VALUES (?, ?, ?)", (first, last, row))

    def families(self) -> Iterator[Family]:
        """In the order of their first rows. A row with no relatives is a family of one."""
        database = self._database
        database.executescript(_INDEXES)
        for row, other in self._pairs():
            first, second = sorted((self._leader(row), self._leader(other)))
            self._leaders[second] = first
        leaders = ((self._leader(row), row) for row in range(len(self._leaders)))
        database.executemany("INSERT INTO members VALUES (?, ?)", leaders)
        found = database.execute(
            "SELECT content, family FROM members CROSS JOIN rows USING (row) ORDER BY family, row"
        )
        for _, rows in groupby(found, key=lambda row: row[1]):
            members = self._members(rows)
            held = list(islice(members, limits.PARTS + 1))
            beyond = next(members, None)
            yield Family(held, beyond is not None)
            if beyond:
                yield Family([beyond], True)
                yield from (Family([member], True) for member in members)

    def _members(self, rows: Iterator[tuple[bytes, ...]]) -> Iterator[Member]:
        headers = list(self._headers)
        for content, *_ in rows:
            number, sheet, line, kind, cells, links = marshal.loads(content)
            yield Member(number, sheet, Row(line, headers[kind], cells), Links(*links))

    def _pairs(self) -> Iterator[tuple[int, int]]:
        """Rows that are of one family."""
        run = self._database.execute
        pointed = run(f"SELECT row, {_NAMED} FROM pointers link")
        yield from (pair for pair in pointed if pair[1] is not None)
        for key, row, named, first, agrees in run(_SHARED):
            # Families that are numbered 1, 2, 3 are not named after the rows with those ids.
            is_named = named is not None and (agrees != 0 or prefix(key))
            yield row, named if is_named else first
        if not run("SELECT 1 FROM ranges").fetchone():
            return
        reach, owner = (0, ""), 0
        for copy, first, last, row, is_id in run(_IN_BATES_ORDER):
            if (copy, first) <= reach:
                yield row, owner
            if not is_id and (copy, last) > reach:
                reach, owner = (copy, last), row

    def _leader(self, row: int) -> int:
        leaders = self._leaders
        while leaders[row] != row:
            leaders[row] = leaders[leaders[row]]
            row = leaders[row]
        return row
