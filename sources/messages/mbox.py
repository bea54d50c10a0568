"""Where the messages of an mbox file start.

The standard library's reader splits at every "From ", and needs a whole file on disk.
"""

import re
from collections.abc import Iterator

_HEADERS = rb"[A-Za-z][\w-]{1,60}:[^\n]{0,200}\n(?:[A-Za-z][\w-]{1,60}:|[ \t])"
# A file that went through a word processor or a web page has other kinds of space.
_SPACE = rb"(?:[ \t]|\xc2?\xa0)"
_SENDER = rb"(?:[^\s@]{0,150}@\S{1,150}|MAILER-DAEMON|-|\d{1,20}|)"
# Writers often fail to escape "From " in a body, so the word alone starts nothing.
_DATED = (
    rb"[^\n]{0,300}? (?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(?:[A-Z][a-z]{2} +\d|\d\d? [A-Z])"
    rb"|\d{4}-\d\d-\d\d)[^\n]{0,20}\d:\d\d[^\n]{0,60}\n"
).replace(b" ", _SPACE)
_SEPARATOR = rb"From(?=%b|\r?\n)(?:%b)" % (
    _SPACE,
    b"|".join(
        [
            # A sender and a date, then any header or an empty message.
            _DATED + rb"(?:>?[!-9;-~]{1,100}:|>From |\r?\n)",
            # A sender alone, then a usual header.
            _SPACE + _SENDER + rb" ?\r?\n(?i:From|To|Date|Subject|Content-Type):",
            # A sender, alone or with a date in any language, then any two headers.
            _SPACE + _SENDER + rb"(?: {0,3}| [^\n]{0,30}\d:\d\d:\d\d[^\n]{0,20})\r?\n" + _HEADERS,
            # The word alone, where an editor took the space from the end of the line.
            rb"\r?\n" + _HEADERS,
            # Anything, then a header that nobody types.
            rb"[^\r\n][^\n]{0,300}\n(?i:Received|Return-Path|Delivered-To|Message-ID|X-[\w-]{1,50}"
            rb"|MIME-Version|DKIM-Signature|ARC-Seal|Authentication-Results|Envelope-To):",
        ]
    ),
)
FIRST = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,100}(?=" + _SEPARATOR + rb")")
_NEXT = re.compile(rb"\n(?=" + _SEPARATOR + rb")")
LONGEST_SEPARATOR = 800
_ESCAPED = re.compile(rb"\n>(>*From )")


def holds_messages(head: bytes, suffix: str) -> bool:
    """An .eml file may keep the separator that it had in a mailbox, and still be one message."""
    return bool(FIRST.match(head)) and (suffix != ".eml" or bool(separators(head, 0)))


def separators(data: bytes | bytearray, position: int) -> list[int]:
    """Where each "From " line that starts a message stands, from this position on."""
    cuts = []
    while (position := data.find(b"\nFrom", position)) >= 0:
        if _NEXT.match(data, position):
            cuts.append(position + 1)
        position += 1
    return cuts


def messages(data: bytes) -> Iterator[bytes]:
    """Each message as it was before it was put in the mailbox."""
    return (message for _, message in with_separators(data))


def with_separators(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each "From " line, and the message after it."""
    cuts = separators(data, 0)
    for line, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
        start = data.find(b"\n", line, end) + 1 or end
        if data.endswith((b"\n\n", b"\r\n\r\n"), start, end):
            end -= 2 if data.endswith(b"\r\n", start, end) else 1
        message = data[start:end]
        yield data[line:start], _ESCAPED.sub(rb"\n\1", message) if b">From " in message else message
