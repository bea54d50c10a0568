"""The runs of words by which a quotation of an email is known, and how much each one tells."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from review.storage import footers
from review.storage.folding import words
from sources.record import Attachment, Email

RUN = 12
"""So many words in a row count as a quotation. A shorter email counts when quoted whole."""

Hashes = NDArray[np.uint64]


class Zone(IntEnum):
    """Where in its email a run lies. The later the zone, the sooner it is taken for stationery."""

    OWN = 0
    CLOSING = 1
    """The last paragraphs, where a company's footer may stand."""
    QUOTED = 2
    STATIONERY = 3
    """A signature, a quoted header or a courtesy."""


ZONE_BITS = np.uint64(3)
"""A hash carries its zone in these bits, so that sorting puts the most telling first."""

_DISCLAIMER = 4
_MOSTLY = 8
_SUBSTANCE = 8
_BASE = 0x9E3779B97F4A7C15
_MIXER = np.uint64(0xD6E8FEB86659FD93)
_QUOTATION = re.compile(
    r"(?im)^[ \t]*(>|-{2,} ?(original message|forwarded (by|message))|begin forwarded message"
    r"|on .{6,120} wrote:|from:.*\n(.*\n){0,3}?[ \t]*(sent|to|date):"
    r"|.{0,80}\d\d/\d\d/\d{2,4} \d\d:\d\d(:\d\d)? [ap]m\s*\n\s*(\S.*\s*\n\s*){0,2}?to:)"
)
_HEADER_LINE = re.compile(
    r"(?i)[\s>]*((from|to|cc|bcc|sent|date|subject):|-{2,} ?(original message|forwarded))"
)
_GREETING = re.compile(r"(\w+[ .]{1,2}){0,3}\w+ ?[,:-]+[ \t\r]*\n")
_SIGN_OFF = re.compile(r"(?<=[.!?])\s*\n[ \t-]*[A-Z]\w*,?(?: [\w.]+){0,2},?[ \t\r]*(?:\n|$)")
_SHORTEST_MESSAGE = 5
_LONGEST_NOTICE = 600
_STATIONERY_NAME = re.compile(
    r"(?i)disclaimer|signature|footer|logo|notice\.(txt|html?)$|\.(vcf|p7s)$|^(image|att)\d+\."
)


@dataclass(frozen=True)
class Fingerprint:
    hashes: Hashes
    lengths: set[int]


class Runs:
    """The hash of any run of a text's words, from running sums of a polynomial."""

    def __init__(self, text: Sequence[str]) -> None:
        self.words = text
        coded = " ".join(text).encode().split()
        values = np.fromiter(map(zlib.crc32, coded), np.uint64, len(coded)) * _MIXER
        values ^= values >> np.uint64(29)
        self._sums = np.zeros(len(coded) + 1, np.uint64)
        np.cumsum(values * np.full(len(coded), _BASE, np.uint64).cumprod(), out=self._sums[1:])
        self._shifts = np.full(len(coded), pow(_BASE, -1, 1 << 64), np.uint64).cumprod()

    def hashes(self, length: int) -> Hashes:
        """One for each word that starts a run of this length, with room for a zone."""
        count = max(0, len(self._sums) - length)
        sums: Hashes = self._sums[length:] - self._sums[:count]
        sums *= self._shifts[:count]
        sums &= ~ZONE_BITS
        return sums


def text_of(email: Email) -> list[str]:
    """The words in which a quotation is looked for."""
    return words(f"{email.subject}\n{email.content}")


def file_hash(digest: bytes) -> int:
    return int.from_bytes(digest[:8]) & ~int(ZONE_BITS)


def fingerprint(email: Email, own: Zone, shortest: int) -> Fingerprint:
    """`own` is the zone of what the sender wrote and attached.

    A text too short for a run counts whole, if it has `shortest` words.
    """
    marker = _QUOTATION.search(email.text)
    cut = marker.start() if marker else len(email.text)
    written = _zoned(email.text[:cut], own, closing=True)
    quoted = _zoned(email.text[cut:], Zone.QUOTED)
    texts = [(written[0] + quoted[0], written[1] + quoted[1])]
    texts += [_zoned(each.text, file_zone(each, own)) for each in email.attachments]
    subject = _zoned(email.subject, max(own, Zone.QUOTED) if written[0] else own)
    found = [_runs(*each) for each in (*texts, subject)]
    shorts = list(_short_texts(shortest, written if texts[0][0] else subject, *texts))
    if own == Zone.OWN:
        shorts += _short_texts(_SHORTEST_MESSAGE, _zoned(_message(email.text[:cut]), own))
    found += [Runs(text).hashes(len(text)) | np.uint64(zone) for text, zone in shorts]
    return Fingerprint(np.concatenate(found), {RUN, *(len(text) for text, _ in shorts)})


