"""What a PDF holds besides its pages: comments, fields, links, bookmarks, forms and files.

Every object is looked at, and each of its strings is read unless its key is known to be a setting.
"""

import io
import re
import time
from functools import partial
from typing import Any
from xml.parsers.expat import ExpatError

from sources import limits
from sources.content import Content
from sources.documents.fields import add_target
from sources.documents.html import html_text
from sources.documents.pdf.damage import Objects, has_damaged_page
from sources.documents.strings import names
from sources.documents.xml.walk import Attributes, Closer, Walk
from sources.errors import UnreadableError
from sources.text.charsets import decode

_WORTH_PARSING = re.compile(
    rb"\(|(?<!<)<[0-9A-Fa-f]|/(EF|XFA|Metadata|EmbeddedFile|Widget|RC|RV|JS|Annot|Producer)\b"
)
_FONT = re.compile(rb"/Type/Font|/Registry\(")
_TEXTLESS = names("/Resources /DR /PieceInfo /Prop_Build /Reference /ColorSpace /CS /Params /Cert")
# Keys whose strings are dates, fonts, identifiers, or the names of places in the document.
_SETTINGS = names(
    "/DA /DS /NM /M /ID /Lang /CreationDate /ModDate /Producer /Creator /D /Dest /Names /Limits"
    " /Trapped /OutputCondition /OutputConditionIdentifier /RegistryName /Info /LastModified"
    " /SourceModified /PTEX.Fullbanner /Headers /DocChecksum /GTS_PDFXVersion /CharSet /Panose"
)
_LABELS = {"/Author": "Author", "/Subject": "Subject", "/Keywords": "Keywords"}
_ALWAYS_TEXT = names("/Contents /V /DV /T /TU /Title /Author /Subject /Alt /Opt /Desc /JS")
_MEDIA = ("/Sound", "/Movie", "/RichMedia", "/3D", "/Screen")
_MAY_BE_STREAMS = ("/V", "/RV", "/RC", "/JS")
_DEEPEST = 50


def add_objects(content: Content, data: bytes, found: Objects) -> None:
    """`data` is the file as PDFium saves it, and `found` the objects in that."""
    if has_damaged_page(data, found):
        content.faults.append("a page is damaged")
    wanted = {
        number: not head.lstrip().startswith(b"<<")
        for number, (head, _) in found.items()
        if _WORTH_PARSING.search(head) and not _FONT.search(head)
    }
    if wanted:
        from pypdf import PdfReader

        reader, objects = PdfReader(io.BytesIO(data)), _Objects(content)
        # Dictionaries come first, since their keys say what the other objects are.
        for number in sorted(wanted, key=wanted.__getitem__):
            # Stop in good time, so that the text of the pages is not lost with the process.
            if time.monotonic() - content.budget.started > limits.DOCUMENT_SECONDS * 0.8:
                raise UnreadableError("too many comments, links or fields to read in time")
            with content.guarded():
                objects.read(reader.get_object(number), objects.keys.get(number, ""), 0)


