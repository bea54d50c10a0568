"""The exported tables. Only the training table holds body text, and none holds a note."""

import sqlite3
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from zoneinfo import ZoneInfo

from review.coding import holds, privilege_checks
from review.privilege import marks as privilege
from review.search.scope import IN_SCOPE
from review.storage import copies, disclosures, log, samples, store, timezone
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from sources.writing import Cell, write_csv, writing_text
from sources.writing.loadfile import write_load_file

_FIELDS = [
    *("control_number", "custodians", "status", "responsive", "privileged"),
    *("awaiting_privilege_check", "to_produce", "decided_by", "decided_at", "thread"),
    *("near_duplicates", "in_scope", "requests", "tags", "coded_unread"),
]
_DECISIONS = f"""
    SELECT c.id, c.custodian, c.source, e.*, {privilege.AWAITING} AS awaiting,
        {holds.MAY_LEAVE} AS to_produce, {IN_SCOPE} AS in_scope, reviewer, at, (
        SELECT group_concat(custodian, '; ') FROM (
            SELECT DISTINCT custodian FROM copies WHERE email = e.number AND custodian != ''
        )
    ) AS custodians, (
        SELECT group_concat(value, '; ') FROM (
            SELECT value FROM codes WHERE email = e.number AND kind = 'request' ORDER BY value + 0
        )
    ) AS requests, (
        SELECT group_concat(value, '; ') FROM codes WHERE email = e.number AND kind = 'tag'
    ) AS tags
    FROM copies c CROSS JOIN emails e ON e.number = c.email LEFT JOIN log ON log.number = (
        SELECT max(number) FROM log WHERE email = e.number AND field = 'responsive'
    ) AND e.responsive IS NOT NULL
    ORDER BY c.number
"""


def decisions(matter: Matter, folder: Path, held: Container[int]) -> None:
    """A row for every copy, in the order in which they were added.

    `held` are the responsive emails that may not leave.
    """
    zone = timezone.of(matter)
    rows = (
        [row["id"], *_decision(row, zone, held), row["custodian"], row["source"]]
        for row in matter.run(_DECISIONS)
    )
    _write(folder / "decisions.csv", ["id", *_FIELDS, "custodian", "source"], rows)


def overlay(matter: Matter, folder: Path, held: Container[int]) -> int:
    """A row for every original id. Gives how many ids had to be set apart as ambiguous."""
    # A decision that was loaded by such an id could land on the wrong document.
    ambiguous = set(
        matter.column("SELECT id FROM copies GROUP BY id HAVING count(DISTINCT email) > 1")
    )
    header = ["ID", *(f"MAILSIFT_{name.upper()}" for name in _FIELDS)]
    apart: list[list[str]] = []
    zone = timezone.of(matter)

    def rows() -> Iterator[list[str]]:
        written: set[str] = set()
        for row in matter.run(_DECISIONS):
            cells = [row["id"], *map(_load_file_cell, _decision(row, zone, held))]
            if row["id"] in ambiguous:
                apart.append([*cells, row["source"]])
            elif row["id"] not in written:
                written.add(row["id"])
                yield cells

    write_load_file(folder / "overlay.dat", header, rows())
    if apart:
        write_load_file(folder / "overlay-ambiguous.dat", [*header, "MAILSIFT_SOURCE"], apart)
    return len(ambiguous)


def withheld(matter: Matter, folder: Path) -> None:
    """The team's working list of what is withheld. Mail that is not responsive is not on it."""
    header = [
        *("control_number", "ids", "custodians", "date", "from", "to", "cc", "bcc", "subject"),
        *("attachments", "responsive", "withheld_as", "basis", "decided_by", "decided_at"),
        *("grounds", "description"),
    ]
    numbers = matter.column(
        f"SELECT number FROM emails e WHERE {IN_SCOPE} "
        "AND ((privileged = 1 AND responsive IS NOT 0) "
        f"OR (responsive = 1 AND {privilege.AWAITING})) ORDER BY number"
    )
    _write(folder / "privilege-log.csv", header, (_withheld_row(matter, n) for n in numbers))


