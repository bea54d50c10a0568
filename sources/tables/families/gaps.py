"""Which row heads a family, and which of the rows that it names the load file lacks."""

from collections.abc import Sequence

from sources.tables.families.links import Links, key, prefix, stem_and_number

NO_PARENT = "it is an attachment whose parent is not in the load file"
NO_ATTACHMENT = "the load file lists an attachment that it does not hold"
ORPHAN = "Family: its parent is in no load file so far"
"""A caution, which ends with the parent's id if the row gives one."""
_ZERO = key("0")


def top_row(family: Sequence[Links], is_email: Sequence[bool]) -> int:
    ids = {id for row in family for id in row.ids}
    listed = {child for row in family for child in row.children}
    named = {group for row in family for group in row.groups if prefix(group)}
    named |= {first for row in family for first, _ in row.ranges}

    def rank(index: int) -> tuple[object, ...]:
        row = family[index]
        return (
            not ids.isdisjoint(row.parents) or not listed.isdisjoint(row.ids),
            row.is_attachment,
            # Some ranges cover only the attachments, and start after their email.
            not any(
                _is_like(id, first) and id < first for id in row.ids for first, _ in row.ranges
            ),
            named.isdisjoint(row.ids),
            not is_email[index],
            not row.attachments,
            row.ids,
        )

    return min(range(len(family)), key=rank)


def gaps(family: Sequence[Links], top: int) -> list[str | None]:
    """For each row, why it is not whole."""
    ids = {id for row in family for id in row.ids}
    head = family[top]
    starts = [group for group in head.groups if prefix(group) and _is_like(group, *head.ids)]
    starts += [first for first, _ in head.ranges if _is_like(first, *head.ids)]
    is_headless = any(
        start not in ids and any(_is_like(start, id) and start < id for id in head.ids)
        for start in starts
    )
    is_headless |= head.is_attachment and not head.parents
    found: list[str | None] = [
        NO_PARENT
        if is_headless or (set(row.parents) - {_ZERO} and ids.isdisjoint(row.parents))
        else None
        for row in family
    ]
    ranges = {each for row in family for each in row.ranges}
    if NO_PARENT in found and not found[top]:
        # The row between it and an attachment of an attachment.
        found[top] = NO_ATTACHMENT
    if not all(ids.issuperset(row.children) for row in family) or not _cover(family, ranges):
        found[top] = found[top] or NO_ATTACHMENT
    return found


def orphan_caution(family: Sequence[Links], top: int) -> str:
    ids = {id for row in family for id in row.ids}
    parent = next((head for head in family[top].heads if key(head) not in ids), "")
    return f"{ORPHAN}: {parent}" if parent and ";" not in parent else ORPHAN


def parent_in(caution: str) -> str:
    """The id that `orphan_caution` put there, if this is such a caution."""
    return caution[len(ORPHAN) + 2 :] if caution.startswith(ORPHAN) else ""


def _is_like(key: str, *ids: str) -> bool:
    return any(prefix(key) == prefix(id) != id for id in ids)


def _cover(family: Sequence[Links], ranges: set[tuple[str, str]]) -> bool:
    """Whether every number in these ranges is that of a row, or of one of its pages."""
    if not ranges:
        return True
    # For each first number, the last that it accounts for.
    last_pages: dict[tuple[str, int], int] = {}
    for row in family:
        ends = dict(map(stem_and_number, row.ends))
        for stem, number in map(stem_and_number, row.ids):
            last_pages[stem, number] = max(number, ends.get(stem, number + row.pages - 1))
    ids = {id for row in family for id in row.ids}
    known = ids | {end for row in family for end in row.ends}
    prefixes = set(map(prefix, ids))
    for first, last in ranges:
        (first_stem, number), (stem, end) = stem_and_number(first), stem_and_number(last)
        if prefix(first) not in prefixes:
            continue
        if first_stem != stem:
            # Attachments numbered after their parent: A7, A7.1, A7.2.
            if last not in known:
                return False
            number = 1 if (stem, end) in last_pages and stem.startswith(first) else end + 1
        while number <= end and (stem, number) in last_pages:
            # A document has one number, or one for each page.
            number = (
                number + 1 if (stem, number + 1) in last_pages else last_pages[stem, number] + 1
            )
        if number <= end:
            return False
    return True
