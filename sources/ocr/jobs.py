"""A page to read, and what the reader keeps of it.

The libraries are imported inside the functions, so that only the isolated process loads them.
"""

from dataclasses import dataclass, field

from sources.ocr.pages import MOST_DOUBT, as_text

_MOSTLY_NOISE = 0.8
"""With this much doubt, the unsure words are texture and not misread words."""


@dataclass(frozen=True, slots=True)
class Job:
    """One page for OCR. Equal jobs give the same reading, so each is done only once."""

    digest: bytes
    page: int
    program: str
    languages: str
    is_decoration: bool
    data: bytes = field(compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Reading:
    text: str = ""
    fault: str | None = None
    """Why a person should still look at the page."""


def measure(data: bytes) -> tuple[int, int]:
    """A picture's pixels and frames. Call it in an isolated process."""
    from sources.ocr import rasters

    return rasters.pixels(data), rasters.page_count(data)


def shows_text(data: bytes) -> bool:
    """Whether a small picture has more lettering than a logo. Call it in an isolated process."""
    from sources.ocr import lettering

    return lettering.shows_text(data)


def read(job: Job) -> Reading:
    """Recognise the page, and judge how far to trust that. Call it in an isolated process."""
    from sources.ocr.recognition import recognise

    page = recognise(
        job.data, job.page, job.program, job.languages, job.is_decoration, own_text=False
    )
    if page.is_blank or not page.is_doubtful:
        return Reading(page.text)
    sure = as_text(tuple(page.sure_words))
    if job.is_decoration and page.doubt <= MOST_DOUBT:
        return Reading(page.text)
    if job.is_decoration and not page.is_prose:
        return Reading(sure if page.doubt < _MOSTLY_NOISE else "")
    if not page.merit:
        return Reading("", "OCR found no words")
    if page.doubt <= MOST_DOUBT:
        return Reading(page.text, "OCR found no words in much of it")
    # A word read with little confidence may still be right, and may be counsel's name.
    return Reading(page.text if page.doubt < _MOSTLY_NOISE else sure, "OCR is unsure of the words")
