"""Bytes to text."""

import codecs

import webencodings

_ASCII = ("us-ascii", "ascii", "ansi_x3.4-1968")
# Charsets of mail that the web, and so the library, does not know.
_MAIL_ONLY = {"unicode-1-1-utf-7": "utf-7", "hz-gb-2312": "hz", "ibm437": "437", "ibm850": "850"}
_MAIL_ONLY |= {name: name for name in ("utf-7", "iso-2022-kr", "cp437", "cp850", "cp852")}
_MAIL_ONLY |= {name: name for name in ("cp932", "cp936", "cp949", "cp950")}


def file_encoding(sample: bytes) -> str | None:
    """UTF-8, UTF-16 or Windows-1252. A wider choice turns accents into other letters."""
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
    """Text in the declared charset. Mail often calls any 8-bit text ASCII: that declares none."""
    label = (label or "ascii").lower()
    if label in _MAIL_ONLY:
        return codecs.decode(data, _MAIL_ONLY[label], "replace")
    declared = None if label in _ASCII else webencodings.lookup(label)
    # Word labels its pages "unicode" however they are saved, and real UTF-16 has zero bytes.
    if declared is None or (declared.name.startswith("utf-16") and b"\0" not in data):
        declared = "cp1252" if file_encoding(data) == "cp1252" else "utf-8"
    text: str = webencodings.decode(data, declared)[0]
    return text


def valid(text: str) -> str:
    """Text with no lone surrogate, which no file or database would take."""
    return (
        text
        if text.isascii()
        else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
