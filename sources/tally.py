"""The counts of a run, which add up to all that was found."""

from array import array
from collections import Counter
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Self

from sources.content import SCANNED
from sources.record import Email, NotMail

NAMES_KEPT = 1_000
_FEW_IDS = 100_000
"""A set of fewer takes little memory, and less time than NumPy takes to load."""


@dataclass(slots=True)
class Tally:
    ok: int = 0
    partial: int = 0
    unreadable: int = 0
    not_mail: int = 0
    scanned: int = 0
    """The emails with a scan or a picture that was not read whole."""
    unlisted: int = 0
    """The unreadable records that each stand for an unknown number of emails."""
    unlisted_reasons: list[str] = field(default_factory=list)
    not_mail_names: list[str] = field(default_factory=list)
    """The first NAMES_KEPT. `reader.find_not_mail` gives them all."""
    custodians: Counter[str] = field(default_factory=Counter)
    bytes_read: int = 0
    id_hashes: bytearray = field(default_factory=bytearray, repr=False)
    """Eight bytes an email: a set of the ids themselves would take ten times as much."""

    @property
    def emails(self) -> int:
        return self.ok + self.partial + self.unreadable

    def repeated_ids(self) -> int:
        """How many emails have the id of an earlier one. Only a table's own ids can repeat."""
        if self.emails < _FEW_IDS:
            return self.emails - len(set(array("Q", self.id_hashes)))
        import numpy as np

        hashes = np.frombuffer(self.id_hashes, np.uint64)
        hashes.sort()
        return int(np.count_nonzero(hashes[1:] == hashes[:-1]))

    def count(self, item: Email | NotMail) -> None:
        if isinstance(item, NotMail):
            self.not_mail += 1
            if len(self.not_mail_names) < NAMES_KEPT:
                self.not_mail_names.append(item.source)
            return
        self.id_hashes += blake2b(item.id.encode(), digest_size=8).digest()
        self.custodians[item.custodian] += 1
        if item.reason:
            reasons = [item.reason, *(file.reason or "" for file in item.attachments)]
            self.scanned += any(SCANNED in reason for reason in reasons)
        if item.status == "ok":
            self.ok += 1
        elif item.status == "partial":
            self.partial += 1
        else:
            self.unreadable += 1
            self.unlisted += item.unlisted
            if item.unlisted and len(self.unlisted_reasons) < NAMES_KEPT:
                self.unlisted_reasons.append(f"{item.id} ({item.reason})")

    def __iadd__(self, other: "Tally") -> Self:
        self.ok += other.ok
        self.partial += other.partial
        self.unreadable += other.unreadable
        self.not_mail += other.not_mail
        self.scanned += other.scanned
        self.unlisted += other.unlisted
        self.unlisted_reasons = (self.unlisted_reasons + other.unlisted_reasons)[:NAMES_KEPT]
        self.not_mail_names = (self.not_mail_names + other.not_mail_names)[:NAMES_KEPT]
        self.custodians.update(other.custodians)
        self.bytes_read += other.bytes_read
        self.id_hashes += other.id_hashes
        return self
