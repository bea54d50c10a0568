"""Who wrote to whom in a collection, and the figures that follow for each person."""

import hashlib
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np
from scipy import sparse

from models.model import Model
from models.vocabulary import BATCH
from reports.metrics import Scores
from screening.frame import Known
from screening.people.roster import Roster
from sources.errors import InputError
from sources.record import Email

_ADDRESS = re.compile(r"[^\s<>,;:\"()@]{1,64}@[^\s<>,;\"()@']{1,255}")


@dataclass(frozen=True)
class Correspondence:
    """Matrices with a row for each distinct email and a column for each person."""

    sent: sparse.csr_array
    received: sparse.csr_array
    flagged: Scores | None

    @property
    def found(self) -> Scores:
        return np.asarray(self.sent.sum(axis=0) + self.received.sum(axis=0) > 0)

    def figures(self, known: Known) -> dict[str, Scores]:
        """Only those marked in `known` count as of interest, and nobody counts for themselves."""
        marked = (known == 1).astype(float)
        senders, readers = self.sent @ marked, self.received @ marked

        sent, received = self.sent.sum(axis=0), self.received.sum(axis=0)
        # A sender is never among the recipients, but a recipient is.
        shared = np.where(marked, self.received.T @ (readers > 1), self.received.T @ (readers > 0))
        to_them, from_them = self.sent.T @ (readers > 0), self.received.T @ (senders > 0)
        figures = {
            "emails sent": np.where(self.found, sent, np.nan),
            "emails received": np.where(self.found, received, np.nan),
            "share of sent mail that went to persons of interest": share(to_them, sent),
            "share of received mail that came from persons of interest": share(from_them, received),
            "share of received mail that persons of interest also got": share(shared, received),
        }
        if self.flagged is not None:
            figures["share of sent mail that is flagged"] = share(self.sent.T @ self.flagged, sent)
        return figures


def share(part: Scores, whole: Scores) -> Scores:
    return np.asarray(np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 1e-6))


def read_correspondence(
    roster: Roster, emails: Iterable[Email], model: Model | None
) -> Correspondence:
    """Streams the mail and keeps none of its text. Copies in several mailboxes count once."""
    whose = _directory(roster)
    seen: set[bytes] = set()
    links = {kind: (array("i"), array("i")) for kind in ("sent", "received")}
    flagged = array("i")
    emails = iter(emails)
    while batch := list(islice(emails, BATCH)):
        written = {}
        for email in batch:
            senders = {whose(email.sender)} - {None}
            readers = set(map(whose, (*email.to, *email.cc, *email.bcc))) - {None} - senders
            if not (senders or readers) or (mark := _fingerprint(email)) in seen:
                continue
            for (rows, columns), people in zip(links.values(), (senders, readers), strict=True):
                rows.extend([len(seen)] * len(people))
                columns.extend(person for person in people if person is not None)
            # Mail that was not read whole is always flagged, which says nothing of its sender.
            if senders and email.status == "ok":
                written[len(seen)] = email
            seen.add(mark)
        if model and written:
            results = model.score(list(written.values()), model.limits())
            flagged.extend(row for row, r in zip(written, results, strict=True) if r["flagged"])
    if not seen:
        raise InputError(
            "Nobody in the table sent or received any of the mail. "
            "Give the table a column of email addresses, or name it with --address-column."
        )
    shape = (len(seen), len(roster.names))
    sent, received = (
        sparse.csr_array((np.ones(len(rows)), (np.array(rows), np.array(columns))), shape)
        for rows, columns in links.values()
    )
    return Correspondence(
        sent, received, np.bincount(flagged, minlength=len(seen)) if model else None
    )


def _directory(roster: Roster) -> Callable[[str], int | None]:
    """Match by address. A name is used only where one side has no address, and fits one person."""
    by_address, by_name = defaultdict(set), defaultdict(set)
    for person, (name, cell) in enumerate(zip(roster.names, roster.addresses, strict=True)):
        for address in _addresses(f"{name} {cell}"):
            by_address[address].add(person)
        if len(parts := _name_parts(name)) > 1:
            by_name[parts].add(person)
    addressed = set().union(*by_address.values())

    @lru_cache(maxsize=100_000)
    def whose(party: str) -> int | None:
        if not (addresses := _addresses(party)):
            people = by_name.get(_name_parts(party), set())
        elif not (people := by_address.get(addresses[-1], set())):
            names = (party.rpartition("<")[0], addresses[-1].partition("@")[0])
            people = set().union(*(by_name.get(_name_parts(name), ()) for name in names))
            people = set() if people & addressed else people
        return next(iter(people)) if len(people) == 1 else None

    return whose


def _addresses(text: str) -> list[str]:
    return [address.strip("'") for address in _ADDRESS.findall(text[:2000].casefold())]


def _name_parts(name: str) -> frozenset[str]:
    """A name in any order and without initials: ALLEN PHILLIP K is phillip.allen."""
    plain = unicodedata.normalize("NFKC", name.partition("<")[0]).casefold()
    return frozenset(re.findall(r"[^\W\d_]{2,}", plain))


def _fingerprint(email: Email) -> bytes:
    parts = (email.sender, email.to, email.cc, email.date, email.subject, email.text.split())
    return hashlib.blake2b(repr(parts).encode(), digest_size=12).digest()
