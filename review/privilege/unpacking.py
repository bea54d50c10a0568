"""Everything inside an email's bytes, found without the readers whose faults it guards against."""

import binascii
import bz2
import html
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from email import message_from_bytes
from email.header import decode_header
from email.message import Message
from urllib.parse import unquote

from sources.text.charsets import decode

MOST_BYTES = 500 << 20
MOST_PARTS = 20_000
DEEPEST = 20

_OLE = b"\xd0\xcf\x11\xe0"
_HEADERS = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:From .*\n)?(?:[!-9;-~]{1,80}:.*\n(?:[ \t].*\n)*){2}"
)
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a")
_PDF_STREAM = re.compile(rb"stream\r?\n(?=[\x08\x18\x28\x38\x48\x58\x68\x78])")
_PDF_KERNING = re.compile(r"\)\s*-?\d{0,2}(\.\d+)?\s*\(")
_PDF_UNICODE = re.compile(r"<(?i:feff)((?:[0-9A-Fa-f]{4}){3,500})>")
_ENCODED_LINES = re.compile(rb"(?:^[> ]*[A-Za-z0-9+/]{60,100}\r?\n){2,}+[> ]*[A-Za-z0-9+/]*", re.M)
_TAG = re.compile(r"<[^<>]{0,2000}>")
_RTF_BYTE = re.compile(r"\\'([0-9a-f]{2})|\\u(\d{1,5}) ?(?:\\'..|\?)?")
_RTF_WORD = re.compile(r"\\[a-z]+-?\d* ?|[{}]")
_NARROW = re.compile(rb"(?:[ -~\t]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}){8,}")
_WIDE = re.compile(rb"(?:[ -~\xa0-\xff]\0|[\0-\xff][\x01-\x06]){4,}")
_DECOMPRESSORS: dict[bytes, Callable[[], object]] = {
    b"\x1f\x8b\x08": lambda: zlib.decompressobj(31),
    b"BZh": bz2.BZ2Decompressor,
    b"\xfd7zXZ\0": lambda: lzma.LZMADecompressor(memlimit=MOST_BYTES),
}


class TooLargeError(Exception):
    """It unpacks past a limit, so some of it was not seen."""


@dataclass(frozen=True, slots=True)
class Part:
    name: str
    """Its own name, or else that of the nearest file around it."""
    data: bytes
    is_file: bool
    """Someone attached or zipped it. A stream, a body or a piece of a document is not a file."""
    charset: str | None = None


def parts(name: str, data: bytes, skip: Callable[[bytes], bool] | None = None) -> Iterator[Part]:
    """The file, and all inside it at any depth. A MIME message gives its decoded pieces instead.

    What `skip` accepts is neither given nor opened.
    """
    pending, room = [(Part(name, data, True), 0)], MOST_BYTES
    for _ in range(MOST_PARTS):
        if not pending:
            return
        part, depth = pending.pop()
        if skip and depth and part.is_file and skip(part.data):
            continue
        is_mime = part.charset is None and bool(_HEADERS.match(part.data, 0, 20_000))
        if not is_mime:
            yield part
        try:
            for inner in _message(part) if is_mime else _inside(part, room):
                room -= len(inner.data)
                if room < 0 or depth >= DEEPEST or len(pending) > MOST_PARTS:
                    raise TooLargeError
                pending.append((inner, depth + 1))
        except (TooLargeError, RecursionError, MemoryError):
            raise TooLargeError from None
        except Exception:
            # It is damaged. What came out is kept, and its own bytes are searched as they are.
            if is_mime:
                yield part
    raise TooLargeError


def texts(part: Part) -> Iterator[str]:
    """What a person or a program could read in it, in each way that it may be spelled."""
    data = part.data
    if data.startswith((b"PK\x03\x04", *_DECOMPRESSORS)) and len(data) > 1 << 16:
        data = data[: 1 << 12] + data[-(1 << 15) :]
    elif _PICTURE.match(data):
        # Captions and authors stand before or after the pixels.
        data = data[: 1 << 16] + data[1 << 16 :][-(1 << 12) :]
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff")) or "16" in (part.charset or "")
    if is_wide or not (b"\0" in data or data.startswith(b"%PDF")):
        text = decode(data, part.charset)
    else:
        wide = (each.decode("utf-16-le", "replace") for each in _WIDE.findall(data))
        text = "\n".join([b"\n".join(_NARROW.findall(data)).decode(errors="replace"), *wide])
    yield text
    if "%" in text and (plain := unquote(text)) != text:
        yield plain
    if "</" in text or "&#" in text:
        yield html.unescape(text)
        yield html.unescape(_TAG.sub("", text))
    if text.startswith("{\\rtf"):
        letters = _RTF_BYTE.sub(lambda m: chr(int(m[1], 16) if m[1] else int(m[2]) % 0xD800), text)
        yield _RTF_WORD.sub("", letters.replace("\\par", " "))
    if "]TJ" in text or "] TJ" in text:
        yield _PDF_KERNING.sub("", text)
    if "<FEFF" in text or "<feff" in text:
        found = _PDF_UNICODE.findall(text)
        yield "\n".join(bytes.fromhex(each).decode("utf-16-be", "replace") for each in found)


