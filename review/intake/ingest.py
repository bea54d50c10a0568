"""Adds mail to a matter: on every core, in input order, and with no effect when repeated."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from models.collection import in_order
from review.coding import labels
from review.coding.labels import Outcome
from review.privilege import counsel as counsel_list
from review.privilege import marks as privilege
from review.ranking import ranker, start
from review.storage import log, store
from review.storage.matter import Matter, open_matter
from review.validation import elusion
from sources.charsets import valid
from sources.errors import InputError
from sources.options import ReadOptions
from sources.reader import Share, plan, read_share
from sources.record import Email
from sources.tally import Tally

_BATCH = 250
"""Emails to a transaction: few enough that reviewers do not notice the wait for it."""
_POSITION = re.compile(r"(?<!#)#[^#/]+$")


@dataclass
class Added:
    new: int = 0
    duplicates: int = 0
    known: int = 0
    """Copies that the matter had already."""
    labels: Counter[Outcome] = field(default_factory=Counter)
    made_stale: bool = False
    """A validation stood before, and no longer does."""


def add_sources(
    matter: Matter,
    reviewer: str,
    paths: Sequence[Path],
    options: ReadOptions,
    tally: Tally,
    workers: int | None = None,
) -> Added:
    for path in paths:
        # Merely closing the matter's file after reading it would drop SQLite's locks.
        if matter.path.resolve().is_relative_to(path.resolve()):
            raise InputError(f"The matter lies in {path}. Keep it apart from the mail it holds.")
    load = _Load(matter, reviewer, [os.path.normpath(path.absolute()) for path in paths])
    # Each batch touches index pages all over the file. These keep them from being read back
    # and copied out of the write-ahead log every time.
    matter.run("PRAGMA cache_size = -65536")
    matter.run("PRAGMA wal_autocheckpoint = 16000")
    shares = plan(paths, replace(options, labels=True, originals=True))
    try:
        with closing(in_order(_prepare, shares, workers)) as results:
            for emails, theirs in results:
                load.save(emails, theirs)
                tally += theirs
    except InputError:
        load.forget_untouched()
        raise
    privilege.catch_up(matter)
    return load.finish()


def add_emails(
    matter: Matter, reviewer: str, name: str, emails: Iterable[Email], tally: Tally
) -> Added:
    """Add mail from the source called `name`. Reading `emails` is what fills `tally`.

    Call `privilege.catch_up` after the last source, since it goes over the whole matter.
    """
    load = _Load(matter, reviewer, [name])
    load.save(map(store.prepare, emails), tally)
    return load.finish()


@contextmanager
def opened_or_made(path: Path) -> Iterator[Matter]:
    """A new matter that is refused before any mail is in leaves no file behind."""
    empty = not path.exists()
    try:
        with open_matter(path, create=True) as matter:
            try:
                yield matter
            finally:
                # Should the count itself fail, the file is kept.
                made, empty = empty, False
                empty = made and not matter.size()
    except (InputError, OSError):
        if empty and path.exists():
            path.unlink()
        raise


def create_matter(
    path: Path, emails: Iterable[Email], request: str = "", counsel: Sequence[str] = ()
) -> None:
    """Make a matter that is ready to serve. Labels on the emails become decisions."""
    with open_matter(path, create=True) as matter:
        add_emails(matter, "setup", path.stem, emails, Tally())
        privilege.catch_up(matter)
        counsel_list.add(matter, "setup", counsel)
        start.set_words(matter, "setup", request=request)
        ranker.rank_once(matter)


def _prepare(share: Share) -> tuple[list[store.Prepared], Tally]:
    tally = Tally()
    return [store.prepare(email) for email in read_share(share, tally)], tally


class _Load:
    """One run of adding mail. Whatever stops it, each batch is saved whole or not at all."""

    def __init__(self, matter: Matter, reviewer: str, names: list[str]) -> None:
        self._matter = matter
        self._reviewer = reviewer
        self._names = list(dict.fromkeys(map(valid, names)))
        self._added = Added()
        self._gaps: list[str] = matter.column("SELECT path FROM unlisted")
        self._earlier = set(matter.column("SELECT path FROM sources"))
        self._validated = elusion.standing(matter)
        self._files: set[str] = set()
        self._unlisted: set[str] = set()
        self._not_mail: Counter[str] = Counter()

    def save(self, emails: Iterable[store.Prepared], tally: Tally) -> None:
        matter, added, remaining = self._matter, self._added, iter(emails)
        while batch := list(islice(remaining, _BATCH)):
            with matter.writing(durable=False):
                new, duplicates = added.new, added.duplicates
                for email in batch:
                    self._add(email)
                if added.new > new:
                    matter.set("mail_added", log.last(matter))
                if not new + duplicates and added.new + added.duplicates:
                    self._note_sources(finished=False)
            # A reviewer's decision gets its turn here.
            time.sleep(0.002)
        if tally.not_mail:
            self._not_mail[self._source_of(tally.not_mail_names[0])] += tally.not_mail

    def finish(self) -> Added:
        matter, added = self._matter, self._added
        with matter.writing():
            self._note_sources(finished=True)
            # Only a repaired archive closes a gap. One that was merely taken away does not.
            mended = self._touched(self._gaps) - self._unlisted
            matter.run_many("DELETE FROM unlisted WHERE path = ?", [[gap] for gap in mended])
            if added.new or added.duplicates:
                action = log.begin(matter, self._reviewer, "setup")
                action.record(None, "emails", matter.size() - added.new, matter.size())
        added.made_stale = self._validated and not elusion.standing(matter)
        return added

    def forget_untouched(self) -> None:
        """A source that was refused outright, or never reached, is no gap: the user was told."""
        untouched = set(self._names) - self._touched(self._names) - self._earlier
        with self._matter.writing():
            self._matter.run_many("DELETE FROM sources WHERE path = ?", [[n] for n in untouched])

    def _touched(self, places: list[str]) -> set[str]:
        """The files and folders among these from which this run has read some mail."""
        nearest = {Path(file).parent for file in self._files}
        folders = {str(each) for folder in nearest for each in (folder, *folder.parents)}
        return {place for place in places if place in self._files or place in folders}

    def _add(self, email: store.Prepared) -> None:
        matter, added, copy = self._matter, self._added, email.copy
        number = matter.value("SELECT email FROM keys WHERE fingerprint = ?", [email.fingerprint])
        new = number is None
        if new:
            number = matter.size() + 1
            store.insert(matter, number, email)
        another = matter.run(
            "INSERT OR IGNORE INTO copies VALUES (?, ?, ?, ?)",
            [number, copy.id, copy.custodian, copy.source],
        ).rowcount
        added.new += new
        added.duplicates += another and not new
        added.known += not another
        self._files.add(file := _POSITION.sub("", copy.source))
        if email.unlisted:
            self._unlisted.add(file)
            matter.run("INSERT OR IGNORE INTO unlisted VALUES (?)", [file])
        if email.responsive is not None:
            added.labels[labels.take(matter, self._reviewer, number, email.responsive)] += 1

    def _source_of(self, place: str) -> str:
        return max(filter(place.startswith, self._names), key=len, default=self._names[0])

    def _note_sources(self, finished: bool) -> None:
        self._matter.run_many(
            "REPLACE INTO sources VALUES (?, ?, ?)",
            [(name, finished, self._not_mail[name]) for name in self._names],
        )
