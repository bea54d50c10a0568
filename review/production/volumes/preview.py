"""What a run will send and what it keeps back, as the command and the page both say it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from review.production.volumes.bates import Range
from review.production.volumes.family import Document
from review.production.volumes.formats import Format
from review.production.volumes.records import Replacement, Treatment

_OUTCOMES = {Treatment.NATIVE: "Goes as a native file", Treatment.WITHHELD: "Withheld"}


@dataclass(frozen=True, slots=True)
class Problem:
    control_number: str
    position: int
    """That of the attachment, or 0 for the email."""
    treatment: Treatment
    cause: str
    detail: str = ""

    @property
    def heading(self) -> str:
        outcome = _OUTCOMES.get(self.treatment)
        return (
            f"{outcome}, since {self.cause}" if outcome else self.cause[0].upper() + self.cause[1:]
        )

    @property
    def place(self) -> str:
        attachment = f" attachment {self.position}" if self.position else ""
        return self.control_number + attachment + (f" ({self.detail})" if self.detail else "")


@dataclass
class Tally:
    """What one volume holds."""

    name: str
    emails: int = 0
    documents: int = 0
    pages: int = 0
    natives: int = 0
    redacted: int = 0
    withheld: int = 0
    begins: str = ""
    ends: str = ""
    problems: list[Problem] = field(default_factory=list)

    def add(self, documents: Sequence[Document], ranges: Sequence[Range]) -> None:
        self.emails += 1
        self.documents += len(documents)
        self.pages += sum(each.pages.count for each in documents)
        self.natives += sum(bool(each.native) for each in documents)
        self.redacted += sum(each.treatment is Treatment.REDACTED for each in documents)
        self.withheld += sum(each.treatment is Treatment.WITHHELD for each in documents)
        self.begins, self.ends = self.begins or ranges[0].begins, ranges[-1].ends


@dataclass(frozen=True)
class Preview:
    format: Format
    volume: Tally
    clawback: Tally
    replacements: list[Replacement]
    held: dict[str, list[str]]
    """The control numbers of responsive mail that stays back, by its reason."""
    notes: list[str]
    seal: str
    """A digest of the plan, which changes if anything that would go changes."""

    @property
    def is_empty(self) -> bool:
        return not (self.volume.documents or self.clawback.documents)

    @property
    def problems(self) -> dict[str, list[Problem]]:
        grouped: dict[str, list[Problem]] = {}
        for problem in (*self.volume.problems, *self.clawback.problems):
            grouped.setdefault(problem.heading, []).append(problem)
        return grouped
