"""One run of adding mail. Whatever stops it, each batch is saved whole or not at all."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from review.coding import labels
from review.coding.labels import Outcome
from review.intake import joining, retirement, revision, split_families
from review.intake.arrivals import Arrival, from_format_1, recognise
from review.privilege.relatives import caution_about
from review.search import scope
from review.storage import copies, fulltext, log, samples, store
from review.storage.control_numbers import current_number
from review.storage.matter import Matter
from review.storage.migration import FROM_LOAD_FILE
from review.storage.source_paths import file_of, within
from review.validation import elusion
from sources.tables.families.gaps import ORPHAN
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
    """Emails of the matter that gained text, or turned out not to have been read whole."""
    returned: int = 0
    """Those of them that were not responsive, and are undecided again."""
    cautions: int = 0
    labels: Counter[Outcome] = field(default_factory=Counter)
    made_stale: bool = False
    """A validation stood before, and no longer does."""


class _Saved(NamedTuple):
    number: int
    file: str
    is_unlisted: bool


class Addition:
    def __init__(self, matter: Matter, reviewer: str, names: list[str]) -> None:
        self._matter = matter
        self._reviewer = reviewer
        self._names = list(dict.fromkeys(map(valid, names)))
        self._added = Added()
        self._earlier_gaps: list[str] = matter.column("SELECT path FROM unlisted")
        self._earlier_sources = set(matter.column("SELECT path FROM sources"))
        self._was_validated = elusion.standing(matter)
        self._has_format_1 = bool(matter.value("SELECT 1 FROM emails WHERE revision = 0"))
        self._last_at_start = matter.size()
        self._last_visible = 0
        """The last email that anyone can have seen before the batch being saved."""
        self._files: set[str] = set()
        self._unlisted_files: set[str] = set()
        self._not_mail: Counter[str] = Counter()
        self._may_have_ties = False
        self._family: tuple[str, int] | None = None
        """The id and number of the latest email, whose attachments' rows follow it."""
        self._previous = _Saved(0, "", is_unlisted=False)
        self._unindexed: dict[int, fulltext.Entry] = {}

    def save(self, arrivals: Iterable[Arrival], tally: Tally) -> None:
        matter, added, remaining = self._matter, self._added, iter(arrivals)
        while batch := list(islice(remaining, _BATCH)):
            with matter.writing_slice():
                new, duplicates = added.new, added.duplicates
                self._last_visible = matter.size()
                for arrival in batch:
                    self._add(arrival)
                self._index()
                if added.new > new:
                    matter.set("mail_added", log.last(matter))
                if not new + duplicates and added.new + added.duplicates:
                    self._note_sources(finished=False)
        if tally.not_mail:
            self._not_mail[self._source_of(tally.not_mail_names[0])] += tally.not_mail

    def finish(self) -> Added:
        matter, added = self._matter, self._added
        with matter.writing():
            self._settle(split_families.by_parent_id(matter))
        # This goes over all the ids of the matter, so it is done without the write lock.
        tied = split_families.by_ties(matter) if self._may_have_ties else []
        with matter.writing():
            self._settle(tied)
            self._note_sources(finished=True)
            # Only a repaired archive closes a gap. One that was merely taken away does not.
            for gap in sorted(self._touched(self._earlier_gaps) - self._unlisted_files):
                self._close_gap(gap)
            if added.new or added.duplicates:
                action = log.begin(matter, self._reviewer, "setup")
                action.record(None, "emails", matter.count() - added.new, matter.count())
        scope.catch_up(matter)
        added.made_stale = self._was_validated and not elusion.standing(matter)
        return added

    def forget_untouched(self) -> None:
        """Forget the sources that were refused or never reached. The user was told of those."""
        untouched = set(self._names) - self._touched(self._names) - self._earlier_sources
        with self._matter.writing():
            self._matter.run_many("DELETE FROM sources WHERE path = ?", [[n] for n in untouched])

    def _touched(self, places: list[str]) -> set[str]:
        """The files and folders among these from which this run has read some mail."""
        nearest = {Path(file).parent for file in self._files}
        folders = {str(each) for folder in nearest for each in (folder, *folder.parents)}
        return {place for place in places if place in self._files or place in folders}

    def _add(self, arrival: Arrival) -> None:
        matter, added, copy = self._matter, self._added, arrival.copy
        joined = None
        if self._family and arrival.attached_to == self._family[0]:
            number = self._family[1]
            self._add_attachment_row(arrival, number)
        elif copy.id_given and (joined := split_families.joined_before(matter, arrival)):
            number, self._family = joined, (copy.id, joined)
            as_attachment = replace(arrival, copy=replace(copy, is_attachment=True))
            self._add_attachment_row(as_attachment, number)
        else:
            number = self._add_email(arrival)
            self._family = copy.id, number
        split_families.record_ties(matter, number, arrival)
        self._may_have_ties |= copy.id_given or bool(arrival.family_ids or arrival.absent_ids)
        self._files.add(file := file_of(copy.source))
        if copy.unlisted:
            self._unlisted_files.add(file)
            matter.run("INSERT OR IGNORE INTO unlisted VALUES (?, NULL)", [file])
        self._mark_whole_archive(_Saved(number, file, copy.unlisted))
        for caution in arrival.cautions:
            if not (joined and caution.startswith(ORPHAN)):
                added.cautions += self._caution(number, caution)
        # A family is responsive if any member is.
        is_head = not (copy.is_attachment or joined)
        if arrival.responsive or (arrival.responsive is not None and is_head):
            added.labels[labels.take(matter, self._reviewer, number, arrival.responsive)] += 1

    def _add_email(self, arrival: Arrival) -> int:
        matter, added, copy = self._matter, self._added, arrival.copy
        number = recognise(matter, arrival, self._has_format_1)
        is_new = number is None
        if number is None:
            number = store.insert(matter, arrival.rows)
            self._unindexed[number] = arrival.rows.index_entry
        elif revision.improves(matter, number, arrival.rows):
            self._index()
            revised = revision.revise(matter, self._reviewer, number, arrival.rows)
            added.revised += revised.gained_text
            added.returned += revised.returned
        if self._has_format_1:
            matter.run("DELETE FROM marks WHERE email = ? AND detail = ?", [number, FROM_LOAD_FILE])
        copy = replace(copy, is_attachment=False) if copy.is_attachment else copy
        is_another = copies.add(matter, number, copy)
        added.new += is_new
        added.duplicates += is_another and not is_new
        added.known += not is_another
        return number

    def _index(self) -> None:
        """Put the batch's new emails in the full-text index, all together.

        SQLite writes out the index's buffer before each statement that may need rolling back by
        itself. Between those statements, every email would become a segment to be merged later.
        """
        for number, entry in self._unindexed.items():
            fulltext.add(self._matter.run, number, entry)
        self._unindexed.clear()

    def _add_attachment_row(self, row: Arrival, family: int) -> None:
        matter = self._matter
        apart = self._has_format_1 and from_format_1(matter, row)
        if apart and apart != family:
            joining.hand_over(matter, self._reviewer, apart, family, row.copy.id)
        copies.add(matter, family, row.copy)
        self._added.attachments += 1

    def _settle(self, matches: Iterable[split_families.Match]) -> None:
        """Join the families that are certain, and mark the doubtful ones for a privilege check."""
        matter, added = self._matter, self._added
        self._last_visible = matter.size()
        for match in matches:
            number, other = (current_number(matter, n) for n in (match.number, match.other))
            if number is None or other is None or number == other:
                continue
            if not match.is_attachment or number != match.number:
                self._caution(other, caution_about(number))
            elif samples.holds(matter, number):
                self._caution(other, caution_about(number))
                self._caution(number, caution_about(other))
            else:
                for caution in joining.attach(matter, self._reviewer, number, other):
                    self._caution(other, caution)
                split_families.forget_doubts(matter, other)
                if number > self._last_at_start:
                    added.new -= 1
                    added.attachments += 1

    def _mark_whole_archive(self, saved: _Saved) -> None:
        """Mark the record of a damaged archive, if an email from inside it was saved next to it.

        That record's original is the whole archive, so producing it would produce those emails.
        """
        previous, self._previous = self._previous, saved
        for record, neighbour in ((previous, saved), (saved, previous)):
            is_archive = record.is_unlisted and record.file
            if is_archive and f"{neighbour.file}/".startswith(f"{record.file}/"):
                self._caution(record.number, WHOLE_ARCHIVE)

    def _caution(self, number: int, caution: str) -> bool:
        """Mark the email for a privilege check, and tell whether this mark is new."""
        matter = self._matter
        sql = "SELECT 1 FROM marks WHERE email = ? AND kind = 'caution' AND detail = ?"
        if matter.value(sql, [number, caution]):
            return False
        # A check made before this copy came did not cover what its row says.
        is_late = number <= self._last_visible
        since = log.tick(matter, "new privilege mark", number) if is_late else 1
        matter.run("INSERT INTO marks VALUES (?, 'caution', ?, ?)", [number, caution, since])
        return True

    def _close_gap(self, gap: str) -> None:
        """Forget the gap, and erase the records that stood for its missing mail."""
        matter, action = self._matter, log.begin(self._matter, self._reviewer, "setup")
        matter.run("DELETE FROM unlisted WHERE path = ?", [gap])
        action.record(None, "gap repaired", gap, None)
        standing_in = f"unlisted AND {within('source')}"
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
