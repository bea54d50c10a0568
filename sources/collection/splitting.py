"""Tells what a file is, by its content before its name, and cuts it into tasks.

The readers of PSTs, archives and tables are imported when first needed, so that plain mail starts
sooner.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from sources.collection import applemail, unsupported
from sources.collection.mailboxes import as_usual_mbox, split_mbox
from sources.collection.originals import KeptOriginal
from sources.dispatch.emails import read_any_file, read_mail_file
from sources.errors import InputError, UnreadableError, reason_for
from sources.files.origin import Origin
from sources.files.packing import decompressed, is_archive
from sources.files.signatures import APPLE_DOUBLE, OLE, PARQUET, PST, TNEF, is_binary
from sources.files.streams import ByteRange, File, read_range
from sources.files.tasks import Task, UnlistedTask, finished_task
from sources.messages.mbox import holds_messages
from sources.options import ReadOptions
from sources.record import Email, NotMail
from sources.text.headers import looks_like_message

_MESSAGES = {".eml", ".msg", ".oft", ".tnef"}
_CONTAINERS = {".mbox", ".mbx", ".pst", ".ost", ".zip", ".tar", ".tgz"}
_TABLES = {".csv", ".tsv", ".tab", ".dat", ".jsonl", ".ndjson", ".json", ".parquet"}
_TABLES |= {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_MSG_STREAM = "__substg1.0_".encode("utf-16-le")
_LOAD_FILE = re.compile(rb"\x14|\|[^\n|]*\|[^\n|]*\|")
_MAILDIR = re.compile(r"/(cur|new)/\d{9,}\.[^/]+$")

_Reader = Callable[[bytes, Origin, ReadOptions], Email]


def split(file: File, options: ReadOptions) -> Iterator[Task]:
    """The tasks for one file.

    A fault in a table that the user named ends the run. Any other fault becomes a record.
    """
    origin = file.origin
    original = KeptOriginal(file) if options.originals else None
    try:
        tasks = _split(decompressed(original.file if original else file), options)
        # An archive with nothing in it is still counted.
        for task in chain([next(tasks, None) or finished_task(NotMail(origin.source))], tasks):
            yield (
                original.given_to(task.record)
                if original and isinstance(task, UnlistedTask)
                else task
            )
    except Exception as error:
        if isinstance(error, InputError) and (origin.named or options.labels):
            raise
        unlisted = origin.unreadable(reason_for(error), unlisted=True)
        if original:
            original.finish()
        yield original.given_to(unlisted) if original else finished_task(unlisted)


def _split(file: File, options: ReadOptions) -> Iterator[Task]:
    origin, head, suffix = file.origin, file.head, file.suffix
    if not head and origin.named and not file.fault:
        raise InputError(f"{origin.source} is empty.")
    if head.startswith(APPLE_DOUBLE):
        yield finished_task(NotMail(origin.source))
    elif head.startswith(PST):
        from sources.collection.pst import split_pst

        yield from split_pst(file, options)
    elif holds_messages(head, suffix):
        yield from split_mbox(file, options)
    elif suffix in (".mbox", ".mbx") and looks_like_message(head):
        yield from split_mbox(as_usual_mbox(file), options)
    else:
        unsupported.check_content(file)
        yield from _split_other(file, options)


def _split_other(file: File, options: ReadOptions) -> Iterator[Task]:
    """A file that is not a mailbox."""
    if file.suffix == ".emlx":
        yield _single(file, options, _read_emlx)
    elif is_archive(file):
        from sources.collection.archives import split_archive

        yield from split_archive(file, options, split)
    elif file.head.startswith(TNEF) or (file.suffix not in _TABLES and _is_message(file)):
        yield _single(file, options, read_mail_file)
    elif file.suffix in _CONTAINERS and file.head:
        raise file.fault or UnreadableError(f"it is damaged, or not really a {file.suffix} file")
    else:
        unsupported.check_name(file)
        yield from _split_table_or_document(file, options)


def _split_table_or_document(file: File, options: ReadOptions) -> Iterator[Task]:
    from sources.tables.columns import NoTextColumnError
    from sources.tables.splitting import split_table

    origin = file.origin
    if _may_be_table(file, options):
        try:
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
    if origin.named:
        yield _single(file, options, read_any_file)
    else:
        unsupported.check_for_headers(file)
        yield finished_task(NotMail(origin.source))


def _may_be_table(file: File, options: ReadOptions) -> bool:
    """Spreadsheets save tables as .txt, a pipe has no name, and all kinds of files are .dat."""
    from sources.tables.columns import has_header

    if file.origin.named:
        is_said = options.text_column or options.columns or file.suffix in _TABLES
        is_plain = file.head.startswith((PARQUET, b'{"'))
        return bool(is_said) or is_plain or has_header(file.head, options, at_least=1)
    if file.suffix == ".txt":
        return has_header(file.head, options, at_least=2)
    return not is_binary(file.head) if file.suffix == ".dat" else file.suffix in _TABLES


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


def _single(file: File, options: ReadOptions, read: _Reader) -> Task:
    """The task for a file that is one record."""
    try:
        data = file.whole()
    except UnreadableError as error:
        return finished_task(file.origin.unreadable(str(error)))
    carried = data if file.is_short else file.byte_range(0, data)
    return Task(len(data), partial(_read_single, read, carried, file.origin, options))


def _read_single(
    read: _Reader, data: ByteRange | bytes, origin: Origin, options: ReadOptions
) -> list[Email | NotMail]:
    return [read(read_range(data), origin, options)]
