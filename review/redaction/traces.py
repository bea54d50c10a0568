"""Looks for redacted words in the bytes of a file, where no reader may have seen them."""

from review.privilege import unpacking
from review.redaction.matching import Finder


def shows(content: bytes, finder: Finder) -> bool:
    """A file that cannot be unpacked whole may show anything."""
    try:
        parts = unpacking.parts("", content) if finder and content else ()
        return any(finder.matches(text) for part in parts for text in unpacking.texts(part))
    except unpacking.TooLargeError:
        return True
