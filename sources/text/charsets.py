"""Decodes bytes as text."""

import codecs
import re
from contextlib import suppress
from functools import lru_cache

import webencodings

_ASCII = ("us-ascii", "ascii", "ansi_x3.4-1968")
# Charsets of mail that the web, and so the library, does not know, or knows only in part.
_MAIL_ONLY = {"unicode-1-1-utf-7": "utf-7", "hz-gb-2312": "hz", "iso-2022-jp": "iso2022_jp_ext"}
_MAIL_ONLY |= dict.fromkeys(["gb2312", "gbk", "cp936"], "gb18030")
_FOR_MAIL = re.compile(r"cp\d+|mac-.*|iso2022.*|euc.*|utf-(7|32.*)|johab|koi8.*|shift_jis.*")
# In these, bytes that look like ASCII may stand for other letters.
_SEVEN_BIT = re.compile(r"utf-(7|16|32)|hz|iso2022|cp(037|273|424|500|875|1026|1140)")
_EAST_ASIAN = ("gb18030", "cp949", "cp932", "big5hkscs", "euc_jp")
_BYTES_TO_PROVE_UTF_8 = 8
_TO_JAPANESE = re.compile(rb"\x1b\$[@B]")
_NOT_ASCII = bytes(range(128, 256))


def file_encoding(sample: bytes) -> str | None:
    """Whether a file is in UTF-8, UTF-16 or Windows-1252.

    The library is not offered more, since it would then often mistake accents for other letters.
    """
    if sample.isascii():
        return "utf_8"
    from charset_normalizer import from_bytes

    fits = from_bytes(
        sample,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        # The marks of a load file look like noise to it, so nothing is too noisy.
        threshold=float("inf"),
        preemptive_behaviour=False,
    )
    # Nearly any bytes fit Windows-1252, and almost none fit the others by chance.
    return min((fit.encoding for fit in fits), key=lambda name: name == "cp1252", default=None)


def decode(data: bytes, label: str | None = None) -> str:
    """Text in the declared charset, unless its bytes show that the label is wrong."""
    codec = _codec(label.lower()) if label else None
    if data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        codec = codec if codec and codec.startswith("utf-32") else None
        return (
            data.decode(codec, "replace") if codec else str(webencodings.decode(data, "utf-8")[0])
        )
    # Word labels its pages "unicode" however they are saved, and real UTF-16 has zero bytes.
    if (
        codec
        and _SEVEN_BIT.match(codec)
        and (b"\0" in data or not codec.startswith("utf-16") or codec == "utf-16-be")
    ):
        return data.decode(codec, "replace")
    if data.isascii():
        is_japanese = b"\x1b" in data and _TO_JAPANESE.search(data)
        return data.decode("iso2022_jp_ext" if is_japanese else "ascii", "replace")
    with suppress(UnicodeDecodeError):
        text = data.decode()
        # Almost no other text is valid UTF-8 by chance, but for a word or two of Chinese or Korean.
        is_short = len(data) - len(data.translate(None, _NOT_ASCII)) < _BYTES_TO_PROVE_UTF_8
        if not (is_short and codec in _EAST_ASIAN):
            return text
    if codec is None or codec.startswith("utf-"):
        # Mail often calls any 8-bit text ASCII or UTF-8. Damaged UTF-8 still has whole letters.
        codec = "cp1252" if data.decode("utf-8", "ignore").isascii() else _nearer(data)
    return data.decode(codec, "replace")


def _nearer(data: bytes) -> str:
    """UTF-8 if that gives more whole letters than broken ones, and else Windows-1252."""
    text = data.decode("utf-8", "replace")
    lost = text.count("\ufffd")
    whole = len(text) - len(text.encode("ascii", "ignore")) - lost
    return "utf-8" if whole >= lost else "cp1252"


@lru_cache(maxsize=256)
def _codec(label: str) -> str | None:
    """Python's name for a declared character set. None for ASCII, or one that is unknown."""
    if label in _ASCII or label in _MAIL_ONLY:
        return _MAIL_ONLY.get(label)
    known = webencodings.lookup(label)
    if known and known.name not in ("replacement", "x-user-defined"):
        return _MAIL_ONLY.get(known.name, str(known.codec_info.name))
    with suppress(LookupError, ValueError):
        name = codecs.lookup(label.removeprefix("x-").replace("windows-", "cp")).name
        return name if _FOR_MAIL.fullmatch(name) else None
    return None


def valid(text: str) -> str:
    """Text with no lone surrogate, which no file or database would take."""
    return (
        text
        if text.isascii()
        else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
