"""Which parser reads a file. Names and media types lie, so its bytes decide where they can."""

import re
from collections.abc import Callable

from sources.charsets import decode
from sources.content import Content
from sources.documents import office, office97
from sources.documents.calendar import add_calendar
from sources.documents.markup import html_text, page_source, rtf_text
from sources.documents.pdf import add_pdf
from sources.errors import UnreadableError
from sources.files.origin import Origin, suffix_of
from sources.files.packing import decompressed
from sources.files.signatures import OLE, TNEF, ZIP, is_binary
from sources.files.streams import File
from sources.headers import looks_like_mime
from sources.messages.bodies import add_body
from sources.messages.mbox import holds_messages, messages
from sources.messages.mime import add_message
from sources.outlook.msg import add_msg, is_msg
from sources.outlook.tnef import add_tnef

_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,100}<(?:!doctype )?html", re.IGNORECASE)
_NEVER_TEXT = (".pdf", ".docx", ".xlsx", ".pptx", ".zip")


def parse(content: Content, name: str, data: bytes, media_type: str, charset: str | None) -> None:

    suffix = suffix_of(name)
    file = File(Origin("", "", name), [data])
    if suffix in (".rpmsg", ".pgp", ".gpg"):
        raise UnreadableError("encrypted")
    if holds_messages(data, suffix):
        for message in messages(data):
            content.count_part()
            content.add_file("message.eml", message)
    elif add := message_parser(name, data):
        add(content, data)
    elif data.startswith(OLE):
        office97.add_binary(content, data)
    elif data.startswith(ZIP):
        office.add_zip(content, data)
    elif b"%PDF-" in data[:1024]:
        add_pdf(content, data)
    elif (unpacked := decompressed(file)) is not file:
        content.count_part()
        inside = File(unpacked.origin, content.budget.unpacking(unpacked.blocks())).whole()
        content.add_file(unpacked.origin.name, inside)
    elif data.startswith(b"{\\rtf"):
        content.add_text(rtf_text(content, data))
    elif data and suffix in _NEVER_TEXT:
        raise UnreadableError("damaged")
    elif is_binary(data) and not (charset or "").startswith("utf-16"):
        raise UnreadableError("an unsupported kind of file")
    elif media_type == "text/html" or suffix in (".htm", ".html") or _HTML.match(data):
        content.add_text(html_text(content, page_source(data, charset)))
    elif data.startswith((b"BEGIN:VCALENDAR", b"BEGIN:VCARD")):
        add_calendar(content, decode(data, charset))
    else:
        add_body(content, decode(data, charset))


def message_parser(name: str, data: bytes) -> Callable[[Content, bytes], None] | None:
    """The parser for this file, if it is an email."""
    suffix = suffix_of(name)
    if data.startswith(TNEF):
        return add_tnef
    if data.startswith(OLE):
        return add_msg if suffix in (".msg", ".oft") or is_msg(data) else None
    if suffix in (".eml", ".msg", ".mht", ".mhtml") or looks_like_mime(
        data[:16384].decode("latin-1")
    ):
        return add_message
    return None
