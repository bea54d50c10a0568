"""Apple Mail keeps message 41 in Messages/41.emlx, and its files in Attachments/41."""

import binascii
import re
from base64 import encodebytes
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from sources import limits
from sources.errors import UnreadableError
from sources.files.streams import too_large
from sources.messages.parts import Part
from sources.messages.stubs import is_detached

PARTIAL = ".partial.emlx"
_MARK = re.compile(rb"(?im)^X-Apple-Content-Length:.*\n((?:[^\r\n].*\n)*+)\r?\n?")
_ENCODED = "emlxpart"


def message_of(data: bytes, neighbour: Callable[[str], bytes] | None) -> tuple[bytes, bool]:
    """The message in an .emlx file with its parts put back, and whether the file is whole."""
    # Apple Mail puts the message's length before it, and its own notes after.
    if not (length := re.match(rb"(\d{1,10}) *\r?\n", data)):
        return data, True
    message = data[length.end() : length.end() + int(length[1])]
    is_whole = len(message) == int(length[1])
    if neighbour and _MARK.search(message):
        parts = list(_marked(Part(memoryview(message)), "", 0))
        if len(parts) == len(_MARK.findall(message)):
            waiting = iter(parts)
            sizes: list[int] = []

            def put_back(mark: re.Match[bytes]) -> bytes:
                section, part = next(waiting)
                with suppress(OSError, UnreadableError):
                    if is_detached(part) and sum(sizes) < limits.MESSAGE_BYTES:
                        sizes.append(len(body := _body(neighbour, section, part.encoding)))
                        return mark[1] + b"\n" + body
                return mark[0]

            message = _MARK.sub(put_back, message)
    return message, is_whole


def read_part(message_path: str, wanted: str) -> bytes:
    """The file for a part such as 2.1. No text of the message is ever used in the path."""
    message = Path(message_path)
    number = message.name.split(".")[0]
    if wanted.endswith(_ENCODED):
        files = [message.with_name(f"{number}.{wanted}")]
    else:
        folder = message.parent.parent / "Attachments" / number / wanted
        files = [file for file in folder.iterdir() if file.name != ".DS_Store"]
    if len(files) != 1 or files[0].resolve() != files[0] or not files[0].is_file():
        raise UnreadableError("no such file")
    if files[0].stat().st_size > limits.MESSAGE_BYTES:
        raise too_large()
    return files[0].read_bytes()


def is_read_with_message(path: str) -> bool:
    """Whether this is a folder or a file that holds only parts of a message beside it."""
    found = Path(path)
    if found.suffix == f".{_ENCODED}":
        return found.with_name(found.name.split(".")[0] + PARTIAL).is_file()
    with suppress(OSError):
        message = found.parent.parent / "Messages" / (found.name + PARTIAL)
        if found.parent.name == "Attachments" and message.stat().st_size < limits.MESSAGE_BYTES:
            return len(_MARK.findall(message.read_bytes())) >= len(list(found.glob("[!.]*")))
    return False


def _marked(part: Part, section: str, depth: int) -> Iterator[tuple[str, Part]]:
    """The parts that Apple Mail marked, with their numbers as IMAP counts them."""
    if "x-apple-content-length" in part.headers:
        yield section or "1", part
    elif depth > limits.NESTING:
        return
    elif part.media_type.startswith("multipart/"):
        inner = (data for kind, data in part.sections() if kind == "part")
        for number, data in enumerate(inner, 1):
            yield from _marked(Part(data), f"{section}.{number}".lstrip("."), depth + 1)
    elif part.media_type == "message/rfc822":
        yield from _marked(Part(part.body), section, depth + 1)


def _body(neighbour: Callable[[str], bytes], section: str, encoding: str) -> bytes:
    with suppress(UnreadableError):
        return neighbour(f"{section}.{_ENCODED}")
    data = neighbour(section)
    if encoding == "quoted-printable":
        return binascii.b2a_qp(data, istext=False)
    return encodebytes(data) if encoding == "base64" else data
