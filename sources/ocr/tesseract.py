"""Finds and runs the Tesseract program."""

import os
import re
import shutil
import subprocess
import sys
from functools import cache

from sources.errors import InputError, UnreadableError
from sources.ocr.pages import Word

_ORIENTATION = "osd"
_WORD_LEVEL = "5"


def program() -> str | None:
    """Its path, if it is installed. MAILSIFT_TESSERACT names one that is not on the PATH."""
    return _found(os.environ.get("MAILSIFT_TESSERACT") or "tesseract", os.environ.get("PATH"))


def install_command() -> str:
    commands = {
        "darwin": "brew install tesseract",
        "win32": "winget install UB-Mannheim.TesseractOCR",
    }
    return commands.get(sys.platform, "sudo apt install tesseract-ocr")


def languages() -> list[str]:
    """The codes of the languages that it can read, such as `eng`."""
    path = program()
    return [name for name in _data_files(path) if name != _ORIENTATION] if path else []


def checked_languages(given: str) -> str:
    """The codes joined by `+`. Tesseract would go on in silence without one that it lacks."""
    wanted = re.split(r"[+,\s]+", given.strip())
    if not program():
        raise InputError(f"Tesseract is not installed. Install it with `{install_command()}`.")
    if missing := [name for name in wanted if name not in languages()]:
        raise InputError(
            f"Tesseract has no language {missing[0]!r}. It has: {', '.join(languages())}. "
            "On Debian and Ubuntu each is a package, such as tesseract-ocr-deu."
        )
    return "+".join(wanted)


def finds_orientation(path: str) -> bool:
    return _ORIENTATION in _data_files(path)


def run(
    path: str, grey: bytes, size: tuple[int, int], languages: str, layout: int, seconds: int
) -> list[Word]:
    """The words in an image of one byte a pixel. `layout` is a page segmentation mode."""
    width, height = size
    # Tesseract takes input that is no image for a list of files and addresses to open, so it is
    # never given a sender's bytes.
    image = b"P5 %d %d 255\n" % size + grey
    command = [path, "stdin", "stdout", "-l", languages, "--psm", str(layout)]
    try:
        done = subprocess.run(
            [*command, "-c", "tessedit_create_tsv=1"],
            input=image,
            capture_output=True,
            # Its own threads gain little, and spin when every core has a page.
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise UnreadableError(f"OCR passed the limit of {seconds} seconds") from None
    if done.returncode:
        raise UnreadableError("Tesseract failed on it")
    words: list[Word] = []
    lines: dict[tuple[str, ...], int] = {}
    for row in done.stdout.decode(errors="replace").splitlines():
        cells = row.split("\t")
        if cells[0] == _WORD_LEVEL and (text := cells[11].strip()):
            left, top, across, down = map(int, cells[6:10])
            box = left / width, top / height, (left + across) / width, (top + down) / height
            line = lines.setdefault(tuple(cells[2:5]), len(lines))
            words.append(Word(text, float(cells[10]), line, box))
    return words


@cache
def _found(name: str, search_path: str | None) -> str | None:
    return shutil.which(name, path=search_path)


@cache
def _data_files(path: str) -> list[str]:
    listed = subprocess.run([path, "--list-langs"], capture_output=True, text=True)
    return listed.stdout.splitlines()[1:]
