"""Finds the families whose rows stand in several load files, as when a volume ends inside one."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby

from review.intake.arrivals import Arrival
from review.privilege.relatives import caution_about
from review.storage import copies, store
from review.storage.fulltext import BOUNDARY
from review.storage.matter import Matter
from sources.tables.families.gaps import ORPHAN, parent_in
from sources.tables.families.links import key, prefix


@dataclass(frozen=True)
class Match:
    """An email of the matter that is, or may be, of one family with another."""

    number: int
    other: int
    is_attachment: bool
    """It is certain that `number` is an attachment of `other`."""


def forget_doubts(matter: Matter, family: int) -> None:
    """Drop the marks that name a possible relative which has now joined the family."""
    members = matter.column("SELECT number FROM retired WHERE family = ?", [family])
    matter.run_many(
        "DELETE FROM marks WHERE email = ? AND kind = 'caution' AND detail = ?",
        ((family, caution_about(each)) for each in (family, *members)),
    )


def record_ties(matter: Matter, number: int, arrival: Arrival) -> None:
    for value in arrival.family_ids:
        matter.run("INSERT OR IGNORE INTO family_ids VALUES (?, ?)", [number, value])
    for span in arrival.absent_ids:
        matter.run("INSERT OR IGNORE INTO absent_ids VALUES (?, ?, ?)", [number, *span])


def by_parent_id(matter: Matter) -> Iterator[Match]:
    """Match each attachment that names a parent which its own load file lacked."""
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
            yield from (Match(number, parent, is_sure) for parent in parents)


def by_ties(matter: Matter) -> list[Match]:
    """Match the emails that share a family id, or of which one lists the other's id."""
    with matter.snapshot():
        sharing = defaultdict(set)
        for number, value in matter.run("SELECT email, value FROM family_ids"):
            sharing[value].add(number)
        absent = matter.run("SELECT email, first, last FROM absent_ids ORDER BY email").fetchall()
        if not (sharing or absent):
            return []
        ids, matches = _Ids(matter), list[Match]()
        for value, numbers in sharing.items():
            # Families that are numbered 1, 2, 3 are not named after the rows with those ids.
            is_bare = not prefix(value)
            named = set() if is_bare else ids.holders(value, value)
            matches += _matches(matter, ids, numbers | named, is_bare)
        for number, spans in groupby(absent, key=lambda row: row["email"]):
            listed = (each for _, first, last in spans for each in ids.holders(first, last))
            matches += _matches(matter, ids, {number, *listed}, is_bare=False)
    return list(dict.fromkeys(matches))


def joined_before(matter: Matter, arrival: Arrival) -> int | None:
    """The email of which this very row became an attachment when it was first added."""
    copy = arrival.copy
    named = {each for text in arrival.cautions for each in _holders(matter, parent_in(text))}
    for number, source, has_joined in matter.run(
        "SELECT email, source, is_attachment AND email IN (SELECT family FROM retired) "
        "FROM copies WHERE id = ?",
        [copy.id],
    ).fetchall():
        # Its files' names are left out, since the family may know them by others.
        words = set(arrival.rows.index_entry.text.split()) - {BOUNDARY}
        is_candidate = number in named or (has_joined and (words or source == copy.source))
        if is_candidate and words <= store.index_entry(matter, number).content_words:
            return int(number)
    return None


class _Ids:
    """The ids that tables gave to the matter's emails, as keys in Bates order."""

    def __init__(self, matter: Matter) -> None:
        rows = matter.run("SELECT id, email FROM copies WHERE id_given AND NOT is_attachment")
        self._pairs = sorted({(key(id), number) for id, number in rows})
        self.of: dict[int, set[str]] = defaultdict(set)
        for id, number in self._pairs:
            self.of[number].add(id)

    def holders(self, first: str, last: str) -> set[int]:
        start = bisect_left(self._pairs, first, key=lambda pair: pair[0])
        end = bisect_right(self._pairs, last, key=lambda pair: pair[0])
        return {number for _, number in self._pairs[start:end]}


def _matches(matter: Matter, ids: _Ids, numbers: set[int], is_bare: bool) -> Iterator[Match]:
    """Among emails with one tie. A bare number ties them only weakly, since those start again."""
    if len(numbers) < 2:
        return
    is_email = cache(partial(_has_recipients, matter))
    members = sorted(numbers, key=lambda number: (min(ids.of[number], default=""), number))
    head, *rest = members
    may_be_attached = not any(map(is_email, rest)) or (is_email(head) and not is_bare)
    if may_be_attached and _run_on(matter, ids, members):
        yield from (Match(number, head, is_attachment=True) for number in rest)
        return

    def may_be_kin(one: int, other: int) -> bool:
        ours, theirs = ids.of[one], ids.of[other]
        if one == other or (len(ours) == 1 and ours == theirs):
            # No family has the same id twice, so the numbering has started again.
            return False
        is_other_series = ours and theirs and set(map(prefix, ours)).isdisjoint(map(prefix, theirs))
        return not (is_bare and is_other_series and is_email(one) and is_email(other))

    for number in members:
        if kin := next((each for each in members if may_be_kin(number, each)), None):
            yield Match(kin, number, is_attachment=False)


def _run_on(matter: Matter, ids: _Ids, members: list[int]) -> bool:
    """Whether their ids are of one lettered series, with no other email's id between them."""
    own = [id for number in members for id in ids.of[number]]
    if any(len(ids.of[number]) != 1 for number in members) or not prefix(own[0]):
        return False
    rows = [id for number in members for id in {key(c.id) for c in copies.of(matter, number)}]
    return (
        len(set(map(prefix, own))) == 1
        and len(set(rows)) == len(rows)
        and ids.holders(own[0], own[-1]) == set(members)
    )


def _has_recipients(matter: Matter, number: int) -> bool:
    sql = "SELECT json_array_length(headers, '$.to') FROM contents WHERE email = ?"
    return bool(matter.value(sql, [number]))


def _holders(matter: Matter, row_id: str) -> list[int]:
    return matter.column("SELECT DISTINCT email FROM copies WHERE id = ? AND id_given", [row_id])
