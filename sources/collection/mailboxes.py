"""Cuts an mbox file of any size into tasks."""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from sources import limits
from sources.dispatch.emails import read_message
from sources.files.origin import Origin
from sources.files.streams import ByteRange, File, read_range, too_large
from sources.files.tasks import Task, finished_task
from sources.messages.mbox import FIRST, LONGEST_SEPARATOR, separators, with_separators
from sources.options import ReadOptions
from sources.record import Email
from sources.text.dates import mail_date


def as_usual_mbox(file: File) -> File:
    """Put right a mailbox that is in UTF-16, has old Mac line ends or lacks its first separator."""
    blocks = file.blocks()
    if file.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        blocks = (text.encode() for text in codecs.iterdecode(blocks, "utf-16"))
    if b"\n" not in file.head:
        blocks = (block.replace(b"\r", b"\n") for block in blocks)
    file = File(file.origin, blocks, unpack_limit=file.unpack_limit)
    first = [] if FIRST.match(file.head) else [b"From - Thu Jan  1 00:00:00 1970\n"]
    return File(file.origin, chain(first, file.blocks()), unpack_limit=file.unpack_limit)


def split_mbox(file: File, options: ReadOptions) -> Iterator[Task]:
    """A task for the whole messages in each block. One past the limit gets only a record."""
    origin = file.origin.as_mailbox(options.custodian)
    start, number = file.head.index(b"From"), 1
    held = bytearray()
    searched, oversized = 0, False

    def task(end: int) -> Task:
        data = file.byte_range(start, memoryview(held)[:end])
        return Task(end, partial(_read, data, origin, number, options))

    try:
        for block in file.blocks(skip=start):
            held += block
            cuts = separators(held, searched)
            if cuts and oversized:
                del held[: cuts[0]]
                start, number, oversized = start + cuts[0], number + 1, False
                cuts = [cut - cuts[0] for cut in cuts[1:]]
            if cuts:
                yield task(cuts[-1])
                del held[: cuts[-1]]
                start, number = start + cuts[-1], number + len(cuts)
            if oversized or len(held) > limits.MESSAGE_BYTES:
                if not oversized:
                    yield finished_task(origin.item(number).unreadable(str(too_large())))
                dropped = max(0, len(held) - LONGEST_SEPARATOR)
                del held[:dropped]
                start, oversized = start + dropped, True
            searched = max(0, len(held) - LONGEST_SEPARATOR)
    except Exception:
        if held and not oversized:
            yield task(len(held))
        raise
    if held and not oversized:
        yield task(len(held))


def _read(
    data: ByteRange | bytes, origin: Origin, first: int, options: ReadOptions
) -> Iterator[Email]:
    # The list lets the block go, so that a large message is not held twice.
    for number, (line, message) in enumerate(list(with_separators(read_range(data))), first):
        email = read_message(message, origin.item(number), options)
        if options.headers and not email.date:
            # The separator says when the message was put in the mailbox.
            written = " ".join(line.decode("latin-1").split()[2:])
            if date := mail_date(written):
                email = replace(email, date=date, raw_date=email.raw_date or written)
        yield email
