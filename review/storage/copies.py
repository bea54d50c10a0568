"""The places where each email was found, with their ids and custodians."""

from dataclasses import dataclass

from review.storage.matter import Matter
from sources.record import Email
from sources.text.charsets import valid


@dataclass(frozen=True)
class Copy:
    """One of the places where an email was found."""

    id: str
    custodian: str
    source: str
    id_given: bool = False
    """The id stood in a table. Any other was made from a local path."""
    custodian_given: bool = False
    is_attachment: bool = False
    """The row that a load file gave to one of the email's attachments."""
    unlisted: bool = False
    """It stands for the emails of an archive or folder that could not be listed."""


def copy_of(email: Email) -> Copy:
    return Copy(
        id=valid(email.id),
        custodian=valid(email.custodian),
        source=valid(email.source),
        id_given=email.id_given,
        custodian_given=email.custodian_given,
        is_attachment=bool(email.attached_to),
        unlisted=email.unlisted,
    )


def of(matter: Matter, number: int) -> list[Copy]:
    """The email's own copies in the order of adding, then its attachments' rows."""
    rows = matter.run(
        "SELECT id, custodian, source, id_given, custodian_given, is_attachment, unlisted "
        "FROM copies WHERE email = ? ORDER BY is_attachment, number",
        [number],
    )
    return [Copy(*row[:3], *map(bool, row[3:])) for row in rows]


def custodians(found: list[Copy]) -> list[str]:
    return [name for name in dict.fromkeys(copy.custodian for copy in found) if name]


def all_custodians(matter: Matter) -> list[str]:
    return matter.column("SELECT DISTINCT custodian FROM copies WHERE custodian != ''")


def add(matter: Matter, number: int, copy: Copy) -> bool:
    """Record a copy of the email, and tell whether the matter lacked it.

    The same file is no new copy if an earlier release took another of its folders for its
    custodian.
    """
    known = matter.run(
        "SELECT * FROM copies WHERE email = ? AND id = ? AND (read_as = ?3 OR source = ? "
        "AND instr('/' || replace(source, '\\', '/'), '/' || read_as || '/')) "
        "ORDER BY read_as != ?3",
        [number, copy.id, copy.custodian, None if copy.custodian_given else copy.source],
    ).fetchone()
    flags = [copy.id_given, copy.custodian_given, copy.is_attachment, copy.unlisted]
    if known is None:
        matter.run(
            "INSERT INTO copies VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [number, copy.id, copy.custodian, copy.source, copy.custodian, *flags],
        )
        # Its id and custodian may go out too, so they must be searched for counsel.
        matter.run("DELETE FROM unpacked WHERE email = ?", [number])
        return True
    if known["source"] != copy.source:
        matter.run(
            "INSERT OR IGNORE INTO other_sources VALUES (?, ?)", [known["number"], copy.source]
        )
    if copy.id_given > known["id_given"] or copy.custodian_given > known["custodian_given"]:
        matter.run(
            "UPDATE copies SET id_given = max(id_given, ?), "
            "custodian_given = max(custodian_given, ?) WHERE number = ?",
            [copy.id_given, copy.custodian_given, known["number"]],
        )
    return False
