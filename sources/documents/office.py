"""Zip files, and the documents that are one: Word, Excel, PowerPoint and OpenDocument."""

import io
import re
from xml.parsers import expat
from zipfile import ZipFile, ZipInfo

from sources import limits
from sources.errors import UnreadableError, reason_for
from sources.files.archives import zip_blocks
from sources.files.origin import natural_order
from sources.files.streams import too_large
from sources.messages.attachments import attach_file
from sources.messages.drafts import SCANNED, Draft
from sources.tables.grids import workbook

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


def add_zip(draft: Draft, data: bytes) -> None:
    """A document that is a zip file, or a zip file of documents."""
    with ZipFile(io.BytesIO(data)) as archive:
        if _is_package(archive):
            _add_package(draft, archive, data)
            return
        for member in archive.infolist():
            if not member.is_dir() and not member.filename.startswith("__MACOSX/"):
                _attach_member(draft, archive, member)


def _is_package(archive: ZipFile) -> bool:
    names = archive.namelist()
    is_office = "[Content_Types].xml" in names and any(re.match("(word|ppt|xl)/", n) for n in names)
    return is_office or {"mimetype", "content.xml"}.issubset(names)


def _add_package(draft: Draft, archive: ZipFile, data: bytes) -> None:
    members = sorted(archive.infolist(), key=lambda member: natural_order(member.filename))
    names = [member.filename for member in members]
    if any(name.startswith("xl/workbook") for name in names):
        with draft.guarded():
            add_sheets(draft, data)
    for member in sorted(members, key=lambda member: "word/document" not in member.filename):
        if _TEXT_PART.fullmatch(member.filename):
            with draft.guarded():
                _add_xml(draft, archive, member)
        elif _EMBEDDED.fullmatch(member.filename) and not member.is_dir():
            _attach_member(draft, archive, member)
    pictures = [m.file_size for m in members if re.search("media/|Pictures/", m.filename)]
    if pictures and (max(pictures) > limits.LOGO_BYTES or not draft.texts):
        draft.faults.append(SCANNED)


def _attach_member(draft: Draft, archive: ZipFile, member: ZipInfo) -> None:
    draft.count_part()
    try:
        _count_unpacked(draft, member)
        data = b"".join(zip_blocks(archive, member))
    except Exception as error:
        draft.attach_unread(member.filename, reason_for(error))
    else:
        attach_file(draft, member.filename, data)


def _count_unpacked(draft: Draft, member: ZipInfo) -> None:
    if member.file_size > limits.MESSAGE_BYTES:
        raise too_large()
    draft.budget.unpack(member.file_size)


def _add_xml(draft: Draft, archive: ZipFile, member: ZipInfo) -> None:
    _count_unpacked(draft, member)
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
        draft.add_text(text.getvalue())


def add_sheets(draft: Draft, data: bytes) -> None:
    for name, rows in workbook(data):
        if rows:
            draft.add_text(
                "\n".join([name, *("\t".join(filter(None, cells)) for _, cells in rows)])
            )
