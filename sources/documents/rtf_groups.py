"""The groups of an RTF file that stand outside its running text, and what becomes of each."""

import re
import struct

from sources.content import Content
from sources.documents.fields import add_target, note_field, note_name
from sources.documents.metafiles import TOO_SMALL_FOR_WORDS, add_picture, bitmap_file, is_metafile
from sources.documents.packaged import add_packaged
from sources.documents.strings import note_strings
from sources.files.signatures import OLE, is_picture


def _words(text: str) -> frozenset[bytes]:
    return frozenset(text.encode().split())


TEXTLESS = _words(
    "colortbl stylesheet latentstyles rsidtbl generator themedata colorschememapping xmlnstbl"
    " pgptbl pgdsctbl defchp defpap mmathPr wgrffmtfilter listoverridetable levelnumbers listname"
    " liststylename pn pnseclvl panose falt fontemb fontfile blipuid bkmkend atnid atnref atndate"
    " atnparent atrfstart atrfend objclass passwordhash password protstart protend datafield"
    " oldcprops oldpprops oldsprops oldtprops fchars lchars mhtmltag nonshppict nonesttables"
    " ftnsep ftnsepc aftnsep aftnsepc template ffformat propname xmlopen xmlclose factoidname"
    " mvfmf mvfml mvtof mvtol"
)
"""Fonts, styles and settings, and second copies of what is read elsewhere."""
INLINE = _words("shppict nesttableprops moMath moMathPara cs ts ul ulnone")
"""These are marked as optional, and yet are part of the running text."""
DATA = _words("pict objdata datastore svb")
"""These hold bytes, written in hexadecimal."""
_LABELS = {b"title": "Title", b"subject": "Subject", b"author": "Author", b"company": "Company"}
_LABELS |= {b"operator": "Saved by", b"atnauthor": "Comment by", b"annotation": "Comment"}
_LABELS |= {b"footnote": "Footnote", b"keywords": "Keywords", b"manager": "Manager"}
ASIDES = _words(
    "fonttbl info doccomm comment category header headerl headerr headerf footer footerl footerr"
    " footerf fldinst sn sv shptxt shprslt upr xe tc txe leveltext staticval"
).union(DATA, _LABELS)
_SHAPE_TEXTS = {"gtextUNICODE", "wzDescription", "wzTooltip", "pibName", "wzSigSetupSuggSigner"}


class Asides:
    """Takes each group that was set aside as it closes, and adds it to the content."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self._property = ""
        self.boxes: list[str] = []
        self.hexadecimal: list[bytes] = []
        """The digits of the picture or object that is being read."""

    def add(self, kind: bytes, text: str, binary: bytes, parent: bytes) -> None:
        content = self._content
        if kind in DATA:
            digits = re.sub(rb"[^0-9a-fA-F]+", b"", b"".join(self.hexadecimal))
            self.hexadecimal.clear()
            self._add_data(kind, binary or bytes.fromhex(digits[: len(digits) & ~1].decode()))
        elif kind == b"fldinst":
            note_field(content, text)
        elif kind == b"sn":
            self._property = text
        elif kind == b"sv":
            self._add_shape_property(text)
        elif kind in (b"bkmkstart", b"ffname", b"objname"):
            note_name(content, text)
        elif kind in (b"hlsrc", b"hlfr", b"hlinkbase"):
            add_target(content, text)
        elif kind == b"revtbl":
            content.add_note(text.removeprefix("Unknown;").strip("; "), "Changed by")
        elif kind == b"shptxt":
            self.boxes.append(text)
        elif kind == b"leveltext":
            # Its first character is its length.
            content.add_note(" ".join(re.findall(r"[^\W\d_]{2,}", text[1:])))
        elif kind != b"fonttbl" and parent != b"fonttbl":
            content.add_note(text, _LABELS.get(kind, ""))

    def _add_shape_property(self, value: str) -> None:
        if self._property in _SHAPE_TEXTS:
            self._content.add_note(value)
        elif self._property == "wzName":
            note_name(self._content, value)

    def _add_data(self, kind: bytes, data: bytes) -> None:
        content = self._content
        if kind == b"objdata":
            _add_object(content, data)
        elif kind != b"pict":
            # The custom XML of a document, which its content controls show.
            for found in re.findall(rb">([^<>\0-\x1f]{3,})</", data):
                content.add_note(found.decode(errors="replace"))
        elif data[:4] in (b"\x28\0\0\0", b"\x0c\0\0\0"):
            add_picture(content, bitmap_file(data))
        elif is_picture(data) or is_metafile(data):
            add_picture(content, data)
        elif len(data) > TOO_SMALL_FOR_WORDS:
            add_picture(content, b"")


def _add_object(content: Content, data: bytes) -> None:
    """[MS-OLEDS] 2.2.5: a version, a format, three names, then the size of the object itself."""
    if data.startswith(OLE):
        content.add_unpacked("", data)
        return
    try:
        position, names = 8, []
        for _ in range(3):
            (size,) = struct.unpack_from("<I", data, position)
            names.append(data[position + 4 : position + 4 + size])
            position += 4 + size
        (size,) = struct.unpack_from("<I", data, position)
    except struct.error:
        content.faults.append("a document embedded in it was not read")
        return
    native = data[position + 4 : position + 4 + size]
    if data[4] == 1:
        # Only a link to a file that lies elsewhere.
        note_strings(content, b"\0".join(names[1:]))
    elif names[0].lower().startswith(b"package") and not native.startswith(OLE):
        add_packaged(content, native)
    else:
        content.add_unpacked("", native)
