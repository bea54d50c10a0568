"""Tells what kind of file an attachment is, by its bytes, since names and media types lie."""

import io
import re
import zipfile
from contextlib import suppress
from enum import Enum, auto

import olefile

from sources.dispatch.kinds import message_parser
from sources.files.origin import suffix_of
from sources.files.signatures import OLE, ZIP, is_binary, is_picture
from sources.record import Attachment


class Kind(Enum):
    TEXT = auto()
    RICH_TEXT = auto()
    """An attached message or a web page. Its text is set, and its file goes along for the rest."""
    PDF = auto()
    PICTURE = auto()
    OFFICE = auto()
    SPREADSHEET = auto()
    OTHER = auto()


_SHEETS = (".csv", ".tsv", ".xls")
_STREAMS = {
    "worddocument": ".doc",
    "powerpoint document": ".ppt",
    "workbook": ".xls",
    "book": ".xls",
}
_MEMBERS = {"word/": ".docx", "ppt/": ".pptx", "xl/": ".xls"}
_OPEN_DOCUMENT = {
    b"text": ".odt",
    b"presentation": ".odp",
    b"graphics": ".odg",
    b"spreadsheet": ".xls",
}
_MARKUP = re.compile(rb"<(?:!doctype|html|body|img|svg|\?xml)|BEGIN:V|^begin \d", re.I | re.M)


def kind_of(attachment: Attachment) -> Kind:
    data = attachment.original
    if not data:
        return Kind.TEXT
    if is_picture(data):
        return Kind.PICTURE
    if message_parser(attachment.name, data):
        return Kind.RICH_TEXT if attachment.text else Kind.OTHER
    if suffix := office_suffix(data):
        return Kind.SPREADSHEET if suffix == ".xls" else Kind.OFFICE
    if data.startswith((OLE, *ZIP)):
        return Kind.OTHER
    if b"%PDF-" in data[:1024]:
        return Kind.PDF
    if is_binary(data) or (attachment.status != "ok" and not attachment.text):
        return Kind.OTHER
    if suffix_of(attachment.name) in _SHEETS:
        return Kind.SPREADSHEET
    is_rich = attachment.status != "ok" or "html" in attachment.media_type or _MARKUP.search(data)
    return Kind.RICH_TEXT if is_rich else Kind.TEXT


def office_suffix(data: bytes) -> str | None:
    """The suffix of an Office file, with .xls for any workbook. LibreOffice gets no other file."""
    if data.startswith(b"{\\rtf"):
        return ".rtf"
    if data.startswith(b"\xffWPC"):
        return ".wpd"
    # A damaged file can fail in any way, and is then no Office file to us.
    with suppress(Exception):
        if data.startswith(OLE):
            with olefile.OleFileIO(io.BytesIO(data)) as file:
                return next((kind for name, kind in _STREAMS.items() if file.exists(name)), None)
        if data.startswith(ZIP):
            if named := re.match(
                rb"mimetype.{0,40}?opendocument\.([a-z]+?)(?:-|PK)", data[30:], re.S
            ):
                return _OPEN_DOCUMENT.get(named[1])
            names = zipfile.ZipFile(io.BytesIO(data)).namelist()
            for folder, kind in _MEMBERS.items():
                if "[Content_Types].xml" in names and any(n.startswith(folder) for n in names):
                    return kind
    return None
