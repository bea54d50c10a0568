"""Privilege checks: of one email, or of a thread or other group as one action."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from review.errors import ConflictError
from review.privilege import marks, screening
from review.storage import log, samples
from review.storage.conditions import among
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from sources.errors import InputError
from sources.text.charsets import valid

Ground = Literal["attorney-client", "work product"]

GROUNDS: tuple[Ground, ...] = get_args(Ground)
LONGEST_DESCRIPTION = 2_000
MOST_AT_ONCE = 5_000
GROUP = "group"
"""What the log calls a check of several emails at once."""


@dataclass(frozen=True)
class Claim:
    """Why an email is privileged, for the privilege log. A field that is None is left alone."""

    grounds: Sequence[Ground] | None = None
    description: str | None = None

    def __bool__(self) -> bool:
        return self.grounds is not None or self.description is not None


def claim_of(matter: Matter, number: int) -> Claim:
    grounds = log.codes(matter, number, "ground")
    description = "".join(log.codes(matter, number, "description"))
    return Claim([each for each in GROUNDS if each in grounds], description)


def save_claim(action: log.Action, number: int, claim: Claim) -> None:
    if claim.grounds is not None:
        action.set_codes(number, "ground", claim.grounds)
    if claim.description is not None:
        description = " ".join(valid(claim.description).split())
        action.set_codes(number, "description", [description] if description else [])


def require_seen(matter: Matter, number: int, version: int) -> None:
    """A check clears only the marks that its reviewer can have seen."""
    if samples.holds(matter, number):
        raise ConflictError(
            "A sample hides this email's privilege marks, so it can be cleared only once that ends."
        )
    if marks.marked_since(matter, number, version) or log.changed_since(
        matter, version, number, "revision"
    ):
        raise ConflictError(
            f"{control_number(number)} may have a new privilege mark since you opened it, "
            "so your decision was not saved."
        )


def clear(action: log.Action, number: int, version: int) -> None:
    """Record a check that covers the marks up to `version`. Any later mark needs a new one."""
    action.change(number, "privileged", False)
    action.change(number, "checked", max(version, 1))
    save_claim(action, number, Claim([], ""))


def check_group(
    matter: Matter,
    reviewer: str,
    version: int,
    privileged: Sequence[int],
    cleared: Sequence[int],
    claim: Claim,
) -> None:
    """Decide privilege for several emails as one action.

    They were read together, so the privileged ones do not mark the cleared ones again.
    """
    if not 0 < len(privileged) + len(cleared) <= MOST_AT_ONCE:
        raise InputError(f"Name 1 to {MOST_AT_ONCE:,} emails.")
    if both := set(privileged) & set(cleared):
        raise InputError(f"{control_number(min(both))} is named as privileged and as not.")
    screening.for_reading(matter, cleared)
    with matter.writing():
        log.require_version(matter, version)
        for number in privileged:
            if samples.holds(matter, number):
                raise ConflictError("An email of the open sample cannot be checked in a group.")
            log.require_unopposed(matter, number, version, "privileged", True)
        for number in cleared:
            log.require_unopposed(matter, number, version, "privileged", False)
            require_seen(matter, number, version)
        # Marks that others have caused since, and that no screening has found yet, stay uncovered.
        is_current = not matter.value(
            "SELECT 1 FROM log WHERE number > ? AND (field IN ('counsel', 'screening') "
            "OR field = 'privileged' AND value = 1)",
            [version],
        ) or not screening.behind(matter, among(cleared))
        action = log.begin(matter, reviewer, GROUP)
        for number in privileged:
            action.change(number, "privileged", True)
            save_claim(action, number, claim)
        covered = log.last(matter) if is_current else version
        for number in cleared:
            clear(action, number, covered)
        done = among([*privileged, *cleared], "email")
        matter.run(f"DELETE FROM leases WHERE queue = 'privilege' AND {done}")
