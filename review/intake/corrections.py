"""What a matter was given, and a lead's corrections to it. Each goes on record."""

import os
from dataclasses import dataclass
from pathlib import Path

from review.errors import ConflictError, NotFoundError
from review.intake import joining
from review.intake.retirement import retire
from review.privilege import protected
from review.redaction.redactions import REDACTED
from review.search import scope, vocabulary
from review.storage import copies, gaps, log
from review.storage.disclosures import PRODUCED, UNREPLACED
from review.storage.matter import Matter
from review.storage.source_paths import file_of, within
from sources.errors import InputError
from sources.files.origin import clean_name
from sources.text.charsets import valid

LONGEST_REASON = 1_000
LONGEST_CUSTODIAN = 200

_HERE = within("source")
_ELSEWHERE = f"SELECT source FROM other_sources WHERE copy = copies.number AND NOT {_HERE}"
"""SQL for the other paths that gave a copy."""
_ALSO_HERE = f"SELECT copy FROM other_sources WHERE {_HERE}"
_LOST = f"SELECT number FROM copies WHERE {_HERE} AND NOT EXISTS ({_ELSEWHERE})"
"""SQL for the copies that came only from `:path`."""


@dataclass(frozen=True)
class Source:
    path: str
    emails: int


@dataclass(frozen=True)
class Removal:
    """Counts of the emails that no other source holds."""

    path: str
    copies: int
    attachments: int
    """Rows of a load file that have joined an email of another source."""
    emails: int
    decided: int
    privileged: int
    redacted: int
    produced: int
    logged: int
    """Those that were produced, and are privileged or redacted."""
    unreplaced: int
    """Those of them that a clawback has yet to replace. While there are any, none is erased."""

    @property
    def refusal(self) -> str | None:
        if not self.unreplaced:
            return None
        return (
            f"Of the emails from there, {self.unreplaced:,} went in a volume and must now be "
            "replaced, as privileged or redacted. That clawback cannot be written once they are "
            "erased, so produce it first."
        )

    @property
    def consequences(self) -> list[str]:
        if self.refusal:
            return [self.refusal]
        lines = [
            f"Emails that came only from there, and would be erased for good: {self.emails:,}. "
            "Their control numbers are not used again, and a validation becomes stale."
        ]
        counts = {
            "Of those, already decided: {:,}.": self.decided,
            "Privileged: {:,}. Mail that quotes them stays marked for a check.": self.privileged,
            "Redacted: {:,}. Mail that shows what they kept back stays withheld.": self.redacted,
            "Already produced: {:,}. The record of that stays, but a volume that holds them "
            "could not be written again or corrected.": self.produced,
            "Produced, and on the privilege log: {:,}. Save the log first.": self.logged,
            "Attachments that would be erased from emails of other sources: {:,}.": (
                self.attachments
            ),
        }
        return lines + [text.format(count) for text, count in counts.items() if count]


def every(matter: Matter) -> list[Source]:
    count = f"SELECT count(DISTINCT email) FROM copies WHERE {_HERE} OR number IN ({_ALSO_HERE})"
    paths = matter.column("SELECT path FROM sources ORDER BY rowid")
    return [Source(path, matter.value(count, {"path": clean_name(path)})) for path in paths]


def removal(matter: Matter, path: str) -> Removal:
    """What removing a source, or a file or folder in one, would take out."""
    path = _known(matter, path)
    place = {"path": clean_name(path)}
    counts = matter.run(
        f"""SELECT count(*), count(responsive), count(*) FILTER (WHERE privileged = 1),
            count(*) FILTER (WHERE {REDACTED}), count(*) FILTER (WHERE {PRODUCED}),
            count(*) FILTER (WHERE {PRODUCED} AND (privileged = 1 OR {REDACTED})),
            count(*) FILTER (WHERE {UNREPLACED})
        FROM emails e WHERE number IN (
            SELECT email FROM copies WHERE number IN ({_LOST})
            EXCEPT SELECT email FROM copies WHERE number NOT IN ({_LOST}) AND NOT is_attachment
        )""",
        place,
    ).fetchone()
    lost = matter.value(f"SELECT count(*) FROM ({_LOST})", place)
    attachments = sum(map(len, _joined_rows(matter, place).values()))
    return Removal(path, lost, attachments, *counts)


def remove(matter: Matter, reviewer: str, path: str, reason: str) -> Removal:
    """Erase the emails and attachments that came from nowhere else."""
    reason = _reason(reason)
    # A privileged email's words can be hashed only while they are here.
    protected.catch_up(matter, decided_only=True)
    with matter.writing():
        done = removal(matter, path)
        if done.refusal:
            raise ConflictError(done.refusal)
        place = {"path": clean_name(done.path)}
        action = log.begin(matter, reviewer, "setup")
        action.record(None, "source removed", done.path, reason)
        joined = _joined_rows(matter, place)
        touched = matter.run(
            f"SELECT email, id, min(is_attachment) FROM copies WHERE {_HERE} GROUP BY email", place
        ).fetchall()
        matter.run(f"DELETE FROM other_sources WHERE {_HERE}", place)
        matter.run(f"DELETE FROM copies WHERE {_HERE} AND NOT EXISTS ({_ELSEWHERE})", place)
        matter.run(f"UPDATE copies SET source = ({_ELSEWHERE}) WHERE {_HERE}", place)
        for number, own_id, _ in touched:
            if not matter.value(
                "SELECT 1 FROM copies WHERE email = ? AND NOT is_attachment", [number]
            ):
                joining.release_attachments(action, number, own_id)
                retire(action, number, "removed with its source")
            elif number in joined:
                joining.erase_attachments(action, number, joined[number])
        matter.run(f"DELETE FROM unlisted WHERE {within('path')}", place)
        matter.run(f"DELETE FROM sources WHERE {within('path')}", {"path": done.path})
    # Until it is merged, the index still holds the words of what was removed.
    with matter.writing():
        matter.run("INSERT INTO words (words) VALUES ('optimize')")
    vocabulary.catch_up(matter)
    scope.catch_up(matter)
    return done


