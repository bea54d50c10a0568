"""The mail whose words and files may not leave in other mail.

That is privileged mail, and mail that may be privileged and has not been checked.
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from hashlib import sha256

import numpy as np

from review.privilege import passages, relatives, unpacking
from review.privilege.zones import DISCLAIMER, LONGEST_STATIONERY, Zone, file_zone
from review.storage import log, store
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from sources.record import Attachment, Email

TIES = "('passage', 'file', 'unchecked passage', 'unchecked file')"
"""SQL for the kinds of mark whose detail is the control number of a protected email."""

_BATCH = 200


class Level(IntEnum):
    NAMES_COUNSEL = 0
    SUSPECTED = 1
    """Counsel wrote it, or its heading or its source calls it privileged."""
    PRIVILEGED = 2


_SHORTEST = {Level.PRIVILEGED: 2, Level.SUSPECTED: 3, Level.NAMES_COUNSEL: 5}
"""The fewest words that count as a quotation when they are a whole email."""

_STATES = """
    SELECT u.email, e.revision, e.privileged_at, iif(e.privileged, {privileged}, (
        SELECT max(kind != 'mention') FROM marks WHERE marks.email = e.number AND since > e.checked
        AND kind IN ('author', 'legend', 'caution', 'mention')
    )), p.revision, p.level
    FROM unsettled u LEFT JOIN emails e ON e.number = u.email
    LEFT JOIN protected p ON p.email = u.email WHERE {condition}
"""
_DECIDED = "e.privileged IS NOT NULL OR p.email IS NOT NULL"


@dataclass(frozen=True)
class _State:
    """An email's revision and level now, beside those with which `protected` holds it."""

    email: int
    revision: int | None
    """None once it has been removed."""
    privileged_at: int
    level: int | None
    saved_revision: int | None
    saved_level: int | None

    @property
    def is_outdated(self) -> bool:
        # Mail that quotes a privileged email is no safer once that email has been removed.
        if self.revision is None and self.saved_level == Level.PRIVILEGED:
            return False
        if self.level != self.saved_level:
            return True
        return self.level is not None and self.revision != self.saved_revision


def behind(matter: Matter, decided_only: bool = False) -> bool:
    return bool(_states(matter, _DECIDED if decided_only else "1", 1))


def latest(matter: Matter) -> int:
    return int(matter.value("SELECT coalesce(max(number), 0) FROM protected"))


def catch_up(matter: Matter, decided_only: bool = False) -> None:
    """Hash the mail that has become protected, and drop the mail that no longer is.

    New mail or a new lawyer may bring thousands of emails. Reviewers' decisions bring few, so
    `decided_only` is quick enough to run whenever a page is opened.
    """
    while True:
        with matter.snapshot():
            states = _states(matter, _DECIDED if decided_only else "1", _BATCH)
            made = {
                each.email: _made(matter, each.email, Level(each.level))
                for each in states
                if each.is_outdated and each.level is not None
            }
        if not states:
            return
        with matter.writing(durable=False):
            numbers = ", ".join(str(each.email) for each in states)
            now = set(_states(matter, f"u.email IN ({numbers})", _BATCH))
            _save(matter, [each for each in states if each in now], made)


def _states(matter: Matter, condition: str, most: int) -> list[_State]:
    sql = _STATES.format(privileged=Level.PRIVILEGED, condition=condition)
    rows = matter.run(f"{sql} ORDER BY u.email LIMIT ?", [most])
    return [_State(*row) for row in rows]


def _save(matter: Matter, states: list[_State], made: dict[int, tuple[str, bytes]]) -> None:
    tick = cache(lambda: log.tick(matter, "mail found that others may quote"))
    for state in states:
        matter.run("DELETE FROM unsettled WHERE email = ?", [state.email])
        if state.is_outdated:
            _withdraw(matter, state.email)
        if state.email in made:
            # Words that a privileged email has gained are newer than the decision on it.
            is_decision = state.level == Level.PRIVILEGED != state.saved_level
            since = state.privileged_at if is_decision else tick()
            matter.run(
                "INSERT INTO protected VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                [state.email, state.revision, state.level, since, *made[state.email]],
            )
            if is_decision:
                relatives.mark_again(matter, state.email, since)


def _withdraw(matter: Matter, number: int) -> None:
    if matter.run("DELETE FROM protected WHERE email = ?", [number]).rowcount:
        matter.run(
            "UPDATE emails SET screened = -1 WHERE screened >= 0 AND number IN "
            f"(SELECT email FROM marks WHERE detail = ? AND kind IN {TIES})",
            [control_number(number)],
        )


def _made(matter: Matter, number: int, level: Level) -> tuple[str, bytes]:
    """The lengths of its runs, and its hashes."""
    email, own = store.email(matter, number), Zone.OWN if level else Zone.QUOTED
    text = passages.fingerprint(email, own, _SHORTEST[level])
    files = np.array(_files(matter, number, email, own), np.uint64)
    hashes = np.sort(np.concatenate([text.hashes, files]))
    if not level:
        hashes = hashes[hashes & passages.ZONE_BITS != Zone.STATIONERY]
    # Of a run that stands in several zones, the first is kept.
    hashes = hashes[np.unique(hashes & ~passages.ZONE_BITS, return_index=True)[1]]
    return json.dumps(sorted(text.lengths)), hashes.astype("<u8").tobytes()


def _files(matter: Matter, number: int, email: Email, own: Zone) -> list[int]:
    digests = matter.column(
        "SELECT digest FROM attachments WHERE email = ? ORDER BY position", [number]
    )
    found = []
    for attachment, digest in zip(email.attachments, digests, strict=True):
        zone = file_zone(attachment, own)
        # A logo has no text and was read whole.
        if zone != DISCLAIMER and (attachment.text or attachment.status != "ok"):
            content = store.file(matter, digest)
            if content or attachment.text:
                found.append(passages.file_hash(digest) | zone)
            found += _files_inside(content or b"", own)
    return found


def _files_inside(content: bytes, own: Zone) -> list[int]:
    """The files in a zip or an attached message, each of which may turn up by itself."""
    found = []
    with suppress(unpacking.TooLargeError):
        for part in unpacking.parts("", content):
            if part.is_file and part.data.strip() and part.data is not content:
                text = (
                    part.data.decode(errors="replace")
                    if len(part.data) < LONGEST_STATIONERY
                    else ""
                )
                zone = file_zone(Attachment(part.name, text), own)
                if zone != DISCLAIMER:
                    found.append(passages.file_hash(sha256(part.data).digest()) | zone)
    return found
