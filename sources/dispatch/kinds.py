"""Chooses the parser for a file. Names and media types are often wrong, so its bytes come first.

The larger parsers are imported when first needed, since much mail needs none of them.
"""

import re
from collections.abc import Callable

from sources.content import Content
from sources.documents.calendar import add_calendar
from sources.documents.html import html_text, page_source
from sources.documents.metafiles import add_metafile, is_metafile
from sources.documents.rtf import rtf_text
from sources.errors import UnreadableError
from sources.files.origin import Origin, suffix_of
from sources.files.packing import decompressed
from sources.files.signatures import OLE, TNEF, UTF16_MARKS, ZIP, is_binary, is_tar
from sources.files.streams import File
from sources.messages.bodies import add_body, add_checked, check_letters
from sources.messages.mbox import holds_messages, messages
from sources.messages.mime import add_message
from sources.text.charsets import decode
from sources.text.headers import looks_like_mime

_RTF = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,100}\{\\rtf")
_PROLOG = r"(?s)(?:<\?.*?\?>\s*|<!--.*?-->\s*)*+"
_PAGE = re.compile(_PROLOG + r"(?i:<(?:!doctype +)?(?:html|svg|head|body|meta|table|div)[\s>])")
_PAGES = (".htm", ".html", ".xhtml", ".svg")
_FLAT_DOCUMENT = re.compile(
    _PROLOG + r"<(?:\w+:wordDocument|pkg:package|Workbook|office:document)\s"
)
_MESSAGES = (".eml", ".msg", ".mht", ".mhtml")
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
        from sources.documents.office97.compound import add_compound

        add_compound(content, data)
    elif data.startswith(ZIP):
        from sources.documents.xml.packages import add_zip

        add_zip(content, data)
    elif is_tar(data):
        from sources.documents.archives import add_tar

        add_tar(content, data)
    elif is_metafile(data):
        add_metafile(content, data)
    elif b"%PDF-" in data[:1024]:
        from sources.documents.pdf.reading import add_pdf

        add_pdf(content, data)
    elif (unpacked := decompressed(file)) is not file:
        content.count_part()
        inside = File(unpacked.origin, content.budget.unpacking(unpacked.blocks())).whole()
        content.add_file(unpacked.origin.name, inside)
    elif _RTF.match(data):
        add_checked(content, rtf_text(content, data))
    elif data and suffix in _NEVER_TEXT:
        raise UnreadableError("damaged")
    elif is_binary(data) and not (charset or "").startswith("utf-16"):
        raise UnreadableError("an unsupported kind of file")
    else:
        _parse_text(content, suffix, data, media_type, charset)


def _parse_text(
    content: Content, suffix: str, data: bytes, media_type: str, charset: str | None
) -> None:
    start = decode(data[:4096]) if data.startswith(UTF16_MARKS) else None
    start = (start or data[:4096].decode(errors="replace")).lstrip("\ufeff \t\r\n")
    if _FLAT_DOCUMENT.match(start):
        from sources.documents.xml.packages import add_flat

        add_flat(content, data)
    elif media_type == "text/html" or suffix in _PAGES or _PAGE.match(start):
        add_checked(content, html_text(content, page_source(data, charset)))
    elif start.upper().startswith(("BEGIN:VCALENDAR", "BEGIN:VCARD")):
        add_calendar(content, decode(data, charset))
        check_letters(content, "\n".join(content.texts))
    elif start.startswith("%!PS"):
        content.add_text(decode(data, charset))
        content.faults.append("PostScript, whose pages are not drawn")
    else:
        add_body(content, decode(data, charset))


def message_parser(name: str, data: bytes) -> Callable[[Content, bytes], None] | None:
    """The parser for this file, if it is an email."""
    suffix = suffix_of(name)
    if data.startswith(TNEF):
        from sources.outlook.tnef import add_tnef

        return add_tnef
    if data.startswith(OLE):
        from sources.outlook.msg import add_msg, is_msg

        return add_msg if suffix in (".msg", ".oft") or is_msg(data) else None
    if suffix in _MESSAGES or looks_like_mime(data[:16384].decode("latin-1")):
        return add_message
    return None
