"""The formats of a volume. The command line imports this before it knows that it will run."""

from enum import StrEnum


class Format(StrEnum):
    PDF = "pdf"
    TIFF = "tiff"
    NATIVE = "native"
