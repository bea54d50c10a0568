"""Takes an upload from its first byte to its last email."""

import asyncio
import json
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

from review.errors import StorageError
from service import problems
from service.capacity import GIB, MAX_MAILBOXES, MAX_UPLOADS, MIB, STALL_SECONDS
from service.matter.uploading import reader, record
from service.matter.uploading.reader import Job, Outcome, Report
from service.matter.uploading.receiving import Receiver, Spool
from service.matter.uploading.record import Upload
from sources.writing.temporary import temporary_folder

_REPORT = TypeAdapter(Report)
_SAVE_SECONDS = 0.4


class Uploads:
    """The uploads of one server process, of which only a few may run at once."""

    def __init__(self, path: Path) -> None:
        self._path = path.resolve()
        self._running = 0

    async def add(self, request: Request, reviewer: str) -> Upload:
        """Once the files are in, the adding goes on even if the sender hangs up."""
        # The system's temporary folder may be small or unencrypted.
        folder = self._path.parent
        _check_size(int(request.headers.get("content-length", 0)), folder)
        try:
            with self._slot(), ExitStack() as open_files:
                receiver = Receiver(request.headers.get("content-type", ""), folder, open_files)
                await _receive(request, receiver)
                return await self._read_all(receiver, reviewer)
        except OSError as error:
            raise StorageError(f"The upload cannot be stored: {error.strerror}.") from error

    async def _read_all(self, receiver: Receiver, reviewer: str) -> Upload:
        upload = Upload(size=sum(size for each in receiver.spools for _, size in each.files))
        await run_in_threadpool(record.save, self._path, reviewer, upload)
        for spool in receiver.spools:
            job = Job(str(self._path), reviewer, receiver.custodian, spool.large, spool.files)
            with spool.stream, temporary_folder(self._path.parent, "upload") as unpacked:
                await self._read(spool, job, upload, unpacked)
        upload.state = "finished"
        await run_in_threadpool(record.save, self._path, reviewer, upload)
        return upload

    async def _read(self, spool: Spool, job: Job, upload: Upload, unpacked: Path) -> None:
        size, reported = spool.stream.tell(), len(upload.outcomes)
        spool.stream.write(json.dumps(asdict(job)).encode())
        spool.stream.flush()
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", reader.__name__, str(size)),
            stdin=spool.stream,
            stdout=asyncio.subprocess.PIPE,
            env={**os.environ, "TMPDIR": str(unpacked)},
            # In a session of its own, it is spared the Ctrl-C that is meant for the server.
            start_new_session=True,
            limit=MIB,
        )
        cause = "its reader crashed or ran out of memory"
        try:
            await self._follow(child, job.reviewer, upload)
        except TimeoutError:
            cause = f"its reader found nothing more for {STALL_SECONDS // 60} minutes"
        finally:
            with suppress(ProcessLookupError):
                child.kill()
            await child.wait()
        unfinished = job.files[len(upload.outcomes) - reported :]
        for at, (name, _) in enumerate(unfinished):
            text = f"{name} was not reached. Add it again." if at else f"{name} stopped: {cause}."
            upload.outcomes.append(Outcome(text, whole=False))

    async def _follow(
        self, child: asyncio.subprocess.Process, reviewer: str, upload: Upload
    ) -> None:
        emails, bytes_read = upload.emails, upload.bytes_read
        async with asyncio.timeout(STALL_SECONDS) as deadline:
            while child.stdout and (line := await child.stdout.readline()):
                report = _REPORT.validate_python(json.loads(line))
                if report.fault:
                    raise StorageError(report.fault)
                if emails + report.emails != upload.emails:
                    deadline.reschedule(asyncio.get_running_loop().time() + STALL_SECONDS)
                upload.emails = emails + report.emails
                upload.bytes_read = bytes_read + report.bytes_read
                upload.outcomes += report.outcomes
                if time.time() > upload.at + _SAVE_SECONDS:
                    await run_in_threadpool(record.save, self._path, reviewer, upload)
            await child.wait()

    @contextmanager
    def _slot(self) -> Iterator[None]:
        if self._running >= MAX_UPLOADS:
            raise problems.busy()
        self._running += 1
        try:
            yield
        finally:
            self._running -= 1


def _check_size(size: int, folder: Path) -> None:
    if size > MAX_MAILBOXES:
        raise _too_large()
    if size * 2 > shutil.disk_usage(folder).free:
        raise StorageError("The server's disk has no room for this upload and the mail in it.")


async def _receive(request: Request, receiver: Receiver) -> None:
    held, size = bytearray(), 0
    async for chunk in request.stream():
        held += chunk
        size += len(chunk)
        if size > MAX_MAILBOXES:
            raise _too_large()
        if len(held) >= MIB:
            await run_in_threadpool(receiver.write, bytes(held))
            held.clear()
    await run_in_threadpool(receiver.write, bytes(held))
    receiver.finish()


def _too_large() -> HTTPException:
    return HTTPException(413, f"An upload may hold {MAX_MAILBOXES // GIB} GiB. Split it.")
