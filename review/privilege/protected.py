"""The mail whose words and files may not leave in other mail.

That is privileged mail, and mail that may be privileged and has not been checked.
"""

import json
from hashlib import sha256

import numpy as np

from review.privilege import passages, unpacking
from review.privilege.passages import Zone
from review.storage import log, store
from review.storage.matter import Matter
from review.storage.numbers import control_number
from sources.record import Attachment, Email

TIES = "('passage', 'file', 'unchecked passage', 'unchecked file')"
"""SQL for the kinds of mark whose detail is the control number of a protected email."""

_WANTED = """
    SELECT u.email, e.revision, e.privileged, e.privileged_at, (
        SELECT max(kind != 'mention') FROM marks WHERE marks.email = e.number AND since > e.checked
        AND kind IN ('author', 'legend', 'caution', 'mention')
    ) AS suspected
    FROM unsettled u LEFT JOIN emails e ON e.number = u.email WHERE u.email BETWEEN ? AND ?
    ORDER BY u.email LIMIT 200
"""
_SHORTEST = {2: 2, 1: 3, 0: 5}
"""By level, the fewest words that count as a quotation when they are a whole email."""


def behind(matter: Matter) -> bool:
    return bool(matter.value("SELECT 1 FROM unsettled"))


def latest(matter: Matter) -> int:
    return int(matter.value("SELECT coalesce(max(number), 0) FROM protected"))


def catch_up(matter: Matter) -> None:
    while behind(matter):
        with matter.snapshot():
            wanted = [tuple(row) for row in matter.run(_WANTED, [0, matter.size()])]
            made = {row[0]: _made(matter, *row) for row in wanted if _is_outdated(matter, *row)}
        if not wanted:
            return
        with matter.writing(durable=False):
            now = {tuple(row) for row in matter.run(_WANTED, [wanted[0][0], wanted[-1][0]])}
            since = 0
            for number, revision, privileged, decided, suspected in filter(
                now.__contains__, wanted
            ):
                matter.run("DELETE FROM unsettled WHERE email = ?", [number])
                if number not in made:
                    continue
                # Words that a privileged email has gained are newer than the decision on it.
                is_new = _withdraw(matter, number) == 2 or not privileged
                if made[number]:
                    if is_new and not since:
                        since = log.tick(matter, "mail found that others may quote")
                    own = since if is_new else decided
                    level = _level(privileged, suspected)
                    matter.run(
                        "INSERT INTO protected VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                        [number, revision, level, own, *made[number]],
                    )


def _level(privileged: int | None, suspected: int | None) -> int | None:
    """2 if privileged, 1 if written by counsel or said to be privileged, 0 if it names counsel."""
    return 2 if privileged else suspected


def _is_outdated(
    matter: Matter,
    number: int,
    revision: int | None,
    privileged: int,
    _: int,
    suspected: int | None,
) -> bool:
    saved = matter.run("SELECT revision, level FROM protected WHERE email = ?", [number]).fetchone()
    # Mail that quotes a privileged email is no safer once that email has been removed.
    if revision is None and saved and saved["level"] == 2:
        return False
    level = _level(privileged, suspected)
    return (tuple(saved) if saved else None) != (None if level is None else (revision, level))


def _withdraw(matter: Matter, number: int) -> int | None:
    """Gives the level that it had."""
    level: int | None = matter.value("SELECT level FROM protected WHERE email = ?", [number])
    if matter.run("DELETE FROM protected WHERE email = ?", [number]).rowcount:
        matter.run(
            "UPDATE emails SET screened = -1 WHERE screened >= 0 AND number IN "
            f"(SELECT email FROM marks WHERE detail = ? AND kind IN {TIES})",
            [control_number(number)],
        )
    return level


def _made(
    matter: Matter, number: int, _: int, privileged: int, __: int, suspected: int | None
) -> tuple[str, bytes] | tuple[()]:
    """The lengths of its runs and its hashes, if it is to be protected."""
    if (level := _level(privileged, suspected)) is None:
        return ()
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
        zone = passages.file_zone(attachment, own)
        # A logo has no text and was read whole.
        if zone in list(Zone) and (attachment.text or attachment.status != "ok"):
            content = store.file(matter, digest)
            if content or attachment.text:
                found.append(passages.file_hash(digest) | zone)
            found += _files_inside(content or b"", own)
    return found


def _files_inside(content: bytes, own: Zone) -> list[int]:
    """Those of a zip or an attached message, which may turn up by themselves."""
    found = []
    try:
        for part in unpacking.parts("", content):
            if part.is_file and part.data.strip() and part.data is not content:
                text = part.data.decode(errors="replace") if len(part.data) < 5_000 else ""
                zone = passages.file_zone(Attachment(part.name, text), own)
                if zone in list(Zone):
                    found.append(passages.file_hash(sha256(part.data).digest()) | zone)
    except unpacking.TooLargeError:
        pass
    return found
