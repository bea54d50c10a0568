"""The matter's record of its volumes: which document has which numbers, and how it went out."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from review.errors import NotFoundError
from review.production.volumes.bates import Range
from review.production.volumes.formats import Format
from review.production.volumes.protocol import Protocol
from review.storage import log
from review.storage.control_numbers import control_number
from review.storage.matter import Matter

Kind = Literal["volume", "clawback"]

_NAMES = {"volume": "VOL", "clawback": "CLAWBACK"}
_FAMILY = "coalesce((SELECT family FROM retired WHERE number = p.email), p.email)"

REGROUPED = "Withdrawn"
"""The cause of a clawback for a family that was redacted after its members had changed."""


class Treatment(StrEnum):
    """How a document goes."""

    IMAGED = "imaged"
    NATIVE = "native"
    REDACTED = "redacted"
    WITHHELD = "withheld"


@dataclass(frozen=True, slots=True)
class Details:
    """What goes out beside an email's content. It is recorded, for writing a volume again."""

    format: Format
    timezone: str
    custodians: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Replacement:
    """One family's numbers that the other side is asked to replace."""

    control_number: str
    begins: str
    ends: str
    volume: str
    cause: str


@dataclass(frozen=True, slots=True)
class State:
    """What reviewers have decided on how a family goes. A change calls for a replacement."""

    withdrawn: bool = False
    """Each of its documents is a slip sheet."""
    redactions: tuple[int, ...] = ()
    cleared: tuple[str, ...] = ()
    legend: str = ""
    unread: tuple[int, ...] = ()
    """If words are redacted, the positions of the attachments that were not read whole."""


@dataclass(frozen=True, slots=True)
class Produced:
    """One family in one volume."""

    email: int
    """The control number that it went under."""
    family: int
    """The control number that it has now."""
    state: State
    details: Details
    ranges: tuple[Range, ...] = ()
    treatments: tuple[Treatment | None, ...] = ()
    """How each document went. Matters of format 2 did not record it."""
    volume: str = ""
    first_volume: str = ""
    """For a replacement, the volume that it corrects."""
    cause: str = ""

    @property
    def replacement(self) -> Replacement:
        ends = self.ranges[0].begins, self.ranges[-1].ends
        return Replacement(control_number(self.email), *ends, self.first_volume, self.cause)


@dataclass(frozen=True)
class Volume:
    number: int
    name: str
    kind: Kind
    at: str
    reviewer: str
    protocol: Protocol
    documents: int
    begins: str
    ends: str


_VOLUME = TypeAdapter(Volume)


def every(matter: Matter) -> list[Volume]:
    end = "SELECT {} FROM numbered WHERE volume = v.number ORDER BY first {} LIMIT 1"
    rows = matter.run(
        "SELECT v.number, name, kind, at, reviewer, protocol, count(*) AS documents, "
        f"({end.format('begins', 'ASC')}) AS begins, ({end.format('ends', 'DESC')}) AS ends "
        "FROM volumes v JOIN numbered ON volume = v.number WHERE draft IS NULL GROUP BY 1"
    )
    return [
        _VOLUME.validate_python({**row, "protocol": json.loads(row["protocol"])}) for row in rows
    ]


def named(matter: Matter, name: str) -> Volume:
    if found := next((each for each in every(matter) if each.name == name.upper()), None):
        return found
    raise NotFoundError("The matter has no volume of that name. The first is VOL001.")


def next_name(matter: Matter, kind: Kind) -> str:
    count = matter.value("SELECT count(*) FROM volumes WHERE kind = ?", [kind])
    return f"{_NAMES[kind]}{count + 1:03d}"


def next_number(matter: Matter, protocol: Protocol) -> int:
    sql = "SELECT max(last) FROM numbered WHERE prefix = ? COLLATE NOCASE"
    return max(protocol.start, int(matter.value(sql, [protocol.prefix]) or 0) + 1)


