"""A body of plain text, and the files that stand encoded in it."""

import binascii
import re
from functools import partial, reduce

from sources.charsets import unix_lines
from sources.content import Content, with_new_lines
from sources.headers import decode_base64

_UUENCODED = re.compile(r"^begin [0-7]{3,4} ([^\n]{1,200})\n((?:[ -`]{1,62}\n)+)\n?end$", re.M)
# A bounce, or a message forwarded as plain text, shows the parts of the first one undecoded.
_BASE64 = re.compile(
    r"(?i)(content-transfer-encoding: *base64 *\n(?:[> ]*+[^\n]{1,200}\n){0,8}?[> ]*+\n)"
    r"((?:[> ]*+[a-z0-9+/]{40,}+=*+ *(?:\n|\Z))++(?:[> ]*+[a-z0-9+/]++=*+(?:\n|\Z))?)"
)
_BINHEX = "(This file must be converted with BinHex"


def add_body(content: Content, text: str) -> None:
    """A body, which may hold ciphertext or whole encoded files."""
    if "-----BEGIN PGP MESSAGE-----" in text:
        text = re.sub(r"(?s)-----BEGIN PGP MESSAGE-----.*?(END PGP MESSAGE-----|\Z)", "", text)
        content.faults.append("encrypted")
    if "ncoding:" in text or "BinHex" in text or ("\nend" in text and "begin " in text):
        text = _attach_typed_files(content, unix_lines(text))
    content.add_text(text)


def add_versions(content: Content, versions: list[str]) -> None:
    """Versions of one body, which should say the same and may not."""
    add_body(content, reduce(with_new_lines, versions, ""))


def _attach_typed_files(content: Content, body: str) -> str:
    """Attach the files that stand encoded in a body, and return the rest of it."""
    if _BINHEX in body:
        content.faults.append("a BinHex file, which is not supported")
    body = _UUENCODED.sub(partial(_attach_uuencoded, content), body)
    return _BASE64.sub(partial(_attach_base64, content), body)


def _attach_base64(content: Content, found: re.Match[str]) -> str:
    content.count_part()
    content.add_file("", decode_base64(found[2].encode()), inline=True)
    return found[1]


def _attach_uuencoded(content: Content, found: re.Match[str]) -> str:
    content.count_part()
    name, lines = found.groups()
    # A line's first character gives its length, and some programs pad beyond it.
    trimmed = (
        line[: ((ord(line[0]) - 32) % 64 * 4 + 5) // 3] for line in lines.split("\n") if line
    )
    content.add_file(name.strip(), b"".join(map(binascii.a2b_uu, trimmed)))
    return ""
