"""The counts of a run, which add up to all that was found."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

from sources.record import Email, NotMail

NAMES_KEPT = 1_000


@dataclass(slots=True)
class Tally:
    ok: int = 0
    partial: int = 0
    unreadable: int = 0
    not_mail: int = 0
    unlisted: int = 0
    """The unreadable records that each stand for an unknown number of emails."""
    unlisted_reasons: list[str] = field(default_factory=list)
    not_mail_names: list[str] = field(default_factory=list)
    """The first NAMES_KEPT. `reader.find_not_mail` gives them all."""
    custodians: Counter[str] = field(default_factory=Counter)
    bytes_read: int = 0

    @property
    def emails(self) -> int:
        return self.ok + self.partial + self.unreadable

    def count(self, item: Email | NotMail) -> None:
        if isinstance(item, NotMail):
            self.not_mail += 1
            if len(self.not_mail_names) < NAMES_KEPT:
                self.not_mail_names.append(item.source)
            return
        self.custodians[item.custodian] += 1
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
        self.unlisted += other.unlisted
        self.unlisted_reasons = (self.unlisted_reasons + other.unlisted_reasons)[:NAMES_KEPT]
        self.not_mail_names = (self.not_mail_names + other.not_mail_names)[:NAMES_KEPT]
        self.custodians.update(other.custodians)
        self.bytes_read += other.bytes_read
        return self

    def __add__(self, other: "Tally") -> "Tally":
        total = Tally()
        total += self
        total += other
        return total