def produced(
    matter: Matter, condition: str = "1", values: Iterable[object] = ()
) -> Iterator[Produced]:
    """The families in the order of sending. The condition is SQL on `produced p`."""
    rows = matter.run(
        f"SELECT p.*, {_FAMILY} AS family, name FROM produced p "
        f"JOIN volumes v ON v.number = p.volume WHERE {condition} ORDER BY p.rowid",
        list(values),
    )
    for row in rows:
        documents = matter.run(
            "SELECT prefix, length(begins) - length(prefix), first, last, treatment FROM numbered "
            "WHERE volume = ? AND email = ? ORDER BY position",
            [row["volume"], row["email"]],
        ).fetchall()
        state, details = _tuples(row["state"]), _tuples(row["details"])
        yield Produced(
            *(row["email"], row["family"], State(**state)),
            details=Details(Format(details.pop("format")), **details),
            ranges=tuple(Range(*numbers) for *numbers, _ in documents),
            treatments=tuple(each and Treatment(each) for *_, each in documents),
            volume=row["name"],
            first_volume=row["replaces"] or row["name"],
            cause=row["cause"],
        )


def of_family(matter: Matter, number: int) -> list[Produced]:
    among = "p.email IN (SELECT ?1 UNION SELECT number FROM retired WHERE family = ?1)"
    return list(produced(matter, among, [number]))


def to_claw_back(matter: Matter) -> list[str]:
    """Produced mail that is now privileged, and that no clawback has asked for yet."""
    now_privileged = produced(
        matter, f"{_FAMILY} IN (SELECT number FROM emails WHERE privileged = 1)"
    )
    latest = {each.ranges[0]: each for each in now_privileged}.values()
    return [*dict.fromkeys(control_number(e.family) for e in latest if not e.state.withdrawn)]


def digests(matter: Matter, volume: Volume) -> dict[str, bytes]:
    """The digest of each document's files, by its first number."""
    rows = matter.run("SELECT begins, digest FROM numbered WHERE volume = ?", [volume.number])
    return dict(rows.fetchall())


def reserve(
    matter: Matter,
    reviewer: str,
    staged: Path,
    out: Path,
    protocol: Protocol,
    disclosure: int | None,
    families: list[Produced],
    digests: Iterable[bytes],
) -> None:
    """Record a checked volume before it is moved from its staging folder into `out`.

    A clawback is no disclosure. `digests` are those of all its documents, in order.
    """
    kind = "volume" if disclosure else "clawback"
    who = [staged.name, kind, log.now(), reviewer]
    volume = matter.run(
        "INSERT INTO volumes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        [*who, str(out / staged.name), str(staged), protocol.model_dump_json(), disclosure],
    ).lastrowid
    matter.run_many(
        "INSERT INTO produced VALUES (?, ?, ?, ?, ?, ?)",
        (
            [volume, f.email, _json(f.state), _json(f.details), f.first_volume, f.cause]
            for f in families
        ),
    )
    numbered = (
        [volume, f.email, at, r.prefix, r.first, r.last, r.begins, r.ends, f.treatments[at]]
        for f in families
        for at, r in enumerate(f.ranges)
    )
    matter.run_many(
        "INSERT INTO numbered (volume, email, position, prefix, first, last, begins, ends, "
        "treatment, digest) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        ([*row, digest] for row, digest in zip(numbered, digests, strict=True)),
    )


def settle(matter: Matter) -> None:
    """Finish with each reserved volume. Call it only while no volume is being written.

    One that is still staged was never seen, so its numbers are free again. Any other counts as
    produced, even if someone has moved it since.
    """
    with matter.writing():
        for row in matter.run("SELECT * FROM volumes WHERE draft IS NOT NULL").fetchall():
            if Path(row["draft"]).exists():
                matter.run("DELETE FROM volumes WHERE number = ?", [row["number"]])
                matter.run("DELETE FROM disclosures WHERE number = ?", [row["disclosure"]])
                continue
            matter.run("UPDATE volumes SET draft = NULL WHERE number = ?", [row["number"]])
            log.begin(matter, row["reviewer"], "setup").record(None, row["kind"], None, row["name"])


def _json(record: State | Details) -> str:
    return json.dumps(asdict(record))


def _tuples(saved: str) -> dict[str, Any]:
    values = json.loads(saved).items()
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values}
