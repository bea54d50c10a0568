"""The rows of the privilege log: what is withheld or redacted, and on what ground.

They are made of what reviewers recorded for the log. Marks, notes and reviewers' names never
enter them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from review.coding import holds, privilege_checks
from review.privilege import counsel, patterns
from review.production import gate
from review.production.privilege_log.file_kinds import described
from review.production.rendering import office
from review.production.rendering.kinds import Kind, kind_of
from review.production.volumes import records
from review.production.volumes.records import Produced, Treatment
from review.redaction import detection, redactions
from review.redaction.matching import Finder
from review.redaction.reasons import Reason
from review.redaction.redactions import FamilyRedactions, Redaction
from review.search.selection import UNSEALED
from review.storage import disclosures, folding, log, store, timezone
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from sources.record import Attachment, Email

HEADER = [
    *("Entry", "Bates numbers", "Kind", "Date", "From", "To", "Cc", "Bcc"),
    *("Treatment", "Basis", "Description"),
]
_GROUNDS = {"attorney-client": "Attorney-client privilege", "work product": "Work product"}
_BASES = {Reason.PRIVILEGED: _GROUNDS["attorney-client"], Reason.PERSONAL: "Personal information"}
_UNREDACTABLE = "Withheld whole, since it cannot be redacted."
_LOGGED = (
    f"SELECT number, privileged FROM emails e WHERE {holds.DUE} "
    f"AND (privileged = 1 OR {redactions.REDACTED} AND {holds.MAY_LEAVE}) "
    # Mail that has gone needs its claim, however it has been coded or scoped since.
    f"OR (privileged = 1 OR {redactions.REDACTED}) AND {disclosures.PRODUCED} AND {UNSEALED} "
    "ORDER BY number"
)


@dataclass(frozen=True)
class Log:
    rows: list[list[str]]
    """The first is the header."""
    incomplete: list[str]


@dataclass(frozen=True)
class _Claim:
    """Why one member of a family is kept back. The email has position 0."""

    position: int
    treatment: Treatment
    basis: str
    description: str


def compiled(matter: Matter, subjects: bool = False) -> Log:
    """A subject or a file's name may give the advice away, so they appear only if asked for."""
    entries, rows = _Entries(matter), [[*HEADER, "Subject or file name"]]
    for number, privileged in matter.run(_LOGGED).fetchall():
        rows += entries.of(number, privileged)
    return Log([row if subjects else row[:-1] for row in rows], incomplete(matter))


def incomplete(matter: Matter) -> list[str]:
    """The emails with a claim of privilege that has no recorded ground or no description."""

    def is_complete(number: int, privileged: bool) -> bool:
        if privileged:
            claim = privilege_checks.claim_of(matter, number)
            return bool(claim.grounds and claim.description)
        made = redactions.of(matter, number).redactions
        return all(each.description for each in made if each.reason.is_privilege)

    logged = matter.run(_LOGGED).fetchall()
    return [control_number(row[0]) for row in logged if not is_complete(*row)]


def requested(matter: Matter, reviewer: str, subjects: bool) -> Log:
    """The log as it stands, with a record of who asked for it and how."""
    with gate.screened(matter):
        made = compiled(matter, subjects)
    with matter.writing():
        how = "with subjects" if subjects else "without subjects"
        log.begin(matter, reviewer, "setup").record(None, "privilege log", None, how)
    return made


