"""Which attached files count as content, and which only wrap or decorate the message."""

import binascii
import re
from functools import partial

from sources import limits
from sources.documents.kinds import TNEF, add_document, is_binary
from sources.files.origin import suffix_of
from sources.headers import decode_base64
from sources.messages.drafts import SCANNED, Draft

REMOVED = "empty, or taken out of the message"

_PICTURE = re.compile(rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM....\0{4}|RIFF....WEBP")
# The names that mail programs give to the pictures in a signature.
_LOGO_NAME = re.compile(r"(image\d{3}|att\d+|outlook-[\w-]+)\.(png|gif|jpe?g)$", re.IGNORECASE)
_SIGNATURE = re.compile(r"(pkcs7|pgp)-signature$|applefile$")
_UUENCODED = re.compile(r"^begin [0-7]{3,4} ([^\n]{1,200})\n((?:[ -`]{1,62}\n)+)\n?end$", re.M)
# A bounce, or a message forwarded as plain text, shows the parts of the first one undecoded.
_BASE64 = re.compile(
    r"(?i)(content-transfer-encoding: *base64 *\n(?:[> ]*+[^\n]{1,200}\n){0,8}?[> ]*+\n)"
    r"((?:[> ]*+[a-z0-9+/]{40,}+=*+ *(?:\n|\Z))++(?:[> ]*+[a-z0-9+/]++=*+(?:\n|\Z))?)"
)
_BINHEX = "(This file must be converted with BinHex"


def attach_file(
    draft: Draft,
    name: str,
    data: bytes,
    media_type: str = "application/octet-stream",
    charset: str | None = None,
    inline: bool = False,
) -> None:
    suffix = suffix_of(name)
    inner = draft.inner()
    if not data and suffix not in ("", ".txt", ".htm", ".html"):
        # Archiving programs and Apple Mail keep the file elsewhere, and leave its name.
        inner.faults.append(REMOVED)
    elif data.startswith(TNEF) or suffix == ".p7m" or media_type.endswith("pkcs7-mime"):
        _unwrap(draft, inner, data)
        if inner.texts or inner.attachments or not inner.faults:
            return
    elif _PICTURE.match(data) or (media_type.startswith("image/") and is_binary(data)):
        if (inline or _LOGO_NAME.match(name)) and _may_be_logo(data):
            draft.has_logos = True
        else:
            inner.faults.append(SCANNED)
    elif suffix != ".p7s" and not _SIGNATURE.search(media_type):
        with inner.guarded():
            inner.check_depth()
            add_document(inner, name, data, media_type, charset)
    draft.attach(name, inner, media_type, data)


def _may_be_logo(picture: bytes) -> bool:
    """Some programs send every picture inline. A fax is a small TIFF, a screenshot a wide PNG."""
    if picture.startswith(b"\x89PNG"):
        width, height = int.from_bytes(picture[16:20]), int.from_bytes(picture[20:24])
        if min(width, height) > limits.LOGO_PIXELS:
            return False
    return len(picture) <= limits.LOGO_BYTES and not picture.startswith((b"II", b"MM"))


def attach_typed_files(draft: Draft, body: str) -> str:
    """Attach the files that stand encoded in a body, and return the rest of it."""
    if _BINHEX in body:
        draft.faults.append("a BinHex file, which is not supported")
    body = _UUENCODED.sub(partial(_attach_uuencoded, draft), body)
    return _BASE64.sub(partial(_attach_base64, draft), body)


def _attach_base64(draft: Draft, found: re.Match[str]) -> str:
    draft.count_part()
    attach_file(draft, "", decode_base64(found[2].encode()), inline=True)
    return found[1]


def _attach_uuencoded(draft: Draft, found: re.Match[str]) -> str:
    draft.count_part()
    name, lines = found.groups()
    # A line's first character gives its length, and some programs pad beyond it.
    trimmed = (
        line[: ((ord(line[0]) - 32) % 64 * 4 + 5) // 3] for line in lines.split("\n") if line
    )
    attach_file(draft, name.strip(), b"".join(map(binascii.a2b_uu, trimmed)))
    return ""


def _unwrap(draft: Draft, inner: Draft, data: bytes) -> None:
    """winmail.dat and S/MIME hold the body and the attachments of the message they come with."""
    from sources.messages.smime import add_smime
    from sources.outlook.tnef import add_tnef

    with inner.guarded():
        inner.check_depth()
        (add_tnef if data.startswith(TNEF) else add_smime)(inner, data)
    draft.merge(inner)
