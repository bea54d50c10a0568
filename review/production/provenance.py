"""The ids and custodians that may go out. Nothing made from a local path does."""

from dataclasses import dataclass
from functools import cache

from review.storage import copies, fulltext
from review.storage.folding import words as words_of
from review.storage.matter import Matter

_OWN_SHARE = 0.2
"""A person is among the senders or recipients of at least this share of their own mail."""


@dataclass(frozen=True)
class Public:
    ids: list[str]
    custodians: list[str]


class Provenance:
    """A folder's name may be a lawyer's opinion. It goes out only if it is somebody's name."""

    def __init__(self, matter: Matter) -> None:
        self._matter = matter
        self._is_a_person = cache(self._names_a_person)
        self.left_out: dict[str, None] = {}
        """The custodians that were met and not given out."""

    def of(self, number: int) -> Public:
        held = copies.of(self._matter, number)
        named = [copy for copy in held if copy.custodian]
        public = [c for c in named if c.custodian_given or self._is_a_person(c.custodian)]
        self.left_out |= dict.fromkeys(copy.custodian for copy in named if copy not in public)
        ids = dict.fromkeys(copy.id for copy in held if copy.id_given)
        return Public(list(ids), copies.custodians(public))

    def unconfirmed(self) -> list[str]:
        """All the custodians of the matter that would be left out."""
        names = self._matter.column(
            "SELECT DISTINCT custodian FROM copies WHERE NOT custodian_given AND custodian != ''"
        )
        return [name for name in names if not self._is_a_person(name)]

    def _names_a_person(self, custodian: str) -> bool:
        """Whether the name's words stand together in the headers of much of its own mail."""
        parts = " ".join(f'"{word}"' for word in words_of(custodian) if len(word) > 1)
        if not parts:
            return False
        held = "SELECT DISTINCT email FROM copies WHERE custodian = ?"
        count = self._matter.value(f"SELECT count(*) FROM ({held})", [custodian])
        own = self._matter.value(
            f"SELECT count(*) FROM words WHERE words MATCH ? AND +rowid IN ({held})",
            [f"{{{' '.join(fulltext.PEOPLE)}}}: NEAR({parts}, 2)", custodian],
        )
        return bool(own >= _OWN_SHARE * count)
