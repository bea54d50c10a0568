"""Finds and decodes the strings in binary structures."""

import codecs
import re
from collections.abc import Iterator

from sources.content import Content

# UTF-16 as far as Arabic. Beyond that, any two bytes would pass for a letter.
_WIDE = re.compile(
    rb"(?s)(?:[ -~\xa0-\xff]\0|[\0-\x7f]\x01|[\x86-\xce]\x03|[\0-\x5f]\x04"
    rb"|[\xd0-\xea]\x05|[\x21-\x4a]\x06|[\x13\x14\x18\x19\x1c\x1d] ){3,}"
)
_NARROW = re.compile(rb"[ -~\xc0-\xfc]{5,}")
_WIDE_WORD = re.compile("[A-Za-z]{3}|[\u0386-\u064a]{4}")
_NARROW_WORD = re.compile(rb"[A-Za-z][a-z]{3}[a-z ]|[A-Z]{6}")
_CODE_PAGES = {1200: "utf-16-le", 10000: "mac-roman", 32768: "mac-roman", 65001: "utf-8"}


def note_strings(content: Content, data: bytes) -> None:
    """Note whatever reads as words in a structure that no parser takes apart."""
    for text in (*wide_strings(data), *_narrow_strings(data)):
        content.add_note(text)


def wide_strings(data: bytes) -> Iterator[str]:
    """The runs of UTF-16 that read as words."""
    for run in _WIDE.findall(data):
        text = _without_length(run.decode("utf-16-le"))
        if _WIDE_WORD.search(text):
            yield text


def _narrow_strings(data: bytes) -> Iterator[str]:
    for run in filter(_NARROW_WORD.search, _NARROW.findall(data)):
        yield _without_length(run.decode("cp1252"))


def _without_length(text: str) -> str:
    """The count that stands before a string may look like its first letter."""
    return text[1:] if ord(text[0]) in (len(text) - 1, len(text)) else text


def names(text: str) -> frozenset[str]:
    """A set of a format's names, from one string with spaces between them."""
    return frozenset(text.split())


def utf16(data: bytes) -> str:
    return data.decode("utf-16-le", "replace").rstrip("\0")


def codec_of(code_page: int) -> str:
    """Python's name for a Windows code page, or that of Windows-1252 if it has none."""
    try:
        return codecs.lookup(_CODE_PAGES.get(code_page, f"cp{code_page}")).name
    except LookupError:
        return "cp1252"


def codec_of_font(charset: int, otherwise: str) -> str:
    """Fonts in RTF and in metafiles name their script by these numbers."""
    pages = {77: 10000, 128: 932, 129: 949, 130: 1361, 134: 936, 136: 950, 161: 1253, 162: 1254}
    pages |= {163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}
    return codec_of(pages[charset]) if charset in pages else otherwise
