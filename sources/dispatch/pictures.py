"""Tells decoration from the pictures that may hold words, and adds what OCR reads in them."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256

from sources import limits
from sources.content import SCANNED, Child, Content, Picture
from sources.errors import UnreadableError
from sources.files.signatures import picture_size
from sources.ocr import tesseract
from sources.ocr.ahead import readings
from sources.ocr.jobs import Job, Reading, measure, shows_text
from sources.processes.isolated import isolated
from sources.text.words import lines_not_in

OCR_HEADING = "[OCR]"
"""The line before recognised text that stands in a body, or after a document's own text."""

_TIFF = (b"II", b"MM")
_ONE_FRAME = (b"\xff\xd8", b"BM")
_TOO_SMALL_FOR_A_SCAN = 20_000
"""Bytes, for a picture whose pixels cannot be counted."""
_PAGE_WIDTH = 800
_TILES = 6
_PAGES_NAMED = 5
_FEWEST_PIXELS_FOR_A_SENTENCE = 1_200
_LOGOS_REMEMBERED = 128
"""The same few logos stand under most of a firm's mail."""


def read_pictures(content: Content) -> None:
    """A picture may hold words, so one that is not read is a fault unless it is decoration."""
    pictures, content.pictures = content.pictures, []
    program = tesseract.program() if content.budget.options.ocr else None
    strips = _strips(picture.data for picture in pictures)
    jobs: list[Job] = []
    digests: dict[bytes, bytes] = {}
    for picture in pictures:
        may_be_logo = picture.place == "inline" or (picture.place == "document" and content.texts)
        is_decoration = bool(may_be_logo) and _is_small(picture, strips)
        if is_decoration and not program:
            is_decoration = not _is_screenshot(picture.data)
        content.has_logos |= is_decoration
        if program and picture.data:
            if picture.data not in digests:
                digests[picture.data] = sha256(picture.original or picture.data).digest()
            languages = content.budget.options.ocr_languages
            jobs += [
                Job(digests[picture.data], page, program, languages, is_decoration, picture.data)
                for page in ([0] if is_decoration else _pages(content, picture))
            ]
        elif not is_decoration:
            content.faults.append(SCANNED)
    if jobs := _within_limit(content, list(dict.fromkeys(jobs))):
        began = time.monotonic()
        found = readings(jobs)
        # OCR has limits of its own, and a long scan takes longer than a message may.
        content.budget.started += time.monotonic() - began
        _add(content, jobs, found)


def with_strips_marked(children: list[Child]) -> list[Child]:
    """Mark the strips of a scan, each of which would pass for a logo once it is read by itself."""
    strips = _strips(child.data for child in children if child.data)

    def is_strip(child: Child) -> bool:
        size = picture_size(child.data or b"")
        return size is not None and strips[size[0]] > limits.LOGO_AREA

    return [
        replace(each, is_strip=True) if strips and is_strip(each) else each for each in children
    ]


def _strips(files: Iterable[bytes]) -> Counter[int]:
    """For each width, the pixels of the pictures that may be the strips or tiles of one scan."""
    sizes = list(filter(None, map(picture_size, files)))
    counts = Counter(width for width, _ in sizes)
    found: Counter[int] = Counter()
    for width, height in sizes:
        if (width >= _PAGE_WIDTH and counts[width] > 1) or counts[width] >= _TILES:
            found[width] += width * height
    return found


def _is_small(picture: Picture, strips: Counter[int]) -> bool:
    """Some programs send every picture inline, and a scan of few bytes still has many pixels."""
    data = picture.data
    if picture.page is not None or not 0 < len(data) <= limits.LOGO_BYTES or data.startswith(_TIFF):
        return False
    if size := picture_size(data):
        width, height = size
        return max(width * height, strips[width]) <= limits.LOGO_AREA
    try:
        pixels, _ = isolated(measure, data)
    except UnreadableError as error:
        return len(data) < _TOO_SMALL_FOR_A_SCAN and "limit" not in str(error)
    return pixels <= limits.LOGO_AREA


@lru_cache(maxsize=_LOGOS_REMEMBERED)
def _is_screenshot(data: bytes) -> bool:
    """OCR reads even a logo. Without it, a picture with lines of text must not pass for one."""
    size = picture_size(data)
    if size and size[0] * size[1] < _FEWEST_PIXELS_FOR_A_SENTENCE:
        return False
    try:
        return isolated(shows_text, data)
    except UnreadableError:
        # No mail program could show it either.
        return False


def _pages(content: Content, picture: Picture) -> range:
    """The pages or frames of this picture that OCR should read."""
    if picture.page is not None:
        return range(picture.page, picture.page + 1)
    if picture.data.startswith(_ONE_FRAME):
        return range(1)
    try:
        _, frames = isolated(measure, picture.data)
    except UnreadableError as error:
        content.faults.append(f"{SCANNED} ({error})")
        return range(0)
    if frames > 1 and not picture.data.startswith(_TIFF):
        content.faults.append(f"{SCANNED} (only the first frame of an animation was read)")
        return range(1)
    return range(min(frames, limits.OCR_PAGES + 1))


def _within_limit(content: Content, jobs: list[Job]) -> list[Job]:
    room = max(0, limits.OCR_PAGES - content.budget.ocr_pages)
    content.budget.ocr_pages += len(jobs)
    if len(jobs) > room:
        content.faults.append(f"{SCANNED} (past the limit of {limits.OCR_PAGES:,} pages of OCR)")
    return jobs[:room]


def _add(content: Content, jobs: list[Job], found: list[Reading]) -> None:
    pages: defaultdict[str, list[int]] = defaultdict(list)
    for job, reading in zip(jobs, found, strict=True):
        if reading.fault:
            pages[reading.fault].append(job.page + 1)
    # Only the pages of one file have numbers that mean something.
    is_paged = len({job.digest for job in jobs}) == 1 and any(job.page for job in jobs)
    for fault, numbers in pages.items():
        content.faults.append(f"{SCANNED} ({_named(numbers) if is_paged else ''}{fault})")
    text = "\n\n".join(reading.text for reading in found if reading.text)
    if not (text or pages or all(job.is_decoration for job in jobs)):
        # A blank page among others is the back of a sheet. One alone may be too faint to read.
        content.faults.append(f"{SCANNED} (OCR found no words)")
    if text and (known := "\n".join(content.texts)):
        # A scan may have been recognised before, and a document may have a picture of itself.
        text = lines_not_in(known, text)
    if text:
        is_mixed = content.texts or content.fields
        content.add_text(f"{OCR_HEADING}\n{text}" if is_mixed else text)
        content.ocr = True


def _named(numbers: list[int]) -> str:
    shown = ", ".join(map(str, numbers[:_PAGES_NAMED]))
    more = f" and {len(numbers) - _PAGES_NAMED:,} more" if numbers[_PAGES_NAMED:] else ""
    return f"page{'s' if numbers[1:] else ''} {shown}{more}: "
