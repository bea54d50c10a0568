"""Zip files, and the documents that are one: Word, Excel, PowerPoint and OpenDocument."""

import io
import re
from xml.parsers import expat
from zipfile import ZipFile, ZipInfo

from sources import limits
from sources.content import Content, Picture
from sources.errors import UnreadableError, reason_for
from sources.files.origin import natural_order
from sources.files.packing import zip_blocks
from sources.files.streams import too_large
from sources.isolated import isolated

_TEXT_PART = re.compile(
    r"(word/(document|header|footer|footnotes|endnotes|comments)"
    r"|ppt/(slides/slide|notesSlides/notesSlide|comments/\w+?)"
    r"|xl/(comments|threadedComments/threadedComment|drawings/drawing)"
    r"|(word|ppt|xl)/(diagrams/data|charts/chart)"
    r"|content|styles)\d*\.xml"
)
_EMBEDDED = re.compile(r"(word|ppt|xl)/embeddings/.+|word/[^/]+\.(mht|html?|rtf|docx)")
# Text that tracked changes deleted is kept: it may be the evidence.
_TEXT_TAGS = {"t", "delText", "text", "v"}
_BREAKS = dict.fromkeys(["p", "br", "cr", "h", "line-break", "comment", "text"], "\n")
_BREAKS |= dict.fromkeys(["tab", "s", "del", "v"], " ") | {"noBreakHyphen": "-"}


def add_zip(content: Content, data: bytes) -> None:
    """A document that is a zip file, or a zip file of documents."""
    with ZipFile(io.BytesIO(data)) as archive:
        if _is_package(archive):
            _add_package(content, archive, data)
            return
        for member in archive.infolist():
            if not member.is_dir() and not member.filename.startswith("__MACOSX/"):
                _attach_member(content, archive, member)


def _is_package(archive: ZipFile) -> bool:
    names = archive.namelist()
    is_office = "[Content_Types].xml" in names and any(re.match("(word|ppt|xl)/", n) for n in names)
    return is_office or {"mimetype", "content.xml"}.issubset(names)


def _add_package(content: Content, archive: ZipFile, data: bytes) -> None:
    members = sorted(archive.infolist(), key=lambda member: natural_order(member.filename))
    names = [member.filename for member in members]
    if any(name.startswith("xl/workbook") for name in names):
        with content.guarded():
            add_sheets(content, data)
    for member in sorted(members, key=lambda member: "word/document" not in member.filename):
        if _TEXT_PART.fullmatch(member.filename):
            with content.guarded():
                _add_xml(content, archive, member)
        elif _EMBEDDED.fullmatch(member.filename) and not member.is_dir():
            _attach_member(content, archive, member)
        elif re.search("media/.|Pictures/.", member.filename):
            with content.guarded():
                _count_unpacked(content, member)
                content.pictures.append(Picture(b"".join(zip_blocks(archive, member))))


def _attach_member(content: Content, archive: ZipFile, member: ZipInfo) -> None:
    content.count_part()
    try:
        _count_unpacked(content, member)
        data = b"".join(zip_blocks(archive, member))
    except Exception as error:
        content.attach_unread(member.filename, reason_for(error))
    else:
        content.add_file(member.filename, data)


def _count_unpacked(content: Content, member: ZipInfo) -> None:
    if member.file_size > limits.MESSAGE_BYTES:
        raise too_large()
    content.budget.unpack(member.file_size)


def _add_xml(content: Content, archive: ZipFile, member: ZipInfo) -> None:
    _count_unpacked(content, member)
    text = io.StringIO()
    all_text = "/" not in member.filename
    parser = expat.ParserCreate()

    def start(tag: str, _: object) -> None:
        is_text = all_text or tag.rpartition(":")[2] in _TEXT_TAGS
        parser.CharacterDataHandler = text.write if is_text else None

    def end(tag: str) -> None:
        text.write(_BREAKS.get(tag.rpartition(":")[2], ""))
        parser.CharacterDataHandler = text.write if all_text else None

    def refuse(*_: object) -> None:
        raise UnreadableError("damaged: it declares XML entities")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = refuse
    try:
        for block in zip_blocks(archive, member):
            parser.Parse(block, False)
            if text.tell() > limits.TEXT_CHARACTERS:
                return
        parser.Parse(b"", True)
    finally:
        content.add_text(text.getvalue())


def add_sheets(content: Content, data: bytes) -> None:
    content.add_text(isolated(_sheets, data))


def _sheets(data: bytes) -> str:
    from python_calamine import CalamineWorkbook, PasswordError

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise UnreadableError("encrypted") from None
    lines = []
    for name in book.sheet_names:
        if (sheet := book.get_sheet_by_name(name)).height:
            rows = ("\t".join(str(v).removesuffix(".0") for v in row) for row in sheet.iter_rows())
            lines += [name, *filter(None, map(str.rstrip, rows))]
    return "\n".join(lines)
