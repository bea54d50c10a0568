"""Previews and writes volumes in the background, since a large one takes longer than any request.

A job's state is kept in the matter, where each of the server's workers can see it.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import Timeout
from pydantic import TypeAdapter

from review.production.volumes import producing
from review.production.volumes.preview import Preview
from review.storage.matter import Matter, open_matter
from service import problems
from sources.errors import InputError

_SETTING = "volume_job"
_WAIT_SECONDS = 3
"""A request waits this long, so that a small job needs no page of progress."""

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Job:
    doing: str = ""
    """What the page says while the job runs. It is empty once the job has ended."""
    share: float = 0.0
    said: str = ""
    failure: str = ""
    preview: Preview | None = None
    is_written: bool = False
    waive: bool = False


_JOB = TypeAdapter(Job)


def folder_of(matter: Matter) -> Path:
    path = matter.path.resolve()
    return path.with_name(f"{path.stem}-volumes")


def latest(matter: Matter) -> Job:
    """The job that is running or ran last. One that has lost its lock was killed."""
    if not (job := _saved(matter)).doing:
        return job
    try:
        with producing.lock_of(matter).acquire(timeout=0):
            job = _saved(matter)  # It may have ended just now.
    except Timeout:
        return job
    if job.doing:
        return Job(
            failure="The last run stopped before its end. Preview again to see what is left."
        )
    return job


def forget(matter: Matter) -> None:
    if not latest(matter).doing:
        _save(matter, Job())


def start(path: Path, doing: str, work: Callable[[Matter, Progress], Job]) -> None:
    """Start the job, or raise whatever prevents that, such as another job that is running."""
    started = Future[None]()
    thread = threading.Thread(target=_run, args=(path, Job(doing), work, started), daemon=True)
    thread.start()
    started.result()
    thread.join(_WAIT_SECONDS)


def _run(
    path: Path, job: Job, work: Callable[[Matter, Progress], Job], started: Future[None]
) -> None:
    try:
        with open_matter(path) as matter, producing.alone(matter):
            _save(matter, job)
            started.set_result(None)
            try:
                ended = work(matter, _reporter(matter, job))
            except InputError as error:
                ended = Job(failure=str(error))
            _save(matter, ended)
    except Exception as error:
        if started.done():
            # The error's message may quote mail, so only its type is logged.
            problems.log.error("Making a volume failed with %s.", type(error).__name__)
        else:
            started.set_exception(error)


def _reporter(matter: Matter, job: Job) -> Progress:
    last = time.monotonic()

    def report(share: float) -> None:
        nonlocal last
        if time.monotonic() - last > 1:
            last = time.monotonic()
            _save(matter, replace(job, share=share))

    return report


def _saved(matter: Matter) -> Job:
    return _JOB.validate_python(matter.setting(_SETTING, {}))


def _save(matter: Matter, job: Job) -> None:
    with matter.writing(durable=False):
        matter.set(_SETTING, _JOB.dump_python(job, mode="json"))
