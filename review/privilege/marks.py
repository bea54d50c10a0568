"""Which emails need a person's privilege check before they may be produced, and why.

This module reads the marks as they were last saved. `screening` brings them up to date.
"""

from dataclasses import dataclass

from review.storage.control_numbers import control_number
from review.storage.matter import Matter

GROUPS = {"thread": "In the thread of", "near": "A near-duplicate of"}

_NAMED = 3
_NOT_WHOLE = "e.status != 'ok' AND EXISTS (SELECT 1 FROM counsel)"
# A thread's marks are worked out when asked, so that a decision in a long one writes one row.
_KIN = "emails p WHERE p.privileged = 1 AND p.{0} = e.{0} AND p.number != e.number"
_TIES = {
    "passage": "Shares a passage with privileged {}",
    "file": "Shares an attachment with privileged {}",
    "unchecked passage": "Shares a passage with {}, which is not yet checked for privilege",
    "unchecked file": "Shares an attachment with {}, which is not yet checked for privilege",
}
_OWN = {
    "mention": "Mentions counsel: {}",
    "hidden": "Mentions counsel outside its text: {}",
    "legend": "Headed as privileged or as work product",
    "hidden legend": "Called privileged or work product outside its text",
    "caution": "Its source says: {}",
    "too large": "Too large or too deeply nested to search whole",
}


def _later_than(row: str) -> str:
    return " OR ".join(
        [
            f"EXISTS (SELECT 1 FROM marks WHERE marks.email = e.number AND since > {row})",
            f"(e.status != 'ok' AND coalesce((SELECT min(since) FROM counsel), 0) > {row})",
            *(
                f"EXISTS (SELECT 1 FROM {_KIN.format(group)} AND p.privileged_at > {row})"
                for group in GROUPS
            ),
        ]
    )


AWAITING = f"(e.privileged IS NOT 1 AND ({_later_than('e.checked')}))"
"""SQL that holds for an email `e` which has a mark that no check has covered."""


@dataclass(frozen=True)
class Marks:
    details: dict[str, list[str]]
    """By kind: the entries of the counsel list, or control numbers with the latest first."""
    kin: dict[str, tuple[list[str], int]]
    """For its thread and its near-duplicates: the latest privileged ones, and how many in all."""
    unread: bool

    @property
    def terms(self) -> list[str]:
        return self.details.get("mention", []) + self.details.get("hidden", [])

    @property
    def sources(self) -> list[str]:
        """The emails whose words or files it has."""
        return list(dict.fromkeys(each for kind in _TIES for each in self.details.get(kind, ())))

    @property
    def lines(self) -> list[str]:
        """The marks as a reviewer reads them. They quote no mail."""
        lines = [line.format(each) for k, line in _OWN.items() for each in self.details.get(k, ())]
        for group, (named, count) in self.kin.items():
            more = f" and {count - len(named):,} more" if count > len(named) else ""
            lines += [f"{GROUPS[group]} privileged {', '.join(named)}{more}"] * bool(count)
        lines += [
            line.format(", ".join(self.details[kind]))
            for kind, line in _TIES.items()
            if kind in self.details
        ]
        return lines + ["Not read whole, so counsel may be in the rest"] * self.unread


def awaiting(matter: Matter, number: int) -> bool:
    return bool(_about(matter, number, AWAITING))


def marked_since(matter: Matter, number: int, version: int) -> bool:
    """Whether it has a mark that is newer than what a reviewer saw."""
    return bool(_about(matter, number, _later_than(str(int(version)))))


def of(matter: Matter, number: int) -> Marks:
    details: dict[str, list[str]] = {}
    for kind, detail in matter.run(
        "SELECT kind, detail FROM marks WHERE email = ? "
        "ORDER BY iif(kind IN ('mention', 'hidden'), 0, since) DESC, detail",
        [number],
    ):
        details.setdefault(kind, []).append(detail)
    kin = {
        group: (
            list(map(control_number, privileged_kin(matter, number, group, _NAMED))),
            _about(matter, number, f"(SELECT count(*) FROM {_KIN.format(group)})"),
        )
        for group in GROUPS
    }
    return Marks(details, kin, bool(_about(matter, number, _NOT_WHOLE)))


def privileged_kin(matter: Matter, number: int, group: str, most: int) -> list[int]:
    """The privileged emails of its thread or its near-duplicates, the last decided first."""
    return matter.column(
        f"SELECT p.number FROM emails e CROSS JOIN {_KIN.format(group)} AND e.number = ? "
        "ORDER BY p.privileged_at DESC LIMIT ?",
        [number, most],
    )


def _about(matter: Matter, number: int, expression: str) -> int:
    return int(matter.value(f"SELECT {expression} FROM emails e WHERE e.number = ?", [number]) or 0)
