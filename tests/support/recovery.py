"""Compares the words read from sample attachments with their reference texts."""

import re
from collections import Counter
from collections.abc import Iterator
from email.message import EmailMessage
from pathlib import Path

from sources.reader import read_upload


def word_recovery(data: Path) -> Iterator[tuple[str, float]]:
    """The share of each reference text's words, repeats counted, that come out. Scans aside."""
    for path in sorted((data / "formats/attachments").iterdir()):
        reference = path.with_suffix(".txt")
        if path != reference and reference.exists() and "ocr" not in path.name:
            message = EmailMessage()
            message["Subject"] = "Attached"
            message.add_attachment(path.read_bytes(), "application", "octet-stream")
            [read] = read_upload("sample.eml", message.as_bytes())
            wanted = _words(reference.read_text("utf-8"))
            yield path.name, (wanted & _words(read.content)).total() / wanted.total()


def _words(text: str) -> Counter[str]:
    """Letters only: the references print a sheet's error cells as their numeric codes."""
    return Counter(re.findall(r"[^\W\d_]+", text.lower()))
