"""The privilege log for the other side: what is withheld or redacted, and on what ground.

It is made of what reviewers recorded for it. Marks, notes and reviewers' names never enter it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from review.coding import holds, privilege_checks
from review.privilege import counsel, patterns
from review.production import gate
from review.production.rendering.kinds import Kind, kind_of
from review.production.volumes import records
from review.production.volumes.family import Range
from review.redaction import detection, redactions, traces
from review.redaction.matching import Finder
from review.redaction.reasons import Reason
from review.redaction.redactions import Redacted, Redaction
from review.search.selection import UNSEALED
from review.storage import disclosures, folding, store, timezone
from review.storage.control_numbers import control_number
from review.storage.log import begin
from review.storage.matter import Matter
from sources.files.origin import suffix_of
from sources.record import Attachment, Email

HEADER = [
    "Entry",
    "Bates numbers",
    "Kind",
    "Date",
    "From",
    "To",
    "Cc",
    "Bcc",
    "Treatment",
    "Basis",
    "Description",
]
_GROUNDS = {"attorney-client": "Attorney-client privilege", "work product": "Work product"}
_BASES = {Reason.PRIVILEGED: _GROUNDS["attorney-client"], Reason.PERSONAL: "Personal information"}
_LOGGED = (
    f"SELECT number, privileged FROM emails e WHERE {holds.DUE} "
    f"AND (privileged = 1 OR {redactions.REDACTED} AND {holds.MAY_LEAVE}) "
    # What is asked back needs its claim, however it has been coded or scoped since it went.
    f"OR privileged = 1 AND {disclosures.PRODUCED} AND {UNSEALED} ORDER BY number"
)


@dataclass(frozen=True)
class Log:
    rows: list[list[str]]
    """The first is the header."""
    incomplete: list[str]


def compiled(matter: Matter, subjects: bool = False) -> Log:
    """A subject or a file's name may give the advice away, so they appear only if asked for."""
    entries, rows = _Entries(matter), [[*HEADER, "Subject or file name"]]
    for number, privileged in matter.run(_LOGGED).fetchall():
        rows += entries.withheld(number) if privileged else entries.redacted(number)
    return Log([row if subjects else row[:-1] for row in rows], incomplete(matter))


def incomplete(matter: Matter) -> list[str]:
    """The emails with a claim of privilege that has no recorded ground or no description."""

    def is_whole(number: int, privileged: bool) -> bool:
        if privileged:
            claim = privilege_checks.claim_of(matter, number)
            return bool(claim.grounds and claim.description)
        made = redactions.of(matter, number).redactions
        return all(each.description for each in made if each.reason.is_privilege)

    return [control_number(row[0]) for row in matter.run(_LOGGED).fetchall() if not is_whole(*row)]


def requested(matter: Matter, reviewer: str, subjects: bool) -> Log:
    """The log as it stands, with a record of who asked for it and how."""
    with gate.screened(matter):
        made = compiled(matter, subjects)
    with matter.writing():
        how = "with subjects" if subjects else "without subjects"
        begin(matter, reviewer, "setup").record(None, "privilege log", None, how)
    return made


class _Entries:
    def __init__(self, matter: Matter) -> None:
        self._matter = matter
        self._counsel = patterns.Finder(counsel.listed(matter))
        self._zone = timezone.of(matter)
        self._secrets = redactions.finder_of(redactions.standing(matter))

    def withheld(self, number: int) -> Iterator[list[str]]:
        email, claim = (
            store.email(self._matter, number),
            privilege_checks.claim_of(self._matter, number),
        )
        basis = "; ".join(_GROUNDS[each] for each in claim.grounds or ()) or "Privileged"
        for position in range(len(email.attachments) + 1):
            said = f"Attached to {email.id}" if position else claim.description or ""
            yield self._row(number, email, position, ["Withheld", basis, said])

    def redacted(self, number: int) -> Iterator[list[str]]:
        email, own = store.with_originals(self._matter, number), redactions.of(self._matter, number)
        digests = redactions.digests(self._matter, number)
        finder = own.with_names(email.attachments, digests)
        members = [
            ("Redacted", _found(own, finder, detection.texts_of(email))),
            *map(partial(_kept_back, own), email.attachments, digests),
        ]
        for position, (treatment, made) in enumerate(members):
            for reason, description in dict.fromkeys((r.reason, r.description) for r in made):
                claim = [treatment, _BASES.get(reason, reason.shown), description]
                yield self._row(number, email, position, claim)

    def _row(self, number: int, email: Email, position: int, claim: list[str]) -> list[str]:
        sent = records.of_family(self._matter, number)
        ranges: tuple[Range, ...] = sent[-1].ranges if sent else ()
        bates = [
            each.begins + f" - {each.ends}" * (each.pages > 1)
            for each in ranges[position : position + 1]
        ]
        day = timezone.local(email.date, self._zone) if email.date else None
        people = ([email.sender], email.to, email.cc, email.bcc)
        name = email.attachments[position - 1].name if position else email.subject
        suffix = re.fullmatch(r"\.([a-z]{3,4})", suffix_of(self._secrets.redacted(name)))
        kind = (
            "Email"
            if not position
            else f"Attachment ({suffix[1].upper()})"
            if suffix
            else "Attachment"
        )
        return [
            *(email.id + f".{position}" * bool(position), "".join(bates), kind),
            f"{day:%m/%d/%Y}" if day else "Undated",
            *("; ".join(map(self._person, each)) for each in people),
            *claim[:2],
            *map(self._secrets.redacted, (claim[2], name)),
        ]

    def _person(self, person: str) -> str:
        return self._secrets.redacted(person) + "*" * bool(
            self._counsel.find(folding.words(person))
        )


def _kept_back(own: Redacted, attachment: Attachment, digest: bytes) -> tuple[str, list[Redaction]]:
    """What a volume does with an attachment, and for which redactions."""
    if withheld := own.withheld(digest):
        return "Withheld", [withheld]
    made = _found(own, own.finder, [attachment.name, attachment.text])
    words = [each for each in own.redactions if each.kind == "text"]
    if own.needs_a_look(attachment, digest):
        return "Withheld", [*(made or words), *own.boxes(digest)]
    made = made or [
        r for r in words if traces.shows(attachment.original or b"", Finder([r.phrase]))
    ]
    has_pages = kind_of(attachment) is not Kind.OTHER
    return "Redacted" if has_pages else "Withheld", [*made, *own.boxes(digest)]


def _found(own: Redacted, finder: Finder, texts: list[str]) -> list[Redaction]:
    numbers = {match.phrase.number for text in texts for match in finder.matches(text)}
    return [each for each in own.redactions if each.number in numbers]