def clawback(matter: Matter, folder: Path) -> None:
    """What has gone out and must be asked back, if anything must."""
    if found := disclosures.clawback(matter):
        zone = timezone.of(matter)
        header = ["control_number", "produced_at", "produced_by", "produced_in", "bates"]
        rows = (
            [
                each.control_number,
                timezone.stamp(each.at, zone),
                each.reviewer,
                each.name,
                each.bates,
            ]
            for each in found
        )
        _write(folder / "clawback.csv", header, rows)


def training(matter: Matter, folder: Path) -> None:
    """The decisions on mail that was read, with its text, as `mailsift train` takes them."""
    decided = matter.run(
        "SELECT number, responsive FROM emails "
        "WHERE NOT in_bulk AND (responsive = 1 OR responsive = 0 AND status = 'ok') ORDER BY number"
    )
    rows: Iterator[list[Cell]] = (
        [email.id, email.subject, email.content, bool(responsive)]
        for number, responsive in decided
        if (email := store.email(matter, number)).content.strip() or email.subject
    )
    _write(folder / "training.csv", ["id", "subject", "email", "responsive"], rows)


def audit_log(matter: Matter, folder: Path) -> None:
    """Every change but those of an open sample, which stay sealed until it ends."""
    sample, zone = samples.current(matter), timezone.of(matter)
    rows = matter.run(
        f"SELECT * FROM log WHERE NOT (via = 'sample' AND number > ?) AND {log.CHANGES} "
        "ORDER BY number",
        [sample.log if sample else log.last(matter)],
    )
    header = [
        "action",
        "at",
        "reviewer",
        "via",
        "control_number",
        "field",
        "earlier",
        "value",
        "undoes",
    ]
    _write(folder / "audit-log.csv", header, (_logged(row, zone) for row in rows))


def _decision(row: sqlite3.Row, zone: ZoneInfo, held: Container[int]) -> list[Cell]:
    return [
        control_number(row["number"]),
        row["custodians"],
        row["status"],
        log.shown("responsive", row["responsive"]),
        log.shown("privileged", row["privileged"]),
        bool(row["awaiting"]),
        bool(row["to_produce"]) and row["number"] not in held,
        row["reviewer"],
        row["at"] and timezone.stamp(row["at"], zone),
        control_number(row["thread"]),
        control_number(row["near"]),
        bool(row["in_scope"]),
        row["requests"],
        row["tags"],
        bool(row["in_bulk"]),
    ]


def _load_file_cell(value: Cell) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "" if value is None else str(value)


def _withheld_row(matter: Matter, number: int) -> list[Cell]:
    email, held = store.email(matter, number), copies.of(matter, number)
    claim = privilege_checks.claim_of(matter, number)
    decided, zone = log.latest(matter, number, "privileged"), timezone.of(matter)
    by = None
    if decided and decided["value"]:
        by = [decided["reviewer"], timezone.stamp(decided["at"], zone)]
    return [
        email.id,
        "; ".join(copy.id for copy in held),
        "; ".join(copies.custodians(held)),
        timezone.stamp(email.date, zone) if email.date else email.raw_date,
        email.sender,
        *("; ".join(people) for people in (email.to, email.cc, email.bcc)),
        email.subject,
        len(email.attachments),
        log.shown("responsive", log.current(matter, number, "responsive")),
        "privileged" if by else "awaiting a privilege check",
        "; ".join(privilege.of(matter, number).lines) or "The reviewer's own finding",
        *(by or [None, None]),
        "; ".join(claim.grounds or ()),
        claim.description,
    ]


def _logged(row: sqlite3.Row, zone: ZoneInfo) -> list[Cell]:
    field = row["field"]
    values = [log.shown(field, row[name]) for name in ("earlier", "value")]
    if field == "note":
        values = [value and "(a note)" for value in values]
    name = control_number(row["email"]) if row["email"] else None
    return [
        row["action"],
        timezone.stamp(row["at"], zone),
        row["reviewer"],
        row["via"],
        name,
        field,
        *values,
        row["undoes"],
    ]


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    with writing_text(path) as stream:
        write_csv(stream, chain([header], rows))
