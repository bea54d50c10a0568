"""Adds the text of a body, and looks for the signs that it is not whole or not legible."""

import re
from functools import reduce

from sources.content import Content
from sources.messages import stub_notes
from sources.messages.encoded import without_encoded_files
from sources.text.garbled import GARBLED, looks_garbled, repaired
from sources.text.headers import encoded_words
from sources.text.words import with_new_lines


def add_body(content: Content, text: str) -> None:
    """Add a body, which may hold ciphertext, whole encoded files, or a note in place of them."""
    if "-----BEGIN PGP MESSAGE-----" in text:
        text = re.sub(r"(?s)-----BEGIN PGP MESSAGE-----.*?(END PGP MESSAGE-----|\Z)", "", text)
        content.faults.append("encrypted")
    text = repaired(without_encoded_files(content, text))
    content.faults += stub_notes.in_body(text)
    if content.notes:
        content.faults += stub_notes.in_links(content.notes)
    if "=?" in text:
        # The headers of a message that was forwarded as text.
        for words in encoded_words(text):
            content.add_note(words)
    check_letters(content, text)
    content.add_text(text)


def add_versions(content: Content, versions: list[str]) -> None:
    """Add the plain and formatted versions of one body, which should agree but may not."""
    add_body(content, reduce(with_new_lines, versions, ""))


def add_checked(content: Content, text: str) -> None:
    """Add the text of a file whose character set may be missing or wrong, as a body's may."""
    text = repaired(text)
    check_letters(content, text)
    content.add_text(text)


def check_letters(content: Content, text: str) -> None:
    if looks_garbled(text):
        content.faults.append(GARBLED)
