"""Reads a matter's mail again in a process of its own, which outlasts the request that asked.

The passwords reach it through a pipe, and so are in no file, command line or log. How far it has
come is kept in the matter, so that any of the server's workers can say.
"""

import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

from review.errors import ConflictError
from review.intake import rereading
from review.intake.rereading import Reread
from review.storage.matter import Matter, open_matter
from service import problems
from sources.ocr import pool
from sources.options import ReadOptions

State = Literal["reading", "finished", "interrupted"]

_SETTING = "reading again"
_REPORT_SECONDS = 1
_SILENT_SECONDS = 60
"""A run that has not reported for this long is taken to have been killed."""


@dataclass
class Run:
    state: State = "reading"
    counts: Reread = field(default_factory=Reread)
    ocr_pages: int = 0
    at: float = 0
    """When this was last true, in Unix time."""


def latest(matter: Matter) -> Run | None:
    if not (saved := matter.setting(_SETTING)):
        return None
    run = Run(**saved | {"counts": Reread(**saved["counts"])})
    is_dead = run.state == "reading" and time.time() > run.at + _SILENT_SECONDS
    return replace(run, state="interrupted") if is_dead else run


def start(matter: Matter, reviewer: str, options: ReadOptions) -> None:
    with matter.writing():
        if (run := latest(matter)) and run.state == "reading":
            raise ConflictError("The mail is being read again already. Wait until that has ended.")
        _save(matter, Run())
    job = [reviewer, options.ocr, options.ocr_languages, options.passwords]
    threading.Thread(target=_supervise, args=(matter.path.resolve(), job), daemon=True).start()


def _save(matter: Matter, run: Run) -> None:
    matter.set(_SETTING, asdict(replace(run, at=time.time())))


def _supervise(path: Path, job: list[object]) -> None:
    """Run the child process, and record it as interrupted if it fails."""
    command = [sys.executable, "-P", "-m", __name__, str(path)]
    # A process group of its own spares it the Ctrl-C that is meant for the server.
    with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as child:
        assert child.stdin
        child.stdin.write(f"{json.dumps(job)}\n".encode())
        child.stdin.flush()
        job.clear()  # This thread need not hold the passwords while it waits.
        if child.wait():
            with open_matter(path) as matter, matter.writing():
                _save(matter, replace(latest(matter) or Run(), state="interrupted"))


def _report(path: Path, run: Run, ended: threading.Event) -> None:
    with open_matter(path) as matter:
        is_last = False
        while not is_last:
            is_last = ended.wait(_REPORT_SECONDS)
            with matter.writing(durable=False):
                _save(matter, replace(run, ocr_pages=pool.own().finished))


def _end_with_server() -> None:
    """Exit when the server's pipe closes, as it does even after a kill. No work is lost."""
    os.read(sys.stdin.fileno(), 1)
    pool.own().close()
    os._exit(1)


def _main(path: Path) -> None:
    reviewer, ocr, languages, passwords = json.loads(sys.stdin.buffer.readline())
    options = ReadOptions(ocr=ocr, ocr_languages=languages, passwords=tuple(passwords))
    run, ended = Run(), threading.Event()
    reporter = threading.Thread(target=_report, args=(path, run, ended), daemon=True)
    reporter.start()
    threading.Thread(target=_end_with_server, daemon=True).start()
    with open_matter(path) as matter:
        rereading.reread(matter, reviewer, options, run.counts)
    run.state = "finished"
    ended.set()
    reporter.join()


if __name__ == "__main__":
    os.umask(0o077)
    if hasattr(os, "nice"):
        os.nice(5)
    try:
        _main(Path(sys.argv[1]))
    except Exception as error:
        sys.exit(f"mailsift: Reading the mail again failed with {problems.trace(error)}")
