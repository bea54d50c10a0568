"""Which attached files count as content, and which only wrap or decorate the message."""

import binascii
import re

from sources import limits
from sources.documents.kinds import TNEF, add_document, is_binary, suffix_of
from sources.messages.drafts import SCANNED, Draft

_PICTURE = re.compile(rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM....\0{4}|RIFF....WEBP")
# The names that mail programs give to the pictures in a signature.
_LOGO_NAME = re.compile(r"(image\d{3}|att\d+|outlook-[\w-]+)\.(png|gif|jpe?g)$", re.IGNORECASE)
_SIGNATURE = re.compile(r"(pkcs7|pgp)-signature$|applefile$")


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
    if data.startswith(TNEF) or suffix == "p7m" or media_type.endswith("pkcs7-mime"):
        _unwrap(draft, inner, data)
        if inner.texts or inner.attachments or not inner.faults:
            return
    elif _PICTURE.match(data) or (media_type.startswith("image/") and is_binary(data)):
        # A fax is a small TIFF, and some programs send every picture inline.
        is_small = len(data) <= limits.LOGO_BYTES and not data.startswith((b"II", b"MM"))
        if is_small and (inline or _LOGO_NAME.match(name)):
            draft.has_logos = True
        else:
            inner.faults.append(SCANNED)
    elif suffix != "p7s" and not _SIGNATURE.search(media_type):
        with inner.guarded():
            inner.check_depth()
            add_document(inner, name, data, media_type, charset)
    draft.attach(name, inner, media_type, data)


def attach_uuencoded(draft: Draft, name: str, lines: str) -> str:
    """Attach a file that was typed into the body. Returns what stays in its place."""
    draft.count_part()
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
