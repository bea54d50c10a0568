"""Bytes to text."""

import webencodings

_ASCII = ("us-ascii", "ascii", "ansi_x3.4-1968")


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
    declared = webencodings.lookup(label) if label and label.lower() not in _ASCII else None
    assumed = declared or ("cp1252" if file_encoding(data) == "cp1252" else "utf-8")
    text: str = webencodings.decode(data, assumed)[0]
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