class _Entries:
    def __init__(self, matter: Matter) -> None:
        self._matter = matter
        self._counsel = patterns.Finder(counsel.listed(matter))
        self._zone = timezone.of(matter)
        self._secrets = redactions.finder_of(redactions.standing(matter))

    def of(self, number: int, is_privileged: bool) -> list[list[str]]:
        email = store.with_originals(self._matter, number)
        sent = next(reversed(records.of_family(self._matter, number)), None)
        claims = (
            self._withheld(number, email) if is_privileged else self._redacted(number, email, sent)
        )
        return [self._row(email, sent, each) for each in claims]

    def _withheld(self, number: int, email: Email) -> Iterator[_Claim]:
        claim = privilege_checks.claim_of(self._matter, number)
        basis = "; ".join(_GROUNDS[each] for each in claim.grounds or ()) or "Privileged"
        for position in range(len(email.attachments) + 1):
            said = f"Attached to {email.id}" if position else claim.description or ""
            yield _Claim(position, Treatment.WITHHELD, basis, said)

    def _redacted(self, number: int, email: Email, sent: Produced | None) -> Iterator[_Claim]:
        """What the latest volume did with each member, or else what the next is expected to do."""
        own, digests = redactions.of(self._matter, number), redactions.digests(self._matter, number)
        went = _treatments(sent, own, 1 + len(digests))
        made = _found(own, own.with_names(email.attachments, digests), detection.texts_of(email))
        made += _found(own, own.finder, [each.name for each in email.attachments])
        if went[0] is Treatment.WITHHELD:
            yield from _claims(0, Treatment.WITHHELD, made or list(own.redactions))
        else:
            yield from _claims(0, Treatment.REDACTED, made)
        for position, (file, digest) in enumerate(zip(email.attachments, digests, strict=True), 1):
            if withheld := own.withheld(digest):
                yield from _claims(position, Treatment.WITHHELD, [withheld])
                continue
            made = [*_words_in(file, own), *own.boxes(digest)]
            treatment = went[position] or _expected(file, digest, own, bool(made))
            if treatment in (Treatment.REDACTED, Treatment.WITHHELD):
                # Words that only OCR found, or that nobody could look for, may be any of them.
                words = [each for each in own.redactions if each.kind == "text"]
                yield from _claims(position, treatment, made or words or list(own.redactions))

    def _row(self, email: Email, sent: Produced | None, claim: _Claim) -> list[str]:
        position, bates = claim.position, ""
        if sent and position < len(sent.ranges):
            numbers = sent.ranges[position]
            bates = f"{numbers.begins} - {numbers.ends}" if numbers.pages > 1 else numbers.begins
        entry, kind, name = email.id, "Email", email.subject
        if position:
            attachment = email.attachments[position - 1]
            entry, kind, name = f"{email.id}.{position}", described(attachment), attachment.name
        date = f"{timezone.local(email.date, self._zone):%m/%d/%Y}" if email.date else "Undated"
        people = ([email.sender], email.to, email.cc, email.bcc)
        return [
            *(entry, bates, kind, date),
            *("; ".join(map(self._person, each)) for each in people),
            *(claim.treatment.capitalize(), claim.basis),
            *map(self._secrets.redacted, (claim.description, name)),
        ]

    def _person(self, person: str) -> str:
        is_counsel = self._counsel.find(folding.words(person))
        return self._secrets.redacted(person) + ("*" if is_counsel else "")


def _claims(position: int, treatment: Treatment, made: list[Redaction]) -> Iterator[_Claim]:
    """One for each reason and description among the redactions."""
    is_forced = treatment is Treatment.WITHHELD and any(r.kind != "attachment" for r in made)
    for reason, description in dict.fromkeys((r.reason, r.description) for r in made):
        said = f"{_UNREDACTABLE} {description}".strip() if is_forced else description
        yield _Claim(position, treatment, _BASES.get(reason, reason.shown), said)


def _treatments(
    sent: Produced | None, own: FamilyRedactions, members: int
) -> tuple[Treatment | None, ...]:
    """How each member went, if the family went with just the redactions that it has now."""
    now = tuple(each.number for each in own.redactions), tuple(sorted(own.cleared))
    if sent and len(sent.ranges) == members and (sent.state.redactions, sent.state.cleared) == now:
        return sent.treatments
    return (None,) * members


def _expected(
    attachment: Attachment, digest: bytes, own: FamilyRedactions, has_redactions: bool
) -> Treatment | None:
    """As far as can be told without rendering the attachment."""
    if own.needs_a_look(attachment, digest):
        return Treatment.WITHHELD
    if not has_redactions:
        return None
    kind = kind_of(attachment)
    has_pages = own.boxes(digest) or (
        office.program() if kind is Kind.OFFICE else kind is not Kind.OTHER
    )
    return Treatment.REDACTED if has_pages else Treatment.WITHHELD


def _words_in(attachment: Attachment, own: FamilyRedactions) -> list[Redaction]:
    """The redactions whose words stand in its name or its text, or else in its bytes."""
    return _found(own, own.finder, [attachment.name, attachment.text]) or [
        each
        for each in own.redactions
        if detection.in_bytes(attachment.original, Finder([each.phrase]))
    ]


def _found(own: FamilyRedactions, finder: Finder, texts: list[str]) -> list[Redaction]:
    numbers = {match.phrase.number for text in texts for match in finder.matches(text)}
    return [each for each in own.redactions if each.number in numbers]
