"""The record of what has left the matter, and of what must now be asked back."""

from collections.abc import Iterable
from dataclasses import dataclass

from review.storage import log, samples
from review.storage.control_numbers import control_number
from review.storage.matter import Matter


@dataclass(frozen=True)
class Disclosure:
    number: int
    at: str
    reviewer: str
    kind: str
    name: str
    emails: int


@dataclass(frozen=True)
class Sent:
    """One time that an email left."""

    control_number: str
    """The number that it left under."""
    disclosure: int
    at: str
    reviewer: str
    kind: str
    name: str
    bates: str | None = None
    """Its family's range, if it left in a volume."""


PRODUCED = "e.number IN (SELECT family FROM disclosed)"
"""SQL that holds for an email `e` that has left."""

UNREPLACED = """EXISTS (
    SELECT 1 FROM disclosed d JOIN produced p
    ON p.rowid = (SELECT max(rowid) FROM produced WHERE email = d.email)
    WHERE d.family = e.number AND NOT json_extract(p.state, '$.withdrawn') AND (
        e.privileged = 1 OR EXISTS (
            SELECT CAST(value AS INTEGER) FROM codes WHERE email = e.number AND kind = 'redaction'
            EXCEPT SELECT value FROM json_each(p.state, '$.redactions')
        )
    )
)"""
"""SQL that holds for an email `e` of which a volume shows what has since been kept back."""


def record(matter: Matter, reviewer: str, kind: str, name: str, numbers: Iterable[int]) -> int:
    """Record a disclosure within the caller's transaction, and give its number."""
    number = matter.run(
        "INSERT INTO disclosures (at, reviewer, kind, name) VALUES (?, ?, ?, ?)",
        [log.now(), reviewer, kind, name],
    ).lastrowid
    matter.run_many(
        "INSERT INTO disclosed (disclosure, email, family) VALUES (?1, ?2, ?2)",
        ((number, each) for each in numbers),
    )
    return int(number or 0)


def every(matter: Matter) -> list[Disclosure]:
    rows = matter.run(
        "SELECT number, at, reviewer, kind, name, "
        "(SELECT count(*) FROM disclosed WHERE disclosure = number) FROM disclosures ORDER BY 1"
    )
    return [Disclosure(*row) for row in rows]


def of(matter: Matter, number: int) -> list[Sent]:
    return _sent(matter, "family = ?", [number])


def clawback(matter: Matter) -> list[Sent]:
    """Each disclosure of an email that is now privileged, unless the open sample holds it.

    So is each export of an email that is now redacted, since only a volume's pages can be replaced.
    Privileged mail that has been removed from the matter is known by its row in `protected`.
    """
    privileged = (
        "SELECT number FROM emails WHERE privileged = 1 UNION SELECT email FROM protected "
        f"WHERE level = 2 AND email IN (SELECT number FROM retired) EXCEPT {samples.SEALED}"
    )
    redacted = f"SELECT email FROM codes WHERE kind = 'redaction' EXCEPT {samples.SEALED}"
    exported = "NOT EXISTS (SELECT 1 FROM volumes v WHERE v.disclosure = d.disclosure)"
    return _sent(matter, f"family IN ({privileged}) OR family IN ({redacted}) AND {exported}", [])


def _sent(matter: Matter, condition: str, values: list[int]) -> list[Sent]:
    rows = matter.run(
        "SELECT email, number, at, reviewer, kind, name, ("
        "SELECT min(begins) || ' to ' || max(ends) FROM volumes v "
        "JOIN numbered n ON volume = v.number AND n.email = d.email "
        "WHERE v.disclosure = d.disclosure"
        f") FROM disclosed d JOIN disclosures ON number = disclosure "
        f"WHERE {condition} ORDER BY email, number",
        values,
    )
    return [Sent(control_number(row[0]), *row[1:]) for row in rows]
