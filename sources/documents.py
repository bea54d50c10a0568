"""The text of attached files. Names and media types lie, so content decides where it can."""

import binascii
import io
import re
from collections.abc import Callable

from sources.charsets import decode
from sources.drafts import SCANNED, Draft
from sources.errors import UnreadableError
from sources.headers import looks_like_message

OLE, TNEF = b"\xd0\xcf\x11\xe0", b"\x78\x9f\x3e\x22"
MSG_STREAM = "__substg1.0_".encode("utf-16-le")

_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM....\0{4}|RIFF....WEBP", re.S
)
_LOGO_NAME = re.compile(r"(image|att|outlook-)[\w-]*\d*\.(png|gif|jpe?g|bmp)$", re.IGNORECASE)
_LOGO_BYTES = 100_000
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x13\x15-\x19]")
_SIGNATURE = re.compile(r"(x-)?(pkcs7|pgp)-signature$|applefile$")


def attach_file(
    draft: Draft,
    name: str,
    data: bytes,
    media_type: str = "application/octet-stream",
    charset: str | None = None,
    inline: bool = False,
) -> None:
    """Add a file to the draft. Some files are only wrappers around the message itself."""
    suffix = name.lower().rpartition(".")[2]
    if data.startswith(TNEF) or suffix == "p7m" or media_type.endswith("pkcs7-mime"):
        if _unwrapped(draft, data):
            return
    inner = draft.inner()
    is_picture = _PICTURE.match(data) or (media_type.startswith("image/") and _BINARY.search(data))
    if (
        is_picture
        and len(data) <= _LOGO_BYTES
        and (inline or _LOGO_NAME.match(name))
        and suffix not in ("tif", "tiff")
    ):
        draft.has_pictures = True
    elif is_picture:
        inner.faults.append(SCANNED)
    elif suffix != "p7s" and not _SIGNATURE.search(media_type):
        with inner.guarded():
            inner.check_depth()
            _add_content(inner, name, data, media_type, charset)
    draft.attach(name, inner, media_type, data)


def attach_uuencoded(draft: Draft, name: str, lines: str) -> str:
    """Attach a file that was typed into the body. Returns what stays in its place."""
    data = b"".join(
        binascii.a2b_uu(line[: 1 + ((ord(line[0]) - 32) % 64 * 4 + 2) // 3])
        for line in lines.split("\n")
        if line
    )
    draft.count_part()
    attach_file(draft, name.strip(), data)
    return ""


def message_reader(name: str, data: bytes) -> Callable[[Draft, bytes], None] | None:
    """The function that adds this file to a draft, if the file is an email."""
    suffix = name.lower().rpartition(".")[2]
    if data.startswith(TNEF):
        from sources.tnef import add_tnef

        return add_tnef
    if data.startswith(OLE):
        from sources.msg import add_msg, is_msg

        return add_msg if suffix in ("msg", "oft") or is_msg(data) else None
    if suffix in ("eml", "emlx", "msg", "mht", "mhtml") or looks_like_message(data):
        from sources.mime import add_message

        return add_message
    return None


def _unwrapped(draft: Draft, data: bytes) -> bool:
    """winmail.dat and S/MIME hold the body and the attachments of the message they come with."""
    from sources.smime import add_smime
    from sources.tnef import add_tnef

    inner = draft.inner()
    with inner.guarded():
        inner.check_depth()
        (add_tnef if data.startswith(TNEF) else add_smime)(inner, data)
    if inner.texts:
        known = draft.texts[:]
        draft.texts.clear()
        draft.add_versions(["\n".join(known), "\n".join(inner.texts)])
    draft.attachments += inner.attachments
    draft.faults += inner.faults
    return bool(inner.texts or inner.attachments or not inner.faults)


def _add_content(
    draft: Draft, name: str, data: bytes, media_type: str, charset: str | None
) -> None:
    from sources import markup, office
    from sources.archives import decompressed
    from sources.origin import Origin
    from sources.streams import File

    suffix = name.lower().rpartition(".")[2]
    file = File(Origin("", "", name), [data])
    if suffix == "p7m" or media_type.endswith("pkcs7-mime") or suffix in ("rpmsg", "pgp", "gpg"):
        raise UnreadableError("encrypted")
    if add := message_reader(name, data):
        add(draft, data)
    elif data.startswith(OLE):
        office.add_binary(draft, data)
    elif data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        _add_zip(draft, data)
    elif b"%PDF-" in data[:1024]:
        _add_pdf(draft, data)
    elif (unpacked := decompressed(file)) is not file:
        data = unpacked.whole()
        draft.budget.unpack(len(data))
        attach_file(draft, unpacked.origin.name, data)
    elif data.startswith(b"{\\rtf"):
        draft.add_text(markup.rtf_text(data))
    elif _is_binary(data, charset) or (data and suffix in _NEVER_TEXT):
        raise UnreadableError("damaged" if suffix in _NEVER_TEXT else "an unsupported kind of file")
    elif (
        media_type == "text/html"
        or suffix in ("htm", "html")
        or re.match(rb"(?i)\s*<(!doctype )?html", data)
    ):
        declared = re.search(rb"(?i)<meta[^>]{0,100}charset=[\"']?([\w-]+)", data[:2048])
        draft.add_text(
            markup.html_text(decode(data, charset or (declared[1].decode() if declared else None)))
        )
    else:
        draft.add_body(decode(data, charset))


_NEVER_TEXT = ("pdf", "docx", "xlsx", "pptx", "zip")


def _is_binary(data: bytes, charset: str | None) -> bool:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) or (charset or "").startswith("utf-16"):
        return False
    sample = data[:8192].rstrip(b"\0")
    return len(_BINARY.findall(sample)) * 100 > len(sample)


def _add_pdf(draft: Draft, data: bytes) -> None:
    from sources.isolated import isolated

    text, has_scans, files = isolated("pdf", data)
    draft.add_text(text)
    if has_scans:
        draft.faults.append(SCANNED)
    for name, content in files:
        draft.count_part()
        draft.budget.unpack(len(content))
        attach_file(draft, name, binascii.a2b_base64(content))


def _add_zip(draft: Draft, data: bytes) -> None:
    from zipfile import ZipFile

    from sources import office

    with ZipFile(io.BytesIO(data)) as archive:
        if office.is_package(archive):
            office.add_package(draft, archive, data)
            return
        for member in archive.infolist():
            if not member.is_dir() and not member.filename.startswith("__MACOSX/"):
                office.attach_member(draft, archive, member)