def correct_custodian(
    matter: Matter, reviewer: str, name: str, was: str | None = None, path: str | None = None
) -> int:
    """Name the custodian of a source, or rename one. Gives how many emails they hold there.

    A name that someone has given may go out in a production, so this also confirms one.
    """
    name = " ".join(valid(name).split())
    if not 0 < len(name) <= LONGEST_CUSTODIAN:
        raise InputError(f"A custodian's name is 1 to {LONGEST_CUSTODIAN} characters.")
    if was is None and path is None:
        raise InputError("Say which custodian or which source is to be corrected.")
    with matter.writing():
        path = path and _known(matter, path)
        which = f"(:was IS NULL OR custodian = :was) AND (:path IS NULL OR {_HERE})"
        values = {"was": was and valid(was), "path": path and clean_name(path), "name": name}
        held = f"SELECT DISTINCT email FROM copies WHERE {which}"
        if not (count := matter.value(f"SELECT count(*) FROM ({held})", values)):
            raise NotFoundError("No email has that custodian.")
        matter.run(f"DELETE FROM unpacked WHERE email IN ({held})", values)
        # A new name for a custodian of the scope must not take their mail out of it.
        if not (path and matter.value("SELECT 1 FROM copies WHERE custodian = ?", [name])):
            former = matter.column(f"SELECT DISTINCT custodian FROM copies WHERE {which}", values)
            scope.follow_renaming(matter, reviewer, former, name)
        matter.run(
            f"UPDATE copies SET custodian = :name, custodian_given = 1 WHERE {which}", values
        )
        earlier = " in ".join(filter(None, [values["was"], path]))
        log.begin(matter, reviewer, "setup").record(None, "custodian", earlier, name)
    scope.catch_up(matter)
    return int(count)


def dismiss_gap(matter: Matter, reviewer: str, path: str, reason: str) -> None:
    """The gap stops blocking a claim of recall. The methods report names it, with the reason."""
    reason = _reason(reason)
    with matter.writing():
        open_gaps = {gap.path for gap in gaps.every(matter) if gap.dismissed is None}
        spellings = (form for each in _spellings(path) for form in (each, clean_name(each)))
        if (found := next(filter(open_gaps.__contains__, spellings), None)) is None:
            raise NotFoundError("No mail is missing from that path.")
        matter.run("UPDATE unlisted SET dismissed = ? WHERE path = ?", [reason, found])
        matter.run(
            "UPDATE sources SET dismissed = ? WHERE path = ? AND NOT finished", [reason, found]
        )
        log.begin(matter, reviewer, "setup").record(None, "gap dismissed", found, reason)


def _joined_rows(matter: Matter, place: dict[str, str]) -> dict[int, set[str]]:
    """By email, the ids of the attachments that only this source gave to another file's email."""
    joined: dict[int, set[str]] = {}
    for number, row_id, source in matter.run(
        f"SELECT email, id, source FROM copies WHERE is_attachment AND number IN ({_LOST}) "
        "AND email IN (SELECT family FROM retired) "
        f"AND (email, id) NOT IN (SELECT email, id FROM copies WHERE number NOT IN ({_LOST}))",
        place,
    ).fetchall():
        own = [copy for copy in copies.of(matter, number) if not copy.is_attachment]
        if all(file_of(copy.source) != file_of(source) for copy in own):
            joined.setdefault(number, set()).add(row_id)
    return joined


def _spellings(path: str) -> list[str]:
    path = valid(path)
    return [path.rstrip("/\\"), os.path.normpath(Path(path).absolute())]


def _known(matter: Matter, path: str) -> str:
    """The path as the matter has it, whether or not it was typed in full."""
    for each in filter(None, _spellings(path) if path.strip() else ()):
        place = {"path": clean_name(each)}
        if (
            matter.value("SELECT 1 FROM sources WHERE path = ?", [each])
            or matter.value(f"SELECT 1 FROM copies WHERE {_HERE}", place)
            or matter.value(_ALSO_HERE, place)
        ):
            return each
    raise NotFoundError("The matter has no mail from that path.")


def _reason(text: str) -> str:
    reason = " ".join(valid(text).split())
    if not 0 < len(reason) <= LONGEST_REASON:
        raise InputError(f"Give a reason for the record, of up to {LONGEST_REASON:,} characters.")
    return reason
