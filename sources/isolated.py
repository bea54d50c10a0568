"""Runs the PDF, RTF, HTML and spreadsheet libraries in a child process with capped time and memory.

They work on hostile files. A crash, a hang or a huge allocation then costs one attachment and not
the run.
"""

import atexit
import json
import os
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from sources import limits
from sources.errors import UnreadableError, reason_for

_lock = threading.Lock()
# By process id, so that a forked worker never talks to its parent's child.
_children: dict[int, subprocess.Popen[bytes]] = {}


def isolated(job: str, data: bytes) -> Any:
    """The result of that function of `sources.documents.extractors`."""
    with _lock:
        child = _children.get(os.getpid()) or _start()
        assert child.stdin and child.stdout
        timer = threading.Timer(limits.DOCUMENT_SECONDS, child.kill)
        timer.start()
        try:
            _send(child.stdin, job.encode())
            _send(child.stdin, data)
            reason, result = json.loads(_receive(child.stdout))
        except (EOFError, OSError):
            _stop()
            raise UnreadableError(
                f"damaged, or past the limits of {limits.DOCUMENT_SECONDS} seconds and "
                f"{limits.DOCUMENT_MEMORY // limits.MB:,} MB of memory"
            ) from None
        except BaseException:
            _stop()
            raise
        finally:
            timer.cancel()
    if reason:
        raise UnreadableError(reason)
    return result


def serve() -> None:
    from sources.documents import extractors

    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (limits.DOCUMENT_MEMORY, limits.DOCUMENT_MEMORY))
    # It ends on EOFError, when its parent does.
    while True:
        job, data = _receive(sys.stdin.buffer).decode(), _receive(sys.stdin.buffer)
        try:
            reply = json.dumps([None, getattr(extractors, job)(data)])
        except Exception as error:
            reply = json.dumps([reason_for(error), None])
        _send(sys.stdout.buffer, reply.encode())


def _start() -> subprocess.Popen[bytes]:
    # -P keeps the working folder, which may be full of mail, off the import path.
    code = "import sys; sys.path.append(sys.argv[1]); from sources.isolated import serve; serve()"
    child = _children[os.getpid()] = subprocess.Popen(
        [sys.executable, "-P", "-c", code, str(Path(__file__).parents[1])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    return child


@atexit.register
def _stop() -> None:
    if child := _children.pop(os.getpid(), None):
        with suppress(OSError), child:
            child.kill()


def _send(stream: IO[bytes], data: bytes) -> None:
    stream.write(struct.pack("<Q", len(data)))
    stream.write(data)
    stream.flush()


def _receive(stream: IO[bytes]) -> bytes:
    size = stream.read(8)
    data = stream.read(int.from_bytes(size, "little"))
    if len(size) < 8 or len(data) < int.from_bytes(size, "little"):
        raise EOFError
    return data
