"""A document's zip of parts. Each is read, handed up as a file, or known to hold no text."""

import io
import re
from collections.abc import Callable
from html import unescape
from urllib.parse import unquote
from zipfile import ZipInfo

from sources.content import Content
from sources.documents.archives import Zip
from sources.documents.layout import one_line
from sources.documents.numbers import general
from sources.documents.xml.custom import add_custom_xml
from sources.documents.xml.office import OfficeWalk
from sources.documents.xml.opendocument import OpenDocumentWalk
from sources.documents.xml.walk import Walk, add_part
from sources.documents.xml.workbooks import add_cells
from sources.errors import UnreadableError
from sources.files.origin import natural_order
from sources.processes.isolated import isolated

_TEXTLESS = re.compile(
    r"(?i)\[Content_Types\]\.xml|docProps/thumbnail\.\w+|.*/printerSettings\d*\.bin"
    r"|.*\.(odttf|fntdata|ttf|otf)|\w+/theme/theme\w*\.xml|\[trash\]/.*|xl/calcChain\.\w+"
    r"|word/(glossary/)?(styles|stylesWithEffects|fontTable)\.xml|.*/vbaProjectSignature\w*\.bin"
    r"|(.*/)?(mimetype|layout-cache|manifest\.rdf|META-INF/manifest\.xml)"
    r"|(Thumbnails|Configurations2)/.*|(.*/)?ObjectReplacements/.*|Pictures/TablePreview\d*\.svm"
    r"|Basic/.*script-l[bc]\.xml"
)
_RUNNING_TEXT = re.compile(
    r"word/(document|footnotes|endnotes|comments)\d*\.xml|ppt/(slides|notesSlides|comments)/[^/]+"
    r"|xl/(comments\d*\.xml|(comments|threadedComments|drawings)/[^/]+)"
    r"|\w+/(diagrams/data|charts/chart)\w*\.xml|(.*/)?content\.xml"
)
_LINK = re.compile(rb"<Relationship\s[^<>]*")
_TARGET = re.compile(rb'\sTarget="([^"#]*)')
_TO_TEXT = re.compile(
    rb'/(comments|header|footer|footnotes|endnotes|aFChunk|slide|notesSlide|oleObject|package)"'
)
_XML = (".xml", ".rels", ".vml", ".rdf", ".psmdcp")


def add_zip(content: Content, data: bytes) -> None:
    """A document that is a zip file, or a zip file of documents."""
    package = Zip(content, data)
    names = package.names
    if _is_office(package):
        done: set[str] = set()
        with content.guarded():
            if "xl/workbook.xml" in names:
                done = add_cells(content, package)
            elif "xl/workbook.bin" in names:
                done = {name for name in names if re.match(r"xl/(?!embeddings|vba).*\.bin", name)}
                content.faults.append("a binary workbook, of which only the cells are read")
                content.add_text(isolated(_binary_cells, data))
        _add_parts(content, package, OfficeWalk, done)
        with content.guarded():
            if _lacks_a_part(package):
                content.faults.append("a part of it is missing")
    elif {"mimetype", "content.xml"}.issubset(names):
        manifest = names.get("META-INF/manifest.xml")
        if "encrypted-package" in names or (
            manifest and b"encryption-data" in package.read(manifest)
        ):
            raise UnreadableError("encrypted")
        _add_parts(content, package, OpenDocumentWalk, set())
    else:
        package.attach_all()


def _is_office(package: Zip) -> bool:
    """Whether this is a file of Word, Excel or PowerPoint, even one with unusual folders."""
    names = package.names
    if "[Content_Types].xml" not in names:
        return False
    return any(re.match("(word|ppt|xl)/", name) for name in names) or (
        "_rels/.rels" in names and b'/officeDocument"' in package.read(names["_rels/.rels"])
    )


def _lacks_a_part(package: Zip) -> bool:
    """Whether it refers to a part that would hold text, and is not in the file."""
    # Office writes NULL for a link that it has itself broken.
    present = {unquote(name).lower().rpartition("/")[2] for name in [*package.names, "null"]}
    for name, member in package.names.items():
        for link in _LINK.findall(package.read(member)) if name.endswith(".rels") else ():
            if (
                _TO_TEXT.search(link)
                and b"External" not in link
                and (found := _TARGET.search(link))
            ):
                target = unquote(unescape(found[1].decode(errors="replace"))).lower()
                if re.split(r"[/\\]", target)[-1] not in present:
                    return True
    return False


def add_flat(content: Content, data: bytes) -> None:
    """A document saved as one XML file."""
    dialect = OpenDocumentWalk if b"<office:document" in data[:4096] else OfficeWalk
    dialect(content).read([data])


def _add_parts(
    content: Content, package: Zip, dialect: Callable[[Content], Walk], done: set[str]
) -> None:
    def order(member: ZipInfo) -> tuple[bool, tuple[str, str]]:
        is_main = re.match(r"word/document|ppt/slides/|content\.xml", member.filename)
        return not is_main, natural_order(member.filename)

    for member in sorted(package.members, key=order):
        name = member.filename
        is_done = name in done and member is package.names[name]
        if is_done or _TEXTLESS.fullmatch(name) or not member.file_size:
            continue
        content.check_time()
        with content.guarded():
            if not name.lower().endswith(_XML) or "/embeddings/" in name:
                add_part(content, name.rpartition("/")[2], package.read(member))
                continue
            if name.startswith("customXml/") and not name.endswith(".rels"):
                add_custom_xml(content, package.read(member))
                continue
            blocks = package.blocks(member)
            if name.endswith(".vml"):
                # Excel leaves these open, as in HTML.
                blocks = iter([b"".join(blocks).replace(b"<br>", b"<br/>").replace(b"</br>", b"")])
            dialect(content).read(blocks, as_notes=not _RUNNING_TEXT.fullmatch(name))


def _binary_cells(data: bytes) -> str:
    from python_calamine import CalamineWorkbook

    book, lines = CalamineWorkbook.from_filelike(io.BytesIO(data)), []
    for name in book.sheet_names:
        lines.append(name)
        for row in book.get_sheet_by_name(name).to_python():
            cells = (general(v) if isinstance(v, float) else one_line(str(v)) for v in row)
            lines += filter(None, ["\t".join(cells).rstrip("\t")])
    return "\n".join(lines)
