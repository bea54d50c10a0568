"""The child process that adds one spool to a matter, so that a parser's crash spares the server.

Its standard input is the spool, with a `Job` after the files. It prints one `Report` on each line.
"""

import _thread
import io
import json
import os
import signal
import sys
import threading
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import IO

from review.errors import StorageError
from review.intake import ingest
from review.privilege import screening
from review.reporting import intake_wording
from review.storage.matter import Matter, open_matter
from service import problems
from service.capacity import MATTER_OCR_PAGES, MATTER_OCR_SECONDS
from service.uploads import ocr
from sources.errors import InputError
from sources.options import ReadOptions
from sources.reader import read_large_upload, read_upload
from sources.tally import Tally

_REPORT_SECONDS = 0.5


@dataclass(frozen=True)
class Job:
    matter: str
    reviewer: str
    custodian: str
    large: bool
    files: list[tuple[str, int]]


@dataclass(frozen=True)
class Outcome:
    """What became of a file."""

    text: str
    whole: bool
    """All of it is now there to be read."""


@dataclass(frozen=True)
class Report:
    emails: int = 0
    bytes_read: int = 0
    outcomes: list[Outcome] = field(default_factory=list)
    """Those since the last report."""
    fault: str | None = None
    """Why the matter could not be written."""


class _Reader:
    def __init__(self, job: Job, spool: IO[bytes]) -> None:
        self._job, self._spool = job, spool
        self._done, self._tally = Report(), Tally()
        self._printing = threading.Lock()

    def run(self) -> None:
        threading.Thread(target=self._keep_reporting, daemon=True).start()
        try:
            with (
                open_matter(Path(self._job.matter)) as matter,
                ocr.for_upload(MATTER_OCR_PAGES, MATTER_OCR_SECONDS) as served,
            ):
                for name, size in self._job.files:
                    outcome = self._add(matter, name, size, served)
                    emails, done = self._tally.emails, self._done
                    self._done = Report(done.emails + emails, done.bytes_read + size)
                    self._tally = Tally()
                    self._report([outcome])
                screening.catch_up(matter)
        except InputError as error:
            self._report([], str(error))

    def _add(self, matter: Matter, name: str, size: int, served: ReadOptions) -> Outcome:
        job, tally = self._job, self._tally
        # Without the custodian, one person's `archive.pst` would pass for a repair of another's.
        source = f"{job.custodian}/{name}" if job.custodian else name
        options = replace(served, custodian=job.custodian or None, labels=True, originals=True)
        try:
            if job.large:
                emails = read_large_upload(source, self._spool, size, _path(), tally, options)
            else:
                emails = read_upload(source, self._spool.read(size), tally, options)
            added = ingest.add_emails(matter, job.reviewer, source, emails, tally)
        except StorageError:
            raise
        except InputError as error:
            return Outcome(f"{name} was refused. {error}", whole=False)
        line = f"{name}: {' '.join(intake_wording.addition(added))}"
        if tally.emails == tally.ok and not tally.not_mail:
            return Outcome(line, whole=True)
        counts = f"Partial: {tally.partial:,}. Unreadable: {tally.unreadable:,}."
        return Outcome(f"{line} {counts} Not mail: {tally.not_mail:,}.", whole=False)

    def _keep_reporting(self) -> None:
        try:
            while True:
                self._report([])
                time.sleep(_REPORT_SECONDS)
        except OSError:
            # The server is gone. Unwinding removes whatever a parser had unpacked.
            _thread.interrupt_main()

    def _report(self, outcomes: list[Outcome], fault: str | None = None) -> None:
        done, tally = self._done, self._tally
        emails, bytes_read = done.emails + tally.emails, done.bytes_read + tally.bytes_read
        line = json.dumps(asdict(Report(emails, bytes_read, outcomes, fault)))
        with self._printing, open(sys.stdout.fileno(), "w", closefd=False) as pipe:
            pipe.write(f"{line}\n")


def _path() -> Path | None:
    """Linux has a path even for a file with no name, which spares a PST's reader a copy of it."""
    path = Path(f"/proc/{os.getpid()}/fd/{sys.stdin.fileno()}")
    return path if path.is_file() else None


def _main(size: int) -> None:
    with io.BufferedRandom(io.FileIO(sys.stdin.fileno(), "r+", closefd=False)) as spool:
        spool.seek(size)
        job = Job(**json.load(spool))
        spool.truncate(size)
        spool.seek(0)
        _Reader(job, spool).run()


if __name__ == "__main__":
    os.umask(0o077)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        _main(int(sys.argv[1]))
    except (KeyboardInterrupt, BrokenPipeError):
        sys.exit(1)
    except Exception as error:
        sys.exit(f"mailsift: An upload failed with {problems.trace(error)}")
