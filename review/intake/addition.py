"""One run of adding mail. Whatever stops it, each batch is saved whole or not at all."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice, permutations, product
from pathlib import Path

from review.coding import labels
from review.coding.labels import Outcome
from review.intake import arrivals, retirement, revision, split_families
from review.intake.arrivals import Arrival
from review.search import scope
from review.storage import copies, log, samples, store
from review.storage.matter import Matter
from review.storage.migration import FROM_LOAD_FILE
from review.storage.source_paths import WITHIN, file_of
from review.validation import elusion
from sources.tables.gaps import ORPHAN
from sources.tally import Tally
from sources.text.charsets import valid

WHOLE_ARCHIVE = "this file is a whole archive, with other emails of the matter inside it"

_BATCH = 250
"""Emails to a transaction: few enough that reviewers do not notice the wait for it."""


@dataclass
class Added:
    new: int = 0
    duplicates: int = 0
    known: int = 0
    """Copies that the matter had already."""
    attachments: int = 0
    """Rows of a load file that are kept with their email."""
    revised: int = 0
    """Emails of the matter that gained text."""
    returned: int = 0
    """Those of them that were not responsive, and are undecided again."""
    cautions: int = 0
    labels: Counter[Outcome] = field(default_factory=Counter)
    made_stale: bool = False
    """A validation stood before, and no longer does."""


class Load:
    def __init__(self, matter: Matter, reviewer: str, names: list[str]) -> None:
        self._matter = matter
        self._reviewer = reviewer
        self._names = list(dict.fromkeys(map(valid, names)))
        self._added = Added()
        self._gaps: list[str] = matter.column("SELECT path FROM unlisted")
        self._earlier = set(matter.column("SELECT path FROM sources"))
        self._validated = elusion.standing(matter)
        self._has_format_1 = bool(matter.value("SELECT 1 FROM emails WHERE revision = 0"))
        self._last_at_start = matter.size()
        self._last_before = 0
        """The last email that anyone can have seen before the batch being saved."""
        self._latest = (0, "", False)
        self._files: set[str] = set()
        self._unlisted: set[str] = set()
        self._not_mail: Counter[str] = Counter()
        self._family: tuple[str, int] | None = None
        """The id and number of the latest email, whose attachments' rows follow it."""

    def save(self, emails: Iterable[Arrival], tally: Tally) -> None:
        matter, added, remaining = self._matter, self._added, iter(emails)
        while batch := list(islice(remaining, _BATCH)):
            with matter.writing(durable=False):
                new, duplicates = added.new, added.duplicates
                self._last_before = matter.size()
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
            self._join_orphans()
            # Only a repaired archive closes a gap. One that was merely taken away does not.
            for gap in sorted(self._touched(self._gaps) - self._unlisted):
                self._close(gap)
            if added.new or added.duplicates:
                action = log.begin(matter, self._reviewer, "setup")
                action.record(None, "emails", matter.count() - added.new, matter.count())
        scope.catch_up(matter)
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

    def _add(self, email: Arrival) -> None:
        matter, added, copy = self._matter, self._added, email.copy
        joined = None
        if self._family and email.attached_to == self._family[0]:
            number = self._family[1]
            self._add_attachment_row(email, number)
        elif joined := split_families.family_of(matter, email):
            number, self._family = joined, (copy.id, joined)
            self._add_attachment_row(replace(email, copy=replace(copy, is_attachment=True)), number)
        else:
            number = self._add_email(email)
            self._family = copy.id, number
        self._files.add(file := file_of(copy.source))
        if copy.unlisted:
            self._unlisted.add(file)
            matter.run("INSERT OR IGNORE INTO unlisted VALUES (?, NULL)", [file])
        self._mind_archives(number, file, copy.unlisted)
        for caution in email.cautions:
            if not (joined and caution.startswith(ORPHAN)):
                added.cautions += self._caution(number, caution)
        # A family is responsive if any member is.
        is_head = not (copy.is_attachment or joined)
        if email.responsive or (email.responsive is not None and is_head):
            added.labels[labels.take(matter, self._reviewer, number, email.responsive)] += 1

    def _add_email(self, email: Arrival) -> int:
        matter, added, copy = self._matter, self._added, replace(email.copy, is_attachment=False)
        number = arrivals.recognise(matter, email, self._has_format_1)
        is_new = number is None
        if number is None:
            number = store.insert(matter, email.rows)
        elif revision.improves(matter, number, email.rows):
            revised = revision.revise(matter, self._reviewer, number, email.rows)
            added.revised += revised.gained_text
            added.returned += revised.returned
        if self._has_format_1:
            matter.run("DELETE FROM marks WHERE email = ? AND detail = ?", [number, FROM_LOAD_FILE])
        is_another = copies.add(matter, number, copy)
        added.new += is_new
        added.duplicates += is_another and not is_new
        added.known += not is_another
        return number

    def _add_attachment_row(self, row: Arrival, family: int) -> None:
        matter = self._matter
        apart = self._has_format_1 and arrivals.from_format_1(matter, row)
        if apart and apart != family:
            retirement.join_family(matter, self._reviewer, apart, family, row.copy.id)
        copies.add(matter, family, row.copy)
        self._added.attachments += 1

    def _join_orphans(self) -> None:
        matter, added = self._matter, self._added
        self._last_before = matter.size()
        for orphan in split_families.with_parents(matter):
            cautions = [orphan.caution]
            if orphan.is_sure:
                cautions = split_families.join(matter, self._reviewer, orphan)
                if orphan.number > self._last_at_start:
                    added.new -= 1
                    added.attachments += 1
            for parent, caution in product(orphan.parents, cautions):
                self._caution(parent, caution)

    def _mind_archives(self, number: int, file: str, is_unlisted: bool) -> None:
        """The record of a damaged archive holds all of it, with the emails that could be read."""
        before, self._latest = self._latest, (number, file, is_unlisted)
        for (record, archive, stands_in), (_, other, _) in permutations([before, self._latest]):
            if stands_in and archive and f"{other}/".startswith(f"{archive}/"):
                self._caution(record, WHOLE_ARCHIVE)

    def _caution(self, number: int, caution: str) -> bool:
        """Tells whether it is new."""
        matter = self._matter
        sql = "SELECT 1 FROM marks WHERE email = ? AND kind = 'caution' AND detail = ?"
        if matter.value(sql, [number, caution]):
            return False
        # A check made before this copy came did not cover what its row says.
        is_late = number <= self._last_before
        since = log.tick(matter, "new privilege mark", number) if is_late else 1
        matter.run("INSERT INTO marks VALUES (?, 'caution', ?, ?)", [number, caution, since])
        return True

    def _close(self, gap: str) -> None:
        """The records that stood for the missing mail go with the gap."""
        matter, action = self._matter, log.begin(self._matter, self._reviewer, "setup")
        matter.run("DELETE FROM unlisted WHERE path = ?", [gap])
        action.record(None, "gap repaired", gap, None)
        standing_in = f"unlisted AND {WITHIN.format('source')}"
        for number, copy, source in matter.run(
            f"SELECT email, number, source FROM copies WHERE {standing_in}", {"path": gap}
        ).fetchall():
            if file_of(source) != gap or samples.holds(matter, number):
                continue
            matter.run("DELETE FROM copies WHERE number = ?", [copy])
            if not matter.value("SELECT 1 FROM copies WHERE email = ?", [number]):
                retirement.retire(action, number, "replaced by the mail of its repaired source")

    def _source_of(self, place: str) -> str:
        return max(filter(place.startswith, self._names), key=len, default=self._names[0])

    def _note_sources(self, finished: bool) -> None:
        self._matter.run_many(
            "INSERT INTO sources VALUES (?1, ?2, ?3, NULL) "
            "ON CONFLICT DO UPDATE SET finished = ?2, not_mail = ?3, dismissed = NULL",
            [(name, finished, self._not_mail[name]) for name in self._names],
        )
