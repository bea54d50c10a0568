"""Attachments whose email stands in another load file, as when a volume ends inside a family."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from review.intake import retirement, revision
from review.intake.arrivals import Arrival, said
from review.storage import copies, samples, store
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from review.storage.rows import rows_of
from sources.tables import families
from sources.tables.gaps import ORPHAN, parent_in
from sources.tables.links import key, prefix


@dataclass(frozen=True)
class Orphan:
    number: int
    parents: list[int]
    """The emails that have the id by which it names its parent."""
    is_sure: bool

    @property
    def caution(self) -> str:
        """For those emails, if it cannot join one."""
        return f"Family: {control_number(self.number)} may be an attachment of it"


def with_parents(matter: Matter) -> Iterator[Orphan]:
    for number, caution in matter.run(
        "SELECT email, detail FROM marks WHERE detail BETWEEN ?1 AND ?1 || ';' "
        "AND kind = 'caution' ORDER BY email",
        [ORPHAN],
    ).fetchall():
        named, own = parent_in(caution), copies.of(matter, number)
        if own and (parents := [each for each in _holders(matter, named) if each != number]):
            # Bare numbers start again in every delivery, and one file may hang on several emails.
            is_sure = prefix(key(named)) == prefix(key(own[0].id)) != "" and len(parents) == 1
            is_sure &= len({copy.id for copy in own if not copy.is_attachment}) == 1
            yield Orphan(number, parents, is_sure and not samples.holds(matter, number))


def join(matter: Matter, reviewer: str, orphan: Orphan) -> list[str]:
    """Make it part of its email. Gives its other cautions, which are now that email's."""
    child, [parent] = orphan.number, orphan.parents
    held = copies.of(matter, child)
    row = replace(store.with_originals(matter, child), id=held[0].id, id_given=True)
    rows = rows_of(families.adopted(store.with_originals(matter, parent), row))
    # The parent's own row must still be known, should its load file be added again.
    own = matter.value("SELECT fingerprint FROM keys WHERE email = ?", [parent])
    revision.revise(matter, reviewer, parent, replace(rows, fingerprint=own))
    cautions = matter.column(
        "SELECT detail FROM marks WHERE email = ? AND kind = 'caution'", [child]
    )
    for copy in held:
        copies.add(matter, parent, replace(copy, is_attachment=True))
    for row_id in dict.fromkeys(copy.id for copy in held):
        retirement.join_family(matter, reviewer, child, parent, row_id)
    return [each for each in cautions if not each.startswith(ORPHAN)]


def family_of(matter: Matter, arrival: Arrival) -> int | None:
    """The email that this very row has joined before."""
    for named in filter(None, map(parent_in, arrival.cautions)):
        for number in set(_holders(matter, named)) & set(_holders(matter, arrival.copy.id)):
            # Its files' names are left out, since the family may know them by others.
            own = said(arrival.rows.words[-1:])
            if own <= said(store.indexed(matter, number)):
                return number
    return None


def _holders(matter: Matter, row_id: str) -> list[int]:
    return matter.column("SELECT DISTINCT email FROM copies WHERE id = ? AND id_given", [row_id])
