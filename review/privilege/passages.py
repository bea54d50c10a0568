"""The runs of words by which a quotation of an email is known, and how much each one tells."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from review.privilege.zones import DISCLAIMER, Zone, file_zone, zoned
from review.storage import footers
from review.storage.folding import words
from sources.record import Email

RUN = 12
"""So many words in a row count as a quotation. A shorter email counts when quoted whole."""

Hashes = NDArray[np.uint64]

ZONE_BITS = np.uint64(3)
"""A hash carries its zone in these bits, so that sorting puts the most telling first."""

_MOSTLY = 8
"""A run with so many words of a disclaimer is not hashed."""
_BASE = 0x9E3779B97F4A7C15
_MIXER = np.uint64(0xD6E8FEB86659FD93)
_QUOTATION = re.compile(
    r"(?im)^[ \t]*(>|-{2,} ?(original message|forwarded (by|message))|begin forwarded message"
    r"|on .{6,120} wrote:|from:.*\n(.*\n){0,3}?[ \t]*(sent|to|date):"
    r"|.{0,80}\d\d/\d\d/\d{2,4} \d\d:\d\d(:\d\d)? [ap]m\s*\n\s*(\S.*\s*\n\s*){0,2}?to:)"
)
_GREETING = re.compile(r"(\w+[ .]{1,2}){0,3}\w+ ?[,:-]+[ \t\r]*\n")
_SIGN_OFF = re.compile(r"(?<=[.!?])\s*\n[ \t-]*[A-Z]\w*,?(?: [\w.]+){0,2},?[ \t\r]*(?:\n|$)")
_SHORTEST_MESSAGE = 5
"""From so many words, a short email counts even if it is quoted without its greeting."""


@dataclass(frozen=True)
class Fingerprint:
    hashes: Hashes
    lengths: set[int]
    """The lengths of its runs, each of which must be tried when other mail is looked up."""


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
    """The hashes of an email's runs. `own` is the zone of what the sender wrote and attached.

    A text too short for a run counts whole, if it has `shortest` words.
    """
    marker = _QUOTATION.search(email.text)
    cut = marker.start() if marker else len(email.text)
    written = zoned(email.text[:cut], own, closing=True)
    quoted = zoned(email.text[cut:], Zone.QUOTED)
    texts = [(written[0] + quoted[0], written[1] + quoted[1])]
    texts += [zoned(each.text, file_zone(each, own)) for each in email.attachments]
    subject = zoned(email.subject, max(own, Zone.QUOTED) if written[0] else own)
    found = [_runs(*each) for each in (*texts, subject)]
    shorts = list(_short_texts(shortest, written if texts[0][0] else subject, *texts))
    if own == Zone.OWN:
        shorts += _short_texts(_SHORTEST_MESSAGE, zoned(_message(email.text[:cut]), own))
    found += [Runs(text).hashes(len(text)) | np.uint64(zone) for text, zone in shorts]
    return Fingerprint(np.concatenate(found), {RUN, *(len(text) for text, _ in shorts)})


def _message(text: str) -> str:
    """The text without its greeting and sign-off, which whoever quotes it will leave out."""
    text = text.strip()
    text = text[greeting.end() :] if (greeting := _GREETING.match(text)) else text
    return _SIGN_OFF.split(text, maxsplit=1)[0]


def _short_texts(
    shortest: int, *texts: tuple[list[str], list[int]]
) -> Iterator[tuple[list[str], int]]:
    """Each text that is too short for a run, or is so without its signature, and its zone.

    A few stock words, such as "Thanks, will do", are left out or taken for stationery.
    """
    for text, zones in texts:
        telling = next((at for at, zone in enumerate(zones) if zone >= Zone.STATIONERY), len(text))
        length = telling if telling >= shortest else len(text)
        if shortest <= length < RUN and zones[0] != DISCLAIMER:
            unusual = sum(word not in footers.STOCK for word in text[:length])
            is_message = length >= _SHORTEST_MESSAGE
            if unusual or is_message:
                yield text[:length], zones[0] if unusual > 1 and is_message else Zone.STATIONERY


def _runs(text: list[str], zones: list[int]) -> Hashes:
    """A run has the latest zone of any of its words, and is stationery if they are all stock."""
    if len(text) < RUN:
        return np.zeros(0, np.uint64)
    by_word = np.array(zones, np.uint8)

    def counted(flags: NDArray[np.bool_]) -> NDArray[np.int_]:
        return np.convolve(flags.astype(int), np.ones(RUN, int), "valid")

    by_run = np.lib.stride_tricks.sliding_window_view(by_word, RUN).max(axis=1)
    stock = np.fromiter(map(footers.STOCK.__contains__, text), bool, len(text))
    by_run[counted(stock) == RUN] = Zone.STATIONERY
    hashes: Hashes = Runs(text).hashes(RUN) | np.minimum(by_run, Zone.STATIONERY).astype(np.uint64)
    return np.compress(counted(by_word == DISCLAIMER) < _MOSTLY, hashes)
