"""Tells what a file is, by its content before its name, and cuts it into tasks."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from sources.collection import applemail
from sources.collection.archives import is_archive, split_archive
from sources.collection.mailboxes import mended, split_mbox
from sources.collection.originals import Original
from sources.collection.pst import split_pst
from sources.dispatch.emails import read_any_file, read_mail_file
from sources.errors import InputError, UnreadableError, reason_for
from sources.files.origin import Origin
from sources.files.packing import decompressed
from sources.files.signatures import OLE, TNEF, is_binary
from sources.files.streams import ByteRange, File, Gap, Item, Task, load, ready
from sources.messages.macintosh import APPLE_DOUBLE
from sources.messages.mbox import holds_messages
from sources.options import ReadOptions
from sources.record import Email, NotMail
from sources.tables.columns import NoTextColumnError, expected_names
from sources.tables.rows import split_table
from sources.tables.sheets import SUFFIXES, WORKBOOKS, matches, refusing
from sources.text.headers import looks_like_message

_MESSAGES = {".eml", ".msg", ".oft", ".tnef"}
_MAILBOXES = {".mbox", ".mbx", ".pst", ".ost", ".zip", ".tar", ".tgz"}
# Containers that may hold any amount of mail: to call them "not mail" would hide it.
_UNSUPPORTED = {".7z", ".rar", ".nsf", ".olm", ".dbx", ".edb", ".zst", ".ad1", ".e01", ".l01"}
_UNSUPPORTED |= {".zipx", ".z01", ".001", ".cab", ".iso", ".pgp", ".gpg", ".olk15message", ".tbb"}
_MMDF = b"\x01\x01\x01\x01\n"
_UNSUPPORTED |= {".olk14message", ".olk14msgsource", ".olk15msgsource", ".pmm", ".hxd", ".dxl"}
_UNSUPPORTED |= {".dmg", ".vhd", ".vhdx", ".vmdk", ".wim", ".bkf", ".arj", ".lzh", ".lz4", ".sit"}
_UNSUPPORTED |= {".sitx", ".z", ".ace", ".ex01", ".lx01", ".aff4", ".ufdr", ".pfc", ".imm", ".ns2"}
# The same by their first bytes, whatever they are called.
_SIGNATURES = {
    b"7z\xbc\xaf\x27\x1c": ".7z",
    b"Rar!\x1a\x07": ".rar",
    b"\xcf\xad\x12\xfe": ".dbx",
    b"\x1a\x00\x00\x04\x00\x00": ".nsf",
    b"\x28\xb5\x2f\xfd": ".zst",
    b"MSCF\0\0\0\0": ".cab",
    b"EVF\x09\x0d\x0a": ".e01",
    b"JMF6": "Outlook Express 4",
    b"BABYL OPTIONS:": "Babyl",
}
_SIGNATURE = re.compile(b"|".join(map(re.escape, _SIGNATURES)))
_WIRE_HEADER = re.compile(rb"[\r\n](?:Message-I[Dd]: *<|Received: from |MIME-Version: 1)")
_SENDER_HEADER = re.compile(rb"[\r\n\0]From: [^\r\n]{0,200}@")
_MSG_STREAM = "__substg1.0_".encode("utf-16-le")
_LOAD_FILE = re.compile(rb"\x14|\|[^\n|]*\|[^\n|]*\|")
_MAILDIR = re.compile(r"/(cur|new)/\d{9,}\.[^/]+$")

_Reader = Callable[[bytes, Origin, ReadOptions], Email]


def split(file: File, options: ReadOptions) -> Iterator[Task]:
    """A fault in a table that the user named ends the run. Any other becomes a record."""
    origin = file.origin
    original = Original(file) if options.originals else None
    try:
        tasks = _split(decompressed(original.file if original else file), options)
        # An archive with nothing in it is still counted.
        for task in chain([next(tasks, None) or ready(NotMail(origin.source))], tasks):
            yield original.given_to(task.record) if original and isinstance(task, Gap) else task
    except Exception as error:
        if isinstance(error, InputError) and (origin.named or options.labels):
            raise
        gap = origin.unreadable(reason_for(error), unlisted=True)
        if original:
            original.finish()
        yield original.given_to(gap) if original else ready(gap)


def _split(file: File, options: ReadOptions) -> Iterator[Task]:
    origin, head, suffix = file.origin, file.head, file.suffix
    is_table = suffix in SUFFIXES or suffix in WORKBOOKS
    if not head and origin.named and not file.fault:
        raise InputError(f"{origin.source} is empty.")
    if head.startswith(APPLE_DOUBLE):
        yield ready(NotMail(origin.source))
    elif head.startswith(b"!BDN"):
        yield from split_pst(file, options)
    elif holds_messages(head, suffix):
        yield from split_mbox(file, options)
    elif suffix in (".mbox", ".mbx") and looks_like_message(head):
        yield from split_mbox(mended(file), options)
    elif head.startswith(_MMDF):
        raise UnreadableError("MMDF mailboxes are not supported: convert it to mbox first")
    elif kind := _unsupported_kind(file):
        raise UnreadableError(f"{kind} files are not supported: unpack or convert it first")
    elif suffix == ".emlx":
        yield _single(file, options, _read_emlx)
    elif is_archive(file):
        yield from split_archive(file, options, split)
    elif head.startswith(TNEF) or (not is_table and _is_message(file)):
        yield _single(file, options, read_mail_file)
    elif suffix in _UNSUPPORTED:
        raise UnreadableError(f"{suffix} files are not supported: unpack or convert it first")
    elif suffix in _MAILBOXES and head:
        raise file.fault or UnreadableError(f"it is damaged, or not really a {suffix} file")
    else:
        yield from _table_or_other(file, options, is_table)


def _unsupported_kind(file: File) -> str | None:
    head = file.head
    # Outlook for Mac's archive is a zip, in which each message is a file of XML.
    if head.startswith(b"PK") and file.suffix == ".olm":
        return ".olm"
    # Unpacked or under another name, it is known by those files.
    if file.suffix == ".xml" and b"<OPFMessageCopy" in head:
        return ".olm"
    return _SIGNATURES[found[0]] if (found := _SIGNATURE.match(head)) else None


def _read_emlx(data: bytes, origin: Origin, options: ReadOptions) -> Email:
    message, is_whole = applemail.message_of(data, origin.neighbour)
    email = read_mail_file(message, origin, options)
    if is_whole or email.reason:
        return email
    return replace(email, status="partial", reason="the message is cut short")


def _is_message(file: File) -> bool:
    return (
        file.suffix in _MESSAGES
        or looks_like_message(file.head)
        or bool(_MAILDIR.search(file.origin.source))
        or (file.head.startswith(OLE) and _is_outlook(file))
    )


def _is_outlook(file: File) -> bool:
    return file.suffix not in (".doc", ".ppt") and _MSG_STREAM in file.head


def _table_or_other(file: File, options: ReadOptions, is_table: bool) -> Iterator[Task]:
    origin = file.origin
    if origin.named:
        is_table = is_table or _may_be_table(file, options)
    elif file.suffix == ".txt":
        is_table = _has_header(file, options, at_least=2)
    elif file.suffix == ".dat":
        # All kinds of files are called .dat.
        is_table = not is_binary(file.head)
    if is_table:
        try:
            with refusing(origin.source):
                yield from split_table(file, options)
            return
        except NoTextColumnError:
            if origin.named:
                raise
            if file.suffix == ".dat" and _LOAD_FILE.search(file.head, 0, 4096):
                raise UnreadableError(
                    "a load file with no text column: name it by itself, with --columns"
                ) from None
    if file.fault:
        raise file.fault
    if not origin.named and _WIRE_HEADER.search(file.head) and _SENDER_HEADER.search(file.head):
        raise UnreadableError("it holds mail in a form that is not supported: convert it first")
    yield _single(file, options, read_any_file) if origin.named else ready(NotMail(origin.source))


def _may_be_table(file: File, options: ReadOptions) -> bool:
    """Spreadsheets save tables as .txt, and a pipe has no name."""
    is_said = options.text_column or options.columns or file.head.startswith((b"PAR1", b'{"'))
    return bool(is_said) or _has_header(file, options, at_least=1)


def _has_header(file: File, options: ReadOptions, at_least: int) -> bool:
    text = file.head[:4096].replace(b"\0", b"").decode("ascii", "ignore")
    names = expected_names(options)
    lines = (re.split(r"[\t,;|\x14]", line) for line in text.splitlines()[:5])
    return any(matches(cells, names) >= max(at_least, min(2, len(cells))) for cells in lines)


def _single(file: File, options: ReadOptions, read: _Reader) -> Task:
    try:
        data = file.whole()
    except UnreadableError as error:
        return ready(file.origin.unreadable(str(error)))
    carried = data if file.is_short else file.byte_range(0, data)
    return Task(len(data), partial(_read_single, read, carried, file.origin, options))


def _read_single(
    read: _Reader, data: ByteRange | bytes, origin: Origin, options: ReadOptions
) -> list[Item]:
    return [read(load(data), origin, options)]