def file_zone(attachment: Attachment, own: Zone) -> int:
    """A file that is nothing but a disclaimer has a zone past all the others, and is ignored."""
    text = attachment.text
    if len(text) < 5_000 and footers.may_hold_disclaimer(text) and footers.has_cue(words(text)):
        zones = _zoned(text, own)[1]
        if min(zones) >= Zone.STATIONERY:
            return min(zones)
    is_stationery = len(text) < 5_000 and _STATIONERY_NAME.search(attachment.name)
    return Zone.STATIONERY if is_stationery else own


def _message(text: str) -> str:
    """Without the greeting and the name beneath it, which whoever quotes it will leave out."""
    text = text.strip()
    text = text[greeting.end() :] if (greeting := _GREETING.match(text)) else text
    return _SIGN_OFF.split(text, maxsplit=1)[0]


def _short_texts(
    shortest: int, *texts: tuple[list[str], list[int]]
) -> Iterator[tuple[list[str], int]]:
    """Each text that is too short for a run, or is so without its signature and footer."""
    for text, zones in texts:
        telling = next((at for at, zone in enumerate(zones) if zone >= Zone.STATIONERY), len(text))
        length = telling if telling >= shortest else len(text)
        if shortest <= length < RUN and zones[0] != _DISCLAIMER:
            unusual = sum(word not in footers.STOCK for word in text[:length])
            if unusual or length > 4:
                yield text[:length], zones[0] if unusual > 1 and length > 4 else Zone.STATIONERY


def _runs(text: list[str], zones: list[int]) -> Hashes:
    if len(text) < RUN:
        return np.zeros(0, np.uint64)
    by_word = np.array(zones, np.uint8)

    def counted(flags: NDArray[np.bool_]) -> NDArray[np.int_]:
        return np.convolve(flags.astype(int), np.ones(RUN, int), "valid")

    by_run = np.lib.stride_tricks.sliding_window_view(by_word, RUN).max(axis=1)
    stock = np.fromiter(map(footers.STOCK.__contains__, text), bool, len(text))
    by_run[counted(stock) == RUN] = Zone.STATIONERY
    hashes: Hashes = Runs(text).hashes(RUN) | np.minimum(by_run, Zone.STATIONERY).astype(np.uint64)
    return np.compress(counted(by_word == _DISCLAIMER) < _MOSTLY, hashes)


def _zoned(text: str, zone: int, closing: bool = False) -> tuple[list[str], list[int]]:
    """The text's words, and the zone of each."""
    said: list[str] = []
    zones: list[int] = []
    starts = []
    for paragraph in footers.PARAGRAPH.split(text):
        starts.append(len(said))
        for piece, own in _pieces(paragraph, zone):
            said += piece
            zones += [own] * len(piece)
    if closing:
        start = next((at for at in starts if at >= max(_SUBSTANCE, len(said) - footers.LONGEST)), 0)
        if start:
            zones[start:] = [max(each, Zone.CLOSING) for each in zones[start:]]
    if footer := footers.ruled_off(text):
        count = len(words(footer))
        zone = Zone.STATIONERY if footers.CONTACT.search(footer) else Zone.CLOSING
        zones[-count:] = [max(each, zone) for each in zones[-count:]]
    return said, zones


def _pieces(paragraph: str, zone: int) -> Iterator[tuple[list[str], int]]:
    if len(paragraph) < 5_000 and footers.may_hold_disclaimer(paragraph):
        sentences = footers.sentences(paragraph)
        standard = [footers.is_disclaimer(words(each)) for each in sentences]
        if any(standard):
            for index, sentence in enumerate(sentences):
                if standard[index]:
                    yield words(sentence), _DISCLAIMER
                else:
                    is_footer = any(standard[:index]) or footers.has_cue(words(sentence))
                    yield from _lines(sentence, max(zone, Zone.STATIONERY) if is_footer else zone)
            return
    is_notice = len(paragraph) < _LONGEST_NOTICE and footers.NOTICE.search(paragraph)
    yield from _lines(paragraph, max(zone, Zone.STATIONERY) if is_notice else zone)


def _lines(paragraph: str, zone: int) -> Iterator[tuple[list[str], int]]:
    lines = paragraph.splitlines()
    # A signature is a few short lines, with a way to reach someone among them.
    start = len(lines)
    while start and len(lines) - start < 12 and _is_label(lines[start - 1]):
        start -= 1
    if not (len(lines) - start > 1 and any(map(footers.CONTACT.search, lines[start:]))):
        start = len(lines)
    for index, line in enumerate(lines):
        is_stationery = index >= start or _HEADER_LINE.match(line) or line.count("@") > 1
        yield words(line), max(zone, Zone.STATIONERY) if is_stationery else zone


def _is_label(line: str) -> bool:
    """A name, a title or an address, rather than a line of a sentence."""
    parts = line.split()
    return len(parts) <= 12 and sum(part.isalpha() and part.islower() for part in parts) <= 2
