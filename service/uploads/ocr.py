"""How the service reads scans. Its workers and their children inherit this in the environment."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from sources.ocr import pool
from sources.options import ReadOptions

_OFF, _LANGUAGES = "MAILSIFT_NO_OCR", "MAILSIFT_OCR_LANGUAGES"


def choose(options: ReadOptions) -> None:
    os.environ[_OFF] = "0" if options.ocr else "1"
    os.environ[_LANGUAGES] = options.ocr_languages


def chosen() -> ReadOptions:
    return ReadOptions(
        ocr=os.environ.get(_OFF) != "1",
        ocr_languages=os.environ.get(_LANGUAGES) or ReadOptions().ocr_languages,
    )


@contextmanager
def for_upload(pages: int, seconds: int) -> Iterator[ReadOptions]:
    """The options to start from. All that is read in the block shares the limits."""
    with pool.limited(pages, seconds):
        yield chosen()
