"""The text of a file. Names and media types lie, so its content decides where it can."""

import re
from collections.abc import Callable

from sources.charsets import decode
from sources.documents.markup import html_text, page_source, rtf_text
from sources.errors import UnreadableError
from sources.files.archives import decompressed
from sources.files.mbox import holds_messages, messages
from sources.files.origin import Origin, suffix_of
from sources.files.streams import File
from sources.headers import decode_base64, looks_like_mime
from sources.messages.drafts import SCANNED, Draft

OLE, TNEF = b"\xd0\xcf\x11\xe0", b"\x78\x9f\x3e\x22"

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x13\x15-\x19]")
_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,100}<(?:!doctype )?html", re.IGNORECASE)
_NEVER_TEXT = (".pdf", ".docx", ".xlsx", ".pptx", ".zip")


def add_document(
    draft: Draft, name: str, data: bytes, media_type: str, charset: str | None
) -> None:
    from sources.documents import office, office97
    from sources.messages.attachments import attach_file

    suffix = suffix_of(name)
    file = File(Origin("", "", name), [data])
    if suffix in (".rpmsg", ".pgp", ".gpg"):
        raise UnreadableError("encrypted")
    if holds_messages(data, suffix):
        for message in messages(data):
            draft.count_part()
            attach_file(draft, "message.eml", message)
    elif add := message_reader(name, data):
        add(draft, data)
    elif data.startswith(OLE):
        office97.add_binary(draft, data)
    elif data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        office.add_zip(draft, data)
    elif b"%PDF-" in data[:1024]:
        _add_pdf(draft, data)
    elif (unpacked := decompressed(file)) is not file:
        draft.count_part()
        content = File(unpacked.origin, draft.budget.unpacking(unpacked.blocks())).whole()
        attach_file(draft, unpacked.origin.name, content)
    elif data.startswith(b"{\\rtf"):
        draft.add_text(rtf_text(draft, data))
    elif data and suffix in _NEVER_TEXT:
        raise UnreadableError("damaged")
    elif is_binary(data) and not (charset or "").startswith("utf-16"):
        raise UnreadableError("an unsupported kind of file")
    elif media_type == "text/html" or suffix in (".htm", ".html") or _HTML.match(data):
        draft.add_text(html_text(draft, page_source(data, charset)))
    elif data.startswith((b"BEGIN:VCALENDAR", b"BEGIN:VCARD")):
        _add_calendar(draft, decode(data, charset))
    else:
        draft.add_body(decode(data, charset))


def message_reader(name: str, data: bytes) -> Callable[[Draft, bytes], None] | None:
    """The function that adds this file to a draft, if the file is an email."""
    suffix = suffix_of(name)
    if data.startswith(TNEF):
        from sources.outlook.tnef import add_tnef

        return add_tnef
    if data.startswith(OLE):
        from sources.outlook.msg import add_msg, is_msg

        return add_msg if suffix in (".msg", ".oft") or is_msg(data) else None
    if suffix in (".eml", ".msg", ".mht", ".mhtml") or looks_like_mime(
        data[:16384].decode("latin-1")
    ):
        from sources.messages.mime import add_message

        return add_message
    return None


def is_binary(data: bytes) -> bool:
    sample = data[:8192].rstrip(b"\0")
    is_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return not is_utf16 and len(_CONTROL.findall(sample)) * 100 > len(sample)


def _add_pdf(draft: Draft, data: bytes) -> None:
    from sources.documents import pdf
    from sources.isolated import isolated
    from sources.messages.attachments import attach_file

    text, has_scans, files = isolated(pdf.contents, data)
    draft.add_text(text)
    if has_scans:
        draft.faults.append(SCANNED)
    for name, content in files:
        draft.count_part()
        draft.budget.unpack(len(content))
        attach_file(draft, name, content)


def _add_calendar(draft: Draft, text: str) -> None:
    """RFC 5545: an invitation's lines are folded in the middle of words."""
    from sources.messages.attachments import attach_file

    lines = []
    for line in re.sub(r"\r?\n[ \t]", "", text).splitlines():
        name, _, value = line.partition(":")
        if re.match(r"(?i)(ATTACH|PHOTO|LOGO);.*ENCODING=B", name):
            draft.count_part()
            attach_file(draft, "", decode_base64(value.encode()), inline=name[0] not in "Aa")
        else:
            lines.append(re.sub(r"\\[nN]", "\n", line))
    draft.add_text("\n".join(lines))
