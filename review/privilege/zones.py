"""Tells what the sender wrote from the signatures, headers and footers around it."""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import groupby

from review.storage import footers
from review.storage.folding import words
from sources.record import Attachment


class Zone(IntEnum):
    """Where in its email a run lies. The later the zone, the sooner it is taken for stationery."""

    OWN = 0
    CLOSING = 1
    """The last paragraphs, where a company's footer may stand."""
    QUOTED = 2
    STATIONERY = 3
    """A signature, a quoted header or a courtesy."""


DISCLAIMER = 4
"""Stands where a zone would, for words that never count as a quotation and so are not hashed."""
LONGEST_STATIONERY = 5_000
"""A file with more characters than this is no disclaimer or signature, whatever its name."""

_SUBSTANCE = 8
"""An email's closing paragraphs come after at least this many words."""
_HEADER_LINE = re.compile(
    r"(?i)[\s>]*((from|to|cc|bcc|sent|date|subject):|-{2,} ?(original message|forwarded))"
)
_LONGEST_NOTICE = 600
_FORWARDED = re.compile(r"-{2,} ?(Original Message|Forwarded)")
_STATIONERY_NAME = re.compile(
    r"(?i)(disclaimer|signature|footer|logo)s?[\W\d_]*\.\w+$|notice\.(txt|html?)$|\.(vcf|p7s)$"
)
_UNNAMED = re.compile(r"(?i)(image|att)\d+\.")
"""Outlook's name for a logo, but also for a pasted screenshot or the rest of a body."""
_LONGEST_LOGO = 20
_ADVERTISING = re.compile(r"(?i)www\.|https?:|unsubscribe")
_FOOTER_SHARE = 0.6
_FOOTER_SENTENCES = 5
"""So many sentences after a disclaimer may still belong to the footer."""
_LONGEST_PARAGRAPH = 50_000
"""A longer one is a table or a document, and is not searched for disclaimers."""
_SIGNATURE_LINES = 12
_LABEL_WORDS = 12
_FLATTENED = 300
"""A longer line may be a whole email that has lost its line breaks."""


def file_zone(attachment: Attachment, own: Zone) -> int:
    """The zone of a whole file, which is `own` unless it is stationery or a disclaimer."""
    text = attachment.text
    if len(text) >= LONGEST_STATIONERY:
        return own
    if footers.may_hold_disclaimer(text) and footers.has_cue(words(text)):
        zones = zoned(text, own)[1]
        if min(zones) >= Zone.STATIONERY:
            return min(zones)
    is_logo = _UNNAMED.match(attachment.name) and (
        len(text.split()) < _LONGEST_LOGO or _ADVERTISING.search(text)
    )
    return Zone.STATIONERY if is_logo or _STATIONERY_NAME.search(attachment.name) else own


def zoned(text: str, zone: int, closing: bool = False) -> tuple[list[str], list[int]]:
    """The text's words, and the zone of each: `zone`, or a later one where they are stationery.

    With `closing`, its last paragraphs are in the closing zone.
    """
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
        zone = Zone.STATIONERY if _ADVERTISING.search(footer) else Zone.CLOSING
        zones[-count:] = [max(each, zone) for each in zones[-count:]]
    return said, zones


def _pieces(paragraph: str, zone: int) -> Iterator[tuple[list[str], int]]:
    if len(paragraph) < _LONGEST_PARAGRAPH and footers.may_hold_disclaimer(paragraph):
        sentences = footers.sentences(paragraph)
        standard = [footers.is_disclaimer(words(each)) for each in sentences]
        if any(standard):
            for index, sentence in enumerate(sentences):
                if standard[index]:
                    yield words(sentence), DISCLAIMER
                else:
                    is_footer = any(standard[max(0, index - _FOOTER_SENTENCES) : index])
                    is_footer = is_footer or footers.has_cue(words(sentence))
                    yield from _lines(sentence, _in_footer(sentence, zone) if is_footer else zone)
            return
    is_notice = len(paragraph) < _LONGEST_NOTICE and footers.NOTICE.search(paragraph)
    yield from _lines(paragraph, max(zone, Zone.STATIONERY) if is_notice else zone)


def _in_footer(sentence: str, zone: int) -> int:
    """Advice may follow a disclaimer in the same paragraph, but it has words of its own."""
    said = words(sentence)
    is_stock = sum(word in footers.STOCK for word in said) >= _FOOTER_SHARE * len(said)
    return max(zone, Zone.STATIONERY if is_stock else Zone.CLOSING)


def _lines(paragraph: str, zone: int) -> Iterator[tuple[list[str], int]]:
    lines = paragraph.splitlines()
    # A signature is a few short lines, with a way to reach someone among them.
    start = len(lines)
    while start and len(lines) - start < _SIGNATURE_LINES and _is_label(lines[start - 1]):
        start -= 1
    if not (len(lines) - start > 1 and any(map(footers.CONTACT.search, lines[start:]))):
        start = len(lines)
    for index, line in enumerate(lines):
        if len(line) > _FLATTENED and footers.CONTACT.search(line):
            # Its signatures and headers are the stretches with no small word.
            for _, parts in groupby(line.split(), lambda part: _small_words(part.rstrip(".,"))):
                stretch = " ".join(parts)
                is_label = footers.CONTACT.search(stretch) or _FORWARDED.search(stretch)
                yield words(stretch), max(zone, Zone.STATIONERY) if is_label else zone
        else:
            is_stationery = index >= start or _is_header(line)
            yield words(line), max(zone, Zone.STATIONERY) if is_stationery else zone


def _is_header(line: str) -> bool:
    if not (_HEADER_LINE.match(line) or line.count("@") > 1):
        return False
    is_subject = line.lstrip("> \t").lower().startswith("subject:") and len(line) <= _FLATTENED
    return is_subject or _small_words(line) <= 4


def _small_words(line: str) -> int:
    """How many words are in lower case. A sentence has many, and a signature or a header few."""
    return sum(part.isalpha() and part.islower() for part in line.split())


def _is_label(line: str) -> bool:
    """A name, a title or an address, rather than a line of a sentence."""
    return len(line.split()) <= _LABEL_WORDS and _small_words(line) <= 2
