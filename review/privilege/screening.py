"""Brings the privilege marks up to date, whatever the order in which things changed.

Names and legends are found in all mail, through the index. Quotations and what lies in the bytes
are found only in mail that is about to be read or that may leave, so other mail costs nothing.
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from review.privilege import counsel, earlier_checks, guard, index, legends, passages, protected
from review.privilege.guard import Found, Guard
from review.privilege.index import Index
from review.privilege.ties import Carried, Tie, Ties
from review.storage import disclosures, groups, log, store
from review.storage.control_numbers import control_number
from review.storage.matter import Matter

OUTGOING = f"(e.responsive = 1 OR {disclosures.PRODUCED})"
"""Mail that may leave, or that has left, however it has been coded since."""

_BATCH = 100
_FEW_SOURCES = 200
"""So many newly protected emails are worth an index of their own, to pass most mail quickly."""
_MOST_INDEXES = 20


def catch_up(matter: Matter, which: str = OUTGOING, seconds: float | None = None) -> int:
    """Screen the emails `e` for which the SQL holds. Gives how many there was no time for."""
    catch_up_sources(matter)
    return _screen(matter, _stale(matter, _unless_privileged(which)), seconds)


def for_reading(matter: Matter, numbers: Sequence[int]) -> int:
    """Screen emails that someone opens. Gives the row of the log up to which their marks are whole.

    It does not wait for other mail that is being added. Any mark which that mail causes will be
    later than the row, so a check made from this reading will not cover it.
    """
    searched = matter.value("SELECT min(searched) FROM counsel")
    done = [matter.setting(name, 0) for name in ("grouped", legends.PROGRESS)]
    done += [] if searched is None else [searched]
    if max(numbers, default=0) > min(done) or earlier_checks.pending(matter):
        catch_up_sources(matter)
    elif min(done) >= matter.size():
        # No mail is arriving, so what is left comes of a new lawyer, and bears on these marks.
        protected.catch_up(matter)
    while True:
        protected.catch_up(matter, decided_only=True)
        with matter.snapshot():
            if not protected.behind(matter, decided_only=True):
                version = log.last(matter)
                break
    prepare(matter, numbers)
    return version


def prepare(matter: Matter, numbers: Sequence[int]) -> None:
    """Screen emails against what is protected so far, so that opening them is quick."""
    _screen(matter, _stale(matter, f"e.number IN ({', '.join(map(str, numbers))})"))


def catch_up_sources(matter: Matter) -> None:
    """Find counsel, legends and protected mail, against which single emails are then screened."""
    groups.catch_up(matter)
    counsel.catch_up(matter)
    legends.catch_up(matter)
    protected.catch_up(matter)
    if numbers := earlier_checks.pending(matter):
        _screen(matter, numbers)
        earlier_checks.settle(matter)
        protected.catch_up(matter)


def behind(matter: Matter, which: str = OUTGOING) -> bool:
    """Whether some of these emails may lack a mark."""
    return bool(
        groups.behind(matter)
        or counsel.behind(matter)
        or legends.behind(matter)
        or protected.behind(matter)
        or earlier_checks.pending(matter)
        or _stale(matter, _unless_privileged(which))
    )


def _unless_privileged(which: str) -> str:
    """Privileged mail cannot leave, so it is screened only when someone opens it."""
    return f"({which}) AND e.privileged IS NOT 1"


def _stale(matter: Matter, which: str) -> list[int]:
    return matter.column(
        f"SELECT e.number FROM emails e LEFT JOIN unpacked u ON u.email = e.number WHERE {which} "
        "AND (e.screened < :latest OR e.screened < 0 OR coalesce(u.counsel, -1) < :counsel)",
        {"latest": protected.latest(matter), "counsel": counsel.version(matter)},
    )


@dataclass(frozen=True)
class _Result:
    number: int
    revision: int
    found: Found | None
    """None if its bytes had been searched already."""
    ties: list[Tie] | None
    """None if they are as they were."""


def _screen(matter: Matter, numbers: Iterable[int], seconds: float | None = None) -> int:
    remaining, began = iter(numbers), time.monotonic()
    screen = None
    while batch := list(islice(remaining, _BATCH)):
        with matter.snapshot():
            if screen is None or not screen.is_current():
                screen = _Screen(matter, screen)
            results = list(filter(None, map(screen.result, batch)))
        with matter.writing(durable=False):
            for result in results:
                screen.save(result)
        if seconds is not None and time.monotonic() > began + seconds:
            break
    return sum(1 for _ in remaining)


class _Screen:
    """The counsel list and the protected mail as they stand at one moment."""

    def __init__(self, matter: Matter, earlier: "_Screen | None") -> None:
        self._matter = matter
        self._state = self._now()
        self._latest, self._counsel, _ = self._state
        is_same_list = earlier and earlier._counsel == self._counsel
        self._guard: Guard = (
            earlier._guard if earlier and is_same_list else Guard(counsel.listed(matter))
        )
        self._ties: Ties | None = None
        self._added: dict[int, Index] = {}

    def is_current(self) -> bool:
        return self._state == self._now()

    def _now(self) -> tuple[int, int, int]:
        """The count changes when an email stops being protected, though the latest does not."""
        count = self._matter.value("SELECT count(*) FROM protected")
        return protected.latest(self._matter), counsel.version(self._matter), count

    def result(self, number: int) -> _Result | None:
        matter = self._matter
        row = matter.run(
            "SELECT revision, screened, counsel FROM emails "
            "LEFT JOIN unpacked ON email = number WHERE number = ?",
            [number],
        ).fetchone()
        if row is None:
            return None
        is_searched = row["counsel"] is not None and row["counsel"] >= self._counsel
        found = None if is_searched else self._guard.search(matter, number)
        ties: list[Tie] | None = None
        if row["screened"] < 0 and not self._latest:
            ties = []
        elif row["screened"] < self._latest:
            inside = found or guard.saved(matter, number)
            carried = Carried(
                passages.Runs(passages.text_of(store.email(matter, number))),
                inside.hidden_runs,
                np.array(list(inside.files), np.uint64),
            )
            if row["screened"] < 0 or self._meets_new_mail(number, row["screened"], carried):
                self._ties = self._ties or Ties(matter, index.current(matter))
                ties = list(self._ties.of(number, carried))
        return _Result(number, row["revision"], found, ties)

    def _meets_new_mail(self, number: int, screened: int, carried: Carried) -> bool:
        """Most mail shares nothing with the little that was protected since it was screened."""
        if screened not in self._added:
            if len(self._added) > _MOST_INDEXES or self._latest - screened > _FEW_SOURCES:
                return True
            self._added[screened] = index.added_after(self._matter, screened)
        added = self._added[screened]
        return any(added.matches(carried.hashes(added.lengths), number))

    def save(self, result: _Result) -> None:
        matter, number = self._matter, result.number
        row = matter.run("SELECT * FROM emails WHERE number = ?", [number]).fetchone()
        if row is None or row["revision"] != result.revision or row["screened"] > self._latest:
            return
        if result.found:
            self._save_bytes(number, result.found, row["checked"])
        if result.ties is None:
            # A source that was withdrawn meanwhile has asked for a fresh screening.
            screened = self._latest if row["screened"] >= 0 else -1
        else:
            matter.run(f"DELETE FROM marks WHERE email = ? AND kind IN {protected.TIES}", [number])
            screened = self._latest
            for tie in result.ties:
                source = tie.source
                matter.run(
                    "INSERT INTO marks VALUES (?, ?, ?, ?)",
                    [number, tie.kind, control_number(source.email), source.since],
                )
                if not matter.value("SELECT 1 FROM protected WHERE number = ?", [source.number]):
                    screened = -1
        matter.run("UPDATE emails SET screened = ? WHERE number = ?", [screened, number])

    def _save_bytes(self, number: int, found: Found, checked: int) -> None:
        matter = self._matter
        guard.save(matter, number, self._counsel, found)
        rows = matter.run("SELECT kind, detail FROM marks WHERE email = ?", [number]).fetchall()
        kinds = {kind for kind, _ in rows}
        named = {detail for kind, detail in rows if kind in ("mention", "hidden")}
        new = [
            ("hidden", term, since)
            for term in found.mentions.keys() - named
            if (since := matter.value("SELECT since FROM counsel WHERE term = ?", [term]))
        ]
        if not found.whole and "too large" not in kinds:
            new.append(("too large", "", 1))
        if found.legend and kinds.isdisjoint(["legend", "hidden legend"]):
            new.append(("hidden legend", "", 1))
        for kind, detail, since in new:
            # A check made before these bytes were in the matter did not cover them.
            if since <= checked:
                since = log.tick(matter, "new privilege mark", number)
            matter.run("INSERT INTO marks VALUES (?, ?, ?, ?)", [number, kind, detail, since])
