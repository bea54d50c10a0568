"""A text file of passwords, one a line. No error quotes a password."""

from sources import limits
from sources.errors import InputError
from sources.text.charsets import decode, file_encoding, unix_lines

MOST_PASSWORDS = 1_000
MOST_BYTES = limits.MB


def parse_passwords(data: bytes) -> tuple[str, ...]:
    text = decode(data, (file_encoding(data) or "").replace("_", "-"))
    if len(data) > MOST_BYTES or "\0" in text or data.startswith((b"PK\x03\x04", b"{\\rtf")):
        raise InputError("The passwords must be in a plain text file of up to 1 MB, one a line.")
    lines = dict.fromkeys(line for line in unix_lines(text).split("\n") if line.strip())
    if not lines:
        raise InputError("The file of passwords is empty.")
    if len(lines) > MOST_PASSWORDS:
        raise InputError(f"The file holds more than the limit of {MOST_PASSWORDS:,} passwords.")
    # Spaces around a password may be part of it, or may have been pasted with it.
    return tuple(lines | dict.fromkeys(map(str.strip, lines)))
