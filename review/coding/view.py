"""An email as a reviewer may see it. An email of the open sample is shown blind on every route."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from review.coding import codes, privilege_checks, related_mail
from review.coding.codes import Codes
from review.coding.related_mail import Relatives
from review.privilege import evidence, screening
from review.privilege import marks as privilege
from review.search.summaries import flag
from review.storage import disclosures, log, samples, store
from review.storage.copies import Copy
from review.storage.copies import of as copies_of
from review.storage.disclosures import Sent
from review.storage.matter import Matter
from review.storage.rows import Header
from sources.record import Email

_NOBODY = Relatives(0, [])
_SEALED = tuple(samples.SEALED_KINDS.values())
_NO_CLAIM = privilege_checks.Claim([], "")


@dataclass(frozen=True)
class Entry:
    at: str
    reviewer: str
    field: str
    earlier: log.Value
    value: log.Value
    undone: bool

    @property
    def change(self) -> str:
        return log.described(self.field, self.value)


@dataclass(frozen=True)
class View:
    email: Email
    copies: list[Copy]
    version: int
    """The last row of the log, which tells a later decision what its maker could have seen."""
    history: list[Entry]
    original: store.Original
    others: list[Header]
    """Its further headers that name people, such as Reply-To."""
    codes: Codes
    blind: bool = False
    responsive: bool | None = None
    coded_unread: bool = False
    privileged: bool | None = None
    marks: Sequence[str] = ()
    evidence: Sequence[str] = ()
    """What marks it and is not to be seen in its text."""
    awaiting_check: bool = False
    claim: privilege_checks.Claim = _NO_CLAIM
    disclosures: Sequence[Sent] = ()
    terms: Sequence[str] = ()
    thread: Relatives = _NOBODY
    near_duplicates: Relatives = _NOBODY

    @property
    def clawback(self) -> str | None:
        if not (self.privileged and self.disclosures):
            return None
        days = ", ".join(dict.fromkeys(each.at[:10] for each in self.disclosures))
        return (
            f"{self.email.id} is privileged, and it has already been produced ({days}). "
            "It is on the clawback list: ask the other side to return it."
        )

    @property
    def notes(self) -> list[Entry]:
        return [
            each for each in self.history if each.field == "note" and each.value and not each.undone
        ]


def view(matter: Matter, number: int, reviewer: str | None) -> View:
    if samples.holds(matter, number):
        samples.note_served(matter)
    version = screening.for_reading(matter, [number])
    with matter.snapshot():
        row = matter.run("SELECT * FROM emails WHERE number = ?", [number]).fetchone()
        email, copies = store.email(matter, number), copies_of(matter, number)
        kept = store.original_of(matter, number), store.other_people(matter, number)
        if (sample := samples.current(matter)) and samples.holds(matter, number):
            # Only responsive mail gets a privilege check, so one made earlier tells the answer.
            own = log.changed_since(matter, sample.log, number, "privileged")
            # How it is being coded is for its coder's eyes alone.
            since = _history(matter, number, after=sample.log)
            standing = (each for each in since if each.field in _SEALED and not each.undone)
            others = {each.reviewer for each in standing if each.value} - {reviewer}
            return View(
                email,
                copies,
                version,
                [each for each in since if each.reviewer == reviewer],
                *kept,
                Codes([], []) if others else codes.of(matter, number),
                blind=True,
                privileged=flag(row["privileged"]) if own else None,
            )
        found = privilege.of(matter, number)
        return View(
            email,
            copies,
            version,
            _history(matter, number, after=0),
            *kept,
            codes.of(matter, number),
            responsive=flag(row["responsive"]),
            coded_unread=bool(row["in_bulk"]),
            privileged=flag(row["privileged"]),
            marks=found.lines,
            evidence=evidence.unseen(matter, number, found),
            claim=privilege_checks.claim_of(matter, number),
            disclosures=disclosures.of(matter, number),
            awaiting_check=privilege.awaiting(matter, number),
            terms=_terms(matter, number),
            thread=related_mail.nearest(matter, number, "thread"),
            near_duplicates=related_mail.nearest(matter, number, "near-duplicates"),
        )


def _terms(matter: Matter, number: int) -> list[str]:
    """The words that put this email where it is, else those that did so for the queue's head."""
    own: list[str] = json.loads(
        matter.value("SELECT terms FROM ranking WHERE email = ?", [number]) or "[]"
    )
    if own:
        return own
    head = matter.column("SELECT terms FROM ranking ORDER BY position LIMIT 10")
    return list(dict.fromkeys(term for terms in head for term in json.loads(terms)[:3]))


def _history(matter: Matter, number: int, after: int) -> list[Entry]:
    rows = matter.run(
        "SELECT *, EXISTS (SELECT 1 FROM log u WHERE u.email = log.email AND u.field = log.field "
        "AND +u.undoes = log.action) AS undone FROM log "
        "WHERE email IN (SELECT ?1 UNION SELECT number FROM retired WHERE family = ?1) "
        f"AND number > ?2 AND {log.CHANGES} ORDER BY number",
        [number, after],
    )
    return [
        Entry(
            row["at"],
            row["reviewer"],
            row["field"],
            log.shown(row["field"], row["earlier"]),
            log.shown(row["field"], row["value"]),
            bool(row["undone"]),
        )
        for row in rows
    ]