def _message(part: Part) -> Iterator[Part]:
    for piece in message_from_bytes(part.data).walk():
        name = str(piece.get_filename() or "")
        yield Part(part.name, _headers(piece).encode(errors="replace"), False, "utf-8")
        for outside in filter(None, (piece.preamble, piece.epilogue)):
            yield Part(part.name, outside.encode(errors="surrogateescape"), False, "ascii")
        content = piece.get_payload(decode=True)
        if isinstance(content, bytes):
            is_body = not name and piece.get_content_maintype() in ("text", "multipart")
            charset = piece.get_content_charset("ascii" if is_body else None)
            yield Part(name or part.name, content, not is_body, charset)


def _headers(piece: Message) -> str:
    lines = [str(piece.get_filename() or ""), piece.get_unixfrom() or ""]
    for name, value in piece.raw_items():
        text = value if value.isascii() else decode(value.encode("ascii", "surrogateescape"))
        if "=?" in text:
            with suppress(Exception):
                text += " " + "".join(
                    each if isinstance(each, str) else decode(each, charset)
                    for each, charset in decode_header(text)
                )
        lines.append(f"{name}: {text}")
    return "\n".join(lines)


def _inside(part: Part, room: int) -> Iterator[Part]:
    data = part.data
    if data.startswith(b"PK\x03\x04"):
        yield from _zipped(part, room)
    elif data.startswith(_OLE):
        yield from _streams(part)
    elif b"%PDF-" in data[:1024]:
        for found in _PDF_STREAM.finditer(data):
            with suppress(zlib.error):
                stream = _inflated(memoryview(data)[found.end() :], room)
                yield Part(part.name, stream, False)
    elif make := next((f for magic, f in _DECOMPRESSORS.items() if data.startswith(magic)), None):
        yield Part(part.name, make().decompress(data, room + 1), True)  # type: ignore[attr-defined]
    elif data[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            for member in archive:
                if member.isfile() and (content := archive.extractfile(member)):
                    yield Part(member.name, content.read(room + 1), True)
    elif b"\0" not in data:
        for block in _ENCODED_LINES.findall(data):
            yield Part(part.name, binascii.a2b_base64(block + b"=="), True)


def _inflated(data: memoryview, room: int) -> bytes:
    """A little at a time, since the library would copy all that follows the stream."""
    inflater, whole = zlib.decompressobj(), bytearray()
    for start in range(0, len(data), 1 << 14):
        whole += inflater.decompress(data[start : start + (1 << 14)])
        if inflater.eof or len(whole) > room:
            break
    return bytes(whole)


def _zipped(part: Part, room: int) -> Iterator[Part]:
    with zipfile.ZipFile(io.BytesIO(part.data)) as archive:
        names = archive.namelist()
        is_document = "[Content_Types].xml" in names or "mimetype" in names
        yield Part(part.name, "\n".join(names).encode(errors="replace"), False, "utf-8")
        for member in archive.infolist():
            # The library unpacks the other methods with no bound on memory.
            if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                with suppress(RuntimeError, zipfile.BadZipFile, zlib.error, EOFError):
                    with archive.open(member) as stream:
                        content = stream.read(room + 1)
                    yield Part(
                        part.name if is_document else member.filename, content, not is_document
                    )


def _streams(part: Part) -> Iterator[Part]:
    from olefile import OleFileIO

    with OleFileIO(io.BytesIO(part.data)) as file:
        for path in file.listdir():
            content = file.openstream(path).read()
            is_attachment = path[-1].endswith("37010102")
            if is_attachment or content.startswith((b"PK\x03\x04", b"%PDF")):
                yield Part(part.name, content, is_attachment)
            elif content[8:12] == b"LZFu":
                from compressed_rtf import decompress

                yield Part(part.name, decompress(content), False)
