"""Mailboxes in mbox format.

The standard library's reader splits at every "From ", and needs a whole file on disk.
"""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

from sources import limits
from sources.files.origin import Origin
from sources.files.streams import File, Piece, Span, load, ready, too_large
from sources.options import ReadOptions
from sources.record import Email

# Writers often fail to escape "From " in a body, so the word alone starts nothing.
_DATED = (
    rb"[^\n]{0,300}? (?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(?:[A-Z][a-z]{2} +\d|\d\d? [A-Z])"
    rb"|\d{4}-\d\d-\d\d)[^\n]{0,20}\d:\d\d[^\n]{0,60}\n"
)
_SEPARATOR = b"From(?= )(?:%b)" % b"|".join(
    [
        # A sender and a date, then any header or an empty message.
        _DATED + rb"(?:>?[!-9;-~]{1,100}:|>From |\r?\n)",
        # A sender alone, then a usual header.
        rb" (?:[^\s@]{0,150}@\S{1,150}|MAILER-DAEMON|-|) ?\r?\n(?i:From|To|Date|Subject):",
        # Anything, then a header that nobody types.
        rb"[^\n]{1,300}\n(?i:Received|Return-Path|Delivered-To|Message-ID|X-[\w-]{1,50}):",
    ]
)
_FIRST = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,100}(?=" + _SEPARATOR + rb")")
_NEXT = re.compile(rb"\n(?=" + _SEPARATOR + rb")")
_LONGEST_SEPARATOR = 600
_ESCAPED = re.compile(rb"\n>(>*From )")


def holds_messages(head: bytes, suffix: str) -> bool:
    """An .eml file may keep the separator that it had in a mailbox, and still be one message."""
    return bool(_FIRST.match(head)) and (suffix != ".eml" or bool(_cuts(head, 0)))


def mended(file: File) -> File:
    """A mailbox that was saved as UTF-16 or with old Mac line ends, or lost its first separator."""
    blocks = file.blocks()
    if file.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        blocks = (text.encode() for text in codecs.iterdecode(blocks, "utf-16"))
    if b"\n" not in file.head:
        blocks = (block.replace(b"\r", b"\n") for block in blocks)
    file = File(file.origin, blocks, allowance=file.allowance)
    first = [] if _FIRST.match(file.head) else [b"From - Thu Jan  1 00:00:00 1970\n"]
    return File(file.origin, chain(first, file.blocks()), allowance=file.allowance)


def split_mbox(file: File, options: ReadOptions) -> Iterator[Piece]:
    origin = file.origin.as_mailbox(options.custodian)
    start, number = file.head.index(b"From "), 1
    held = bytearray()
    searched, oversized = 0, False

    def piece(end: int) -> Piece:
        return Piece(
            end, partial(_read, file.span(start, memoryview(held)[:end]), origin, number, options)
        )

    try:
        for block in file.blocks(skip=start):
            held += block
            cuts = _cuts(held, searched)
            if cuts and oversized:
                del held[: cuts[0]]
                start, number, oversized = start + cuts[0], number + 1, False
                cuts = [cut - cuts[0] for cut in cuts[1:]]
            if cuts:
                yield piece(cuts[-1])
                del held[: cuts[-1]]
                start, number = start + cuts[-1], number + len(cuts)
            if oversized or len(held) > limits.MESSAGE_BYTES:
                if not oversized:
                    yield ready(origin.item(number).unreadable(str(too_large())))
                dropped = max(0, len(held) - _LONGEST_SEPARATOR)
                del held[:dropped]
                start, oversized = start + dropped, True
            searched = max(0, len(held) - _LONGEST_SEPARATOR)
    except Exception:
        if held and not oversized:
            yield piece(len(held))
        raise
    if held and not oversized:
        yield piece(len(held))


def _cuts(data: bytes | bytearray, position: int) -> list[int]:
    cuts = []
    while (position := data.find(b"\nFrom ", position)) >= 0:
        if _NEXT.match(data, position):
            cuts.append(position + 1)
        position += 1
    return cuts


def messages(data: bytes) -> Iterator[bytes]:
    """Each message as it was before it was put in the mailbox."""
    cuts = _cuts(data, 0)
    for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
        start = data.find(b"\n", start, end) + 1 or end
        if data.endswith((b"\n\n", b"\r\n\r\n"), start, end):
            end -= 2 if data.endswith(b"\r\n", start, end) else 1
        message = data[start:end]
        yield _ESCAPED.sub(rb"\n\1", message) if b">From " in message else message


def _read(data: Span | bytes, origin: Origin, first: int, options: ReadOptions) -> Iterator[Email]:
    from sources.messages.mime import read_message

    # As a list, so that a large message is not also held as part of the block.
    for number, message in enumerate(list(messages(load(data))), first):
        yield read_message(message, origin.item(number), options)
