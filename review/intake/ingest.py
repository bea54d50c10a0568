"""Adds mail to a matter: on every core, in input order, and with no effect when repeated."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from review.intake.addition import Added, Addition
from review.intake.arrivals import Arrival, prepare
from review.privilege import counsel as counsel_list
from review.privilege import entries, screening
from review.ranking import ranker, start
from review.search import vocabulary
from review.storage.matter import Matter, open_matter
from sources.errors import InputError
from sources.options import ReadOptions
from sources.parallel.workers import in_order
from sources.reader import Chunk, plan, read_chunk
from sources.record import Email
from sources.tally import Tally

_CACHE_KILOBYTES = 65_536
_PAGES_TO_A_CHECKPOINT = 16_000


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
    addition = Addition(matter, reviewer, [os.path.normpath(path.absolute()) for path in paths])
    # Each batch touches index pages all over the file. A larger cache and rarer checkpoints keep
    # them from being read back, and copied out of the write-ahead log, every time.
    matter.run(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
    matter.run(f"PRAGMA wal_autocheckpoint = {_PAGES_TO_A_CHECKPOINT}")
    chunks = plan(paths, replace(options, labels=True, originals=True))
    try:
        with closing(in_order(_prepare, chunks, workers)) as results:
            for emails, theirs in results:
                addition.save(emails, theirs)
                tally += theirs
    except InputError:
        addition.forget_untouched()
        raise
    added = addition.finish()
    # This reads the whole index, so after a small addition it waits until a search needs it.
    if added.new > matter.count() // 10:
        vocabulary.catch_up(matter)
    screening.catch_up(matter)
    return added


def add_emails(
    matter: Matter, reviewer: str, name: str, emails: Iterable[Email], tally: Tally
) -> Added:
    """Add mail from the source called `name`. Reading `emails` is what fills `tally`.

    Call `screening.catch_up` after the last source, since it goes over the whole matter.
    """
    addition = Addition(matter, reviewer, [name])
    addition.save(map(prepare, emails), tally)
    return addition.finish()


@contextmanager
def opened_or_made(path: Path) -> Iterator[Matter]:
    """Open or make a matter. A new one that fails before it has any mail leaves no file behind."""
    is_new = not path.exists()
    may_delete = is_new
    try:
        with open_matter(path, create=True) as matter:
            # Should the count below fail, the file may hold mail, and is kept.
            may_delete = False
            try:
                yield matter
            finally:
                may_delete = is_new and not matter.size()
    except (InputError, OSError):
        if may_delete and path.exists():
            path.unlink()
        raise


def create_matter(
    path: Path, emails: Iterable[Email], request: str = "", counsel: Sequence[str] = ()
) -> None:
    """Make a matter that is ready to serve. Labels on the emails become decisions."""
    with open_matter(path, create=True) as matter:
        add_emails(matter, "setup", path.stem, emails, Tally())
        screening.catch_up(matter)
        counsel_list.add(matter, "setup", entries.parse(counsel).terms)
        start.set_words(matter, "setup", request=request)
        ranker.rank_once(matter)


def _prepare(chunk: Chunk) -> tuple[list[Arrival], Tally]:
    tally = Tally()
    return [prepare(email) for email in read_chunk(chunk, tally)], tally
