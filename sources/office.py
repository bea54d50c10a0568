"""Word, Excel and PowerPoint files, new and old, and their OpenDocument kin."""

import io
import re
import struct
from collections.abc import Iterator
from typing import Any
from xml.parsers import expat
from zipfile import ZipFile, ZipInfo

from sources import limits
from sources.archives import zip_blocks
from sources.attachments import attach_file
from sources.charsets import decode
from sources.drafts import SCANNED, Draft
from sources.errors import UnreadableError
from sources.isolated import isolated
from sources.streams import too_large

_TEXT_PART = re.compile(
    r"(word/(document|header|footer|footnotes|endnotes|comments)"
    r"|ppt/(slides/slide|notesSlides/notesSlide|comments/\w+?)"
    r"|xl/(comments|drawings/drawing)|(word|ppt|xl)/(diagrams/data|charts/chart)"
    r"|content|styles)\d*\.xml"
)
_EMBEDDED = re.compile(r"(word|ppt|xl)/embeddings/.+|word/[^/]+\.(mht|html?|rtf|docx)")
_CAPTION = 500
_OBJECTS = ("Package", "CONTENTS", "\x01Ole10Native")
# Text that tracked changes deleted is kept: it may be the evidence.
_TEXT_TAGS = {"t", "delText", "text"}
_BREAKS = dict.fromkeys(["p", "br", "cr", "h", "line-break", "comment", "text"], "\n")
_BREAKS |= dict.fromkeys(["tab", "s", "del"], " ") | {"noBreakHyphen": "-"}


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
    members = sorted(
        archive.infolist(), key=lambda m: re.sub(r"\d+", lambda d: d[0].zfill(9), m.filename)
    )
    names = [member.filename for member in members]
    if any(name.startswith("xl/workbook") for name in names):
        with draft.guarded():
            _add_sheets(draft, data)
    for member in sorted(members, key=lambda member: "word/document" not in member.filename):
        if _TEXT_PART.fullmatch(member.filename):
            with draft.guarded():
                _add_xml(draft, archive, member)
        elif _EMBEDDED.fullmatch(member.filename) and not member.is_dir():
            _attach_member(draft, archive, member)
    pictures = [m.file_size for m in members if re.search("media/|Pictures/", m.filename)]
    # A scan pasted into a document has a caption at most.
    is_captioned = sum(map(len, draft.texts)) < _CAPTION and sum(pictures) > limits.LOGO_BYTES
    if pictures and (is_captioned or not draft.texts):
        draft.faults.append(SCANNED)


def _attach_member(draft: Draft, archive: ZipFile, member: ZipInfo) -> None:
    draft.count_part()
    failed = draft.inner()
    with failed.guarded():
        if member.file_size > limits.MESSAGE_BYTES:
            raise too_large()
        draft.budget.unpack(member.file_size)
        attach_file(draft, member.filename, b"".join(zip_blocks(archive, member)))
    if failed.faults:
        draft.attach(member.filename, failed, "application/octet-stream", None)


def _add_xml(draft: Draft, archive: ZipFile, member: ZipInfo) -> None:
    if member.file_size > limits.MESSAGE_BYTES:
        raise too_large()
    draft.budget.unpack(member.file_size)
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


def _add_sheets(draft: Draft, data: bytes) -> None:
    for name, rows in isolated("sheets", data):
        if rows:
            draft.add_text(
                "\n".join([name, *("\t".join(filter(None, cells)) for _, cells in rows)])
            )


def add_binary(draft: Draft, data: bytes) -> None:
    """The formats of Office 97 to 2003, which keep their parts in one compound file."""
    from olefile import OleFileIO

    with OleFileIO(io.BytesIO(data)) as file:
        if file.exists("EncryptedPackage") or file.exists("EncryptedSummary"):
            raise UnreadableError("encrypted")
        if file.exists("WordDocument"):
            draft.add_text(_word_text(file))
            if not draft.texts and file.exists("Data"):
                draft.faults.append(SCANNED)
        elif file.exists("Workbook") or file.exists("Book"):
            _add_sheets(draft, data)
        elif file.exists("PowerPoint Document"):
            draft.add_text("\n".join(_slide_texts(file.openstream("PowerPoint Document").read())))
        elif not any(map(file.exists, _OBJECTS)):
            raise UnreadableError("an unsupported kind of file")
        _add_objects(draft, file)


def _add_objects(draft: Draft, file: Any) -> None:
    """Files embedded in a document."""
    for path in file.listdir():
        if path[-1] in _OBJECTS:
            data = file.openstream(path).read()
            # A packaged file follows its label and two paths.
            if wrapper := re.match(rb"(?s).{6}[^\0]*\0[^\0]*\0.{8}[^\0]*\0.{4}", data):
                data = data[wrapper.end() :] if path[-1].endswith("Native") else data
            draft.count_part()
            draft.budget.unpack(len(data))
            attach_file(draft, "", data)
        elif len(path) > 1 and path[-1] in ("WordDocument", "Workbook", "Book"):
            draft.faults.append("a document embedded in it was not read")


def _word_text(file: Any) -> str:
    """[MS-DOC] 2.4.1: the text is a list of pieces, each in Windows-1252 or UTF-16."""
    main = file.openstream("WordDocument").read()
    version, flags = struct.unpack_from("<H6xH", main, 2)
    if flags & 0x100:
        raise UnreadableError("encrypted")
    if version < 0xC0:
        if flags & 4:
            raise UnreadableError("a fast-saved Word 95 file, which is not supported")
        start, end = struct.unpack_from("<II", main, 0x18)
        return _without_marks(decode(main[start:end], "cp1252"))
    table = file.openstream("1Table" if flags & 0x200 else "0Table").read()
    (position,) = struct.unpack_from("<I", main, 0x1A2)
    while table[position] == 1:
        position += 3 + struct.unpack_from("<H", table, position + 1)[0]
    count = (struct.unpack_from("<I", table, position + 1)[0] - 4) // 12
    ends = struct.unpack_from(f"<{count + 1}I", table, position + 5)
    if list(ends) != sorted(ends) or ends[-1] > len(main):
        raise UnreadableError("damaged")
    pieces = []
    for index in range(count):
        (place,) = struct.unpack_from("<I", table, position + 11 + 4 * count + 8 * index)
        size = ends[index + 1] - ends[index]
        if place & 0x40000000:
            place = (place & 0x3FFFFFFF) // 2
            pieces.append(main[place : place + size].decode("cp1252", "replace"))
        else:
            pieces.append(main[place : place + 2 * size].decode("utf-16-le", "replace"))
    return _without_marks("".join(pieces))


def _without_marks(text: str) -> str:
    text = re.sub("\x13[^\x13-\x15]*[\x14\x15]|\x1f", "", text).replace("\x1e", "-")
    return re.sub("[\x00-\x08\x0e-\x1f]", " ", re.sub("[\x0b\x0c\r]", "\n", text))


def _slide_texts(data: bytes) -> Iterator[str]:
    """[MS-PPT] 2.3.1: records inside records, of which two kinds hold text."""
    position = 0
    while position + 8 <= len(data):
        version, kind, size = struct.unpack_from("<HHI", data, position)
        position += 8
        if kind in (0x0FA0, 0x0FA8):
            encoding = "utf-16-le" if kind == 0x0FA0 else "latin-1"
            yield _without_marks(data[position : position + size].decode(encoding, "replace"))
        # A container is entered, but not the master slides, which hold only prompts.
        if version & 0xF != 0xF or kind == 0x03F8:
            position += size
