"""The one reader: paths in, a record for every email out, in one process or divided among many."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from sources import limits
from sources.collection.folders import FoundFile, walk
from sources.collection.splitting import split
from sources.errors import InputError, reason_for
from sources.files.origin import Origin, clean_name
from sources.files.streams import File, UnpackLimit, file_from_stream, read_blocks
from sources.files.tasks import Task, finished_task
from sources.ocr import tesseract
from sources.ocr.ahead import read_ahead
from sources.options import DEFAULTS, ReadOptions
from sources.record import Email, NotMail
from sources.tally import Tally
from sources.text.headers import looks_like_mime

__all__ = [
    "Chunk",
    "find_not_mail",
    "looks_like_mime",
    "plan",
    "read_chunk",
    "read_emails",
    "read_large_upload",
    "read_upload",
]

_MOST_JOINED_BYTES = 64 * limits.MB
_MAY_UNPACK = (".gz", ".tgz", ".bz2", ".xz", ".zip", ".xlsx", ".parquet")


class _Step(NamedTuple):
    task: Task
    on_disk: int
    """How many bytes of the sources it accounts for, to show progress."""


@dataclass(frozen=True, slots=True)
class Chunk:
    """A few megabytes of mail that any process which sees the same files can read by itself."""

    tasks: tuple[Task, ...]
    size: int
    """The bytes on disk that it accounts for, to show progress."""


def read_emails(
    paths: Iterable[Path], options: ReadOptions = DEFAULTS, tally: Tally | None = None
) -> Iterator[Email]:
    return _emails(_with_progress(_steps(paths, options), tally), tally)


def plan(paths: Iterable[Path], options: ReadOptions = DEFAULTS) -> Iterator[Chunk]:
    """The mail in these paths as chunks, in order, for `read_chunk` to read in any process."""
    chunks = _chunks(paths, options)
    return _joined_if_few(chunks) if options.ocr and tesseract.program() else chunks


def _joined_if_few(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Join a few chunks into one, so that their scans are read on every core.

    So few are not given to workers, and OCR looks ahead only within a chunk.
    """
    first: list[Chunk] = []
    try:
        first.extend(islice(chunks, limits.FEW_CHUNKS))
    except InputError:
        yield from first
        raise
    size = sum(chunk.size for chunk in first)
    if 1 < len(first) < limits.FEW_CHUNKS and size < _MOST_JOINED_BYTES:
        first = [Chunk(tuple(task for chunk in first for task in chunk.tasks), size)]
    while first:
        yield first.pop(0)
    yield from chunks


def _chunks(paths: Iterable[Path], options: ReadOptions) -> Iterator[Chunk]:
    tasks: list[Task] = []
    work = size = 0
    try:
        for task, on_disk in _steps(paths, options):
            tasks.append(task)
            work, size = work + task.size, size + on_disk
            if work * 2 >= limits.CHUNK_BYTES or len(tasks) >= limits.CHUNK_ITEMS:
                yield Chunk(tuple(tasks), size)
                tasks, work, size = [], 0, 0
    except InputError:
        # The tasks before the fault are read first, since they may hold an earlier one.
        yield Chunk(tuple(tasks), size)
        raise
    if tasks:
        yield Chunk(tuple(tasks), size)


def read_chunk(chunk: Chunk, tally: Tally | None = None) -> Iterator[Email]:
    yield from _emails(chunk.tasks, tally)
    if tally:
        tally.bytes_read += chunk.size


def read_upload(
    name: str, content: bytes, tally: Tally | None = None, options: ReadOptions = DEFAULTS
) -> Iterator[Email]:
    """The emails in an uploaded file. A load file among them cannot have anything else opened."""
    file = File(_uploaded(name, options), [content])
    return _emails(split(file, options), tally)


def read_large_upload(
    name: str, stream: IO[bytes], size: int, path: Path | None, tally: Tally, options: ReadOptions
) -> Iterator[Email]:
    """`read_upload` for a file too large for memory. `path`, if any, gives the same bytes."""
    file = File(_uploaded(name, options), read_blocks(stream), path, UnpackLimit(size))

    def tasks() -> Iterator[Task]:
        for task in split(file, options):
            yield task
            tally.bytes_read = min(size, max(stream.tell(), tally.bytes_read + task.size))

    return _emails(tasks(), tally)


def find_not_mail(paths: Iterable[Path], options: ReadOptions = DEFAULTS) -> Iterator[str]:
    """Every file that the reader leaves out."""
    for task, _ in _steps(paths, replace(options, ocr=False)):
        yield from (item.source for item in task.read() if isinstance(item, NotMail))


def _uploaded(name: str, options: ReadOptions) -> Origin:
    name, custodian = clean_name(name), options.custodian or ""
    return Origin(name, name, name, custodian, named=True, custodian_given=bool(custodian))


def _emails(tasks: Iterable[Task], tally: Tally | None) -> Iterator[Email]:
    for item in read_ahead(tasks):
        if tally:
            tally.count(item)
        if isinstance(item, Email):
            yield item


def _with_progress(steps: Iterable[_Step], tally: Tally | None) -> Iterator[Task]:
    for task, on_disk in steps:
        yield task
        if tally:
            tally.bytes_read += on_disk


def _steps(paths: Iterable[Path], options: ReadOptions) -> Iterator[_Step]:
    for found in walk(paths, options):
        if not isinstance(found, FoundFile):
            yield _Step(finished_task(found), 0)
        elif found.size is not None and _is_for_one_worker(found.origin.name, found.size):
            yield _Step(Task(found.size, partial(_read_small, found, options)), found.size)
        else:
            yield from _split_large(found, options)


def _is_for_one_worker(name: str, size: int) -> bool:
    """A small file is left for a worker to open, unless it may unpack to far more than a chunk."""
    return size <= limits.CHUNK_BYTES // 2 and not name.lower().endswith(_MAY_UNPACK)


def _read_small(found: FoundFile, options: ReadOptions) -> Iterator[Email | NotMail]:
    path = Path(found.path)
    try:
        with path.open("rb", buffering=0) as stream:
            file = File(found.origin, [stream.read()], path)
    except OSError as error:
        yield _unopened(found, error)
        return
    for task in split(file, options):
        yield from task.read()


def _split_large(found: FoundFile, options: ReadOptions) -> Iterator[_Step]:
    path = Path(found.path)
    try:
        stream = path.open("rb")
    except OSError as error:
        yield _Step(finished_task(_unopened(found, error)), found.size or 0)
        return
    left = found.size or 0
    with stream:
        file = file_from_stream(found.origin, stream, path)
        for task in split(file, options):
            # A stream shows how far it has come. For the rest, the work is the best guess.
            step = min(left, task.size)
            if left and file.is_streamed:
                step = max(0, min(left, left - (found.size or 0) + stream.tell()))
            left -= step
            yield _Step(task, step)
    yield _Step(Task(0, tuple), left)


def _unopened(found: FoundFile, error: OSError) -> Email:
    if found.origin.named:
        raise InputError(f"Cannot read {found.origin.source}: {reason_for(error)}.") from error
    return found.origin.unreadable(reason_for(error), unlisted=True)