class _Objects:
    """A reference to another object is followed only if its key says what that object is."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self._files: set[int] = set()
        self.keys: dict[int, str] = {}
        """The key under which each object was referred to."""

    def read(self, value: Any, key: str, depth: int) -> None:
        from pypdf.generic import ByteStringObject, IndirectObject, TextStringObject

        if depth > _DEEPEST:
            raise RecursionError
        if isinstance(value, dict):
            self._read_dictionary(value, depth)
        elif isinstance(value, IndirectObject):
            self.keys[value.idnum] = key
        elif isinstance(value, list) and value[:1] != ["/Indexed"]:
            for each in value:
                self.read(each, key, depth + 1)
        elif isinstance(value, TextStringObject) and key not in _SETTINGS:
            self._note(key, str(value))
        elif isinstance(value, ByteStringObject) and key and key not in _SETTINGS:
            self._note(key, decode(bytes(value)))

    def _note(self, key: str, text: str) -> None:
        content = self._content
        if key == "/URI":
            add_target(content, text)
        elif key in ("/RC", "/RV"):
            content.add_note(html_text(content, text))
        elif key in _ALWAYS_TEXT or "".join(text.split()).isprintable():
            content.add_note(text, _LABELS.get(key, ""))

    def _read_dictionary(self, found: Any, depth: int) -> None:
        content, kind = self._content, _entry(found, "/Subtype")
        # `items` leaves references as they are, and an index follows them.
        entries = {key: value for key, value in found.items() if key not in _TEXTLESS}
        if kind in _MEDIA:
            content.faults.append("a recording or a model in it is not read")
        if entries.keys() >= {"/O", "/U", "/R"}:
            # The hashes of its passwords, which an unlocked copy still holds.
            return
        if "/ByteRange" in entries:
            # The bytes of a signature.
            entries.pop("/Contents", None)
        if "/Rect" in entries and kind != "/Widget" and entries.pop("/T", None) is not None:
            content.add_note(str(found["/T"]), "Comment by")
        if entries.pop("/EF", None) is not None:
            self._add_files(str(_entry(found, "/UF") or _entry(found, "/F") or ""), found["/EF"])
            entries = {"/Desc": entries.get("/Desc"), "/CI": entries.get("/CI")}
        if entries.pop("/XFA", None) is not None:
            packets = found["/XFA"] if isinstance(found["/XFA"], list) else [found["/XFA"]]
            _add_xml(content, [each.get_object() for each in packets], is_form=True)
        if "/Metadata" in entries and "/Pages" in entries:
            _add_xml(content, [found["/Metadata"]], is_form=False)
        for key, value in entries.items():
            if key in _MAY_BE_STREAMS and hasattr(found[key], "get_data"):
                self._note(key, decode(found[key].get_data()))
            elif key == "/V" and isinstance(value, str) and value.startswith("/"):
                # The choice that was made among some buttons.
                content.add_note("" if value in ("/Off", "/Yes", "/On") else value.lstrip("/"))
            else:
                self.read(value, key, depth + 1)

    def _add_files(self, name: str, versions: Any) -> None:
        for stream in (versions[key] for key in versions):
            if id(stream) not in self._files and hasattr(stream, "get_data"):
                self._files.add(id(stream))
                self._content.add_unpacked(name, stream.get_data())


def _entry(found: Any, key: str) -> Any:
    value = found.get(key)
    return None if value is None else value.get_object()


class _Xml(Walk):
    """An XFA form, with its labels and answers, or the document's XMP properties."""

    textless = names(
        "config localeSet picture dataDescription connectionSet CreatorTool Producer"
        " DocumentID InstanceID OriginalDocumentID History DerivedFrom Thumbnails Fonts"
        " SwatchGroups PlateNames schemas RenditionClass conformance"
    )

    _has_answers = False

    def enter(self, name: str, attributes: Attributes) -> Closer:
        if name == "data" and self.keeps_numbers and not self._has_answers:
            # The author of a form chooses the names in here, and which answers are attributes.
            self._has_answers, self.textless = True, frozenset()
            return self._leave_answers
        for key, value in attributes.items():
            if not key.startswith(("xmlns", "xfa:")) and self._has_answers:
                self.content.add_note(value)
        if name in ("format", "type", "language") and not self.keeps_numbers:
            self.skip()
        elif name in ("p", "creator"):
            return self.text_to(partial(self.content.add_note, label="Author" * (name != "p")))
        return None

    def _leave_answers(self) -> None:
        self._has_answers, self.textless = False, _Xml.textless


def _add_xml(content: Content, packets: list[Any], is_form: bool) -> None:
    data = b"".join(each.get_data() for each in packets if hasattr(each, "get_data")).strip(
        b"\0 \n"
    )
    walk = _Xml(content)
    walk.keeps_numbers = is_form
    try:
        walk.read([data])
    except ExpatError:
        content.add_note(html_text(content, decode(data)))
