"""The XML of Word, PowerPoint and Excel (ECMA-376), and of their drawings and properties."""

from functools import partial

from sources.content import Content
from sources.documents.fields import add_target, note_field, note_formula, note_lines, note_name
from sources.documents.metafiles import add_picture
from sources.documents.numbers import general
from sources.documents.sheets import note_header
from sources.documents.strings import names
from sources.documents.xml.walk import Attributes, Closer, Walk, attribute, count, is_prose

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_FORMULAS = names(
    "f formula formula1 formula2 definedName calculatedColumnFormula totalsRowFormula"
)
_HEADERS = names("oddHeader oddFooter evenHeader evenFooter firstHeader firstFooter")
_PEOPLE = names("author userName refreshedBy user displayName userId suggestedsigner")
# Attributes that hold words on any element.
_WORD_ATTRIBUTES = names(
    "descr title alt string tooltip display displayText prompt promptTitle error errorTitle altText"
    " altTextSummary comment description caption dataCaption grandTotalCaption totalsRowLabel text"
    " connection command suggestedsigner2 suggestedsigneremail signinginstructions phldrT addlxml"
    " Data HRefScreenTip screenTip"
)
_LINK_ATTRIBUTES = names("href HRef url sourceFile dest")
# Elements whose `val`, `v` or `value` is words. On the others it is a setting.
_WORD_VALUED = names(
    "alias tag default listEntry listItem statusText helpText tblCaption tblDescription docVar"
    " query connectString mailSubject sheetName filter customFilter inputCells s attr caption"
    " description ocxPr lvlText"
)
# Elements whose `name` is chosen by the program.
_UNNAMED = names("gd compatSetting tableStyleInfo pivotTableStyleInfo feature part ocxPr style")
# Attributes that look like words, and name fonts, styles or settings.
_SPACED_SETTINGS = names(
    "typeface ascii hAnsi cs eastAsia face style Style Ignorable Requires fmla eqn formatCode"
    " sqref ref xpath prefixMappings schemaLocation ProgID progId method from to type ptType axis"
    " Target gfxdata equationxml matchingName"
)


class OfficeWalk(Walk):
    textless = names(
        "styles Styles fonts theme themeOverride latentStyles tabs tabLst lstStyle txStyles rPh"
        " calcChain chartStyle colorStyle layoutDef styleDef colorsDef tblStyleLst tableStyleId"
        " custGeom formulas ClientData positionH positionV sizeRelH sizeRelV timing formatCode"
        " sqref fldData SignedInfo"
        " X509Certificate KeyValue Manifest QualifyingProperties Template Application AppVersion"
        " SignatureValue HeadingPairs TitlesOfParts PresentationFormat language prSet"
    )

    def __init__(self, content: Content) -> None:
        super().__init__(content)
        self._is_struck = False
        self._instruction: list[str] = []
        self._cells: list[int] = []
        self._column = 0
        self._is_template = self._is_flat = False
        self._boxes: list[str] = []

    def enter(self, name: str, attributes: Attributes) -> Closer:
        if name in ("t", "delText", "text", "Data"):
            self.is_running_text = True
            self.change = "deleted" if self._is_struck or name == "delText" else self.change
            return self.line() if name == "text" else None
        if name == "r":
            self._is_struck = False
            return None
        if attributes:
            self._read_attributes(name, attributes)
        if name in ("p", "ser", "si", "is"):
            self._is_struck = False
            return partial(self.layout.write, "\n")
        if name in _CHARACTERS:
            self.layout.write(_CHARACTERS[name])
            return None
        return self._change(name, attributes) or self._table(name, attributes) or self._other(name)

    def finish(self) -> None:
        self._end_field()
        self.layout.write("".join(f"\n{box}" for box in self._boxes))

    def _change(self, name: str, attributes: Attributes) -> Closer:
        if name in ("del", "moveFrom") or attributes.get("w:type") == "Word.Deletion":
            self.change = "deleted"
        elif name in ("ins", "moveTo"):
            self.change = self.change or "inserted"
        elif name in ("strike", "dstrike"):
            self._is_struck |= attribute(attributes, "val") not in ("0", "false", "off")
        elif name == "rPr" and "strike" in attributes:
            self._is_struck = attributes["strike"] != "noStrike"
        elif name == "rPrChange":
            self.skip()
        return None

    def _table(self, name: str, attributes: Attributes) -> Closer:
        layout = self.layout
        if name in ("tr", "Row"):
            self._column = 0
            layout.start_row()
            return layout.end_row
        if name == "Cell" and (gap := count(attribute(attributes, "Index")) - self._column - 1) > 0:
            layout.end_cell(gap)
            self._column += gap
        if name in ("tc", "Cell"):
            merged = attribute(attributes, "MergeAcross")
            self._cells.append(1 + count(merged) if merged else 1)
            self._column += self._cells[-1]
            return lambda: layout.end_cell(self._cells.pop())
        if name == "gridSpan" and self._cells:
            self._cells[-1] = count(attribute(attributes, "val"))
        elif name == "gridBefore" and (gap := count(attribute(attributes, "val"))):
            layout.end_cell(gap)
        return None

    def _other(self, name: str) -> Closer:
        content = self.content
        if name in ("instrText", "delInstrText"):
            self.is_running_text, self.change, start = True, None, self.layout.position()
            return lambda: self._instruction.append(self.layout.take(start))
        if name in ("hdr", "ftr", "footnote", "endnote") and self._is_flat:
            return self.aside(partial(note_lines, content))
        if name == "txbxContent":
            return self.aside(self._add_box)
        if name in ("Fallback", "rt"):
            # An older form of what went before, or a guide to pronunciation.
            return self.aside(partial(note_lines, content))
        if name == "v":
            return self.text_to(lambda value: self.layout.write(f"{_number(value)} "))
        if name in _FORMULAS:
            return self.text_to(partial(note_formula, content))
        if name in _HEADERS:
            return self.text_to(partial(note_header, content))
        self._is_flat |= name == "wordDocument"
        if name == "sldLayout":
            self._is_template = True
        elif name == "fldChar":
            self._end_field()
        elif name == "ink":
            # Handwriting.
            add_picture(content, b"")
            self.skip()
        return None

    def _add_box(self, text: str) -> None:
        if text not in self._boxes[-2:]:
            self._boxes.append(text)

    def _end_field(self) -> None:
        if self._instruction:
            note_field(self.content, "".join(self._instruction))
            self._instruction.clear()

    def _read_attributes(self, element: str, attributes: Attributes) -> None:
        content = self.content
        if element == "Relationship" and attributes.get("TargetMode") == "External":
            add_target(content, attributes.get("Target", ""))
        for key, value in attributes.items():
            name = key.rpartition(":")[2]
            if name in ("val", "v", "value"):
                if element in _WORD_VALUED and any(map(str.isalpha, value[1:])):
                    content.add_note(value)
                elif element == "name":
                    note_name(content, value)
            elif name == "author" and element == "comment":
                self.layout.write(f"\nComment by {value}: ")
            elif name in _PEOPLE and element != "table":
                content.add_note(value, "Author")
            elif name in _WORD_ATTRIBUTES:
                content.add_note(value)
            elif name in _LINK_ATTRIBUTES:
                add_target(content, value)
            elif name == "instr":
                note_field(content, value)
            elif name == "name" and element in ("cmAuthor", "author", "userInfo"):
                content.add_note(value, "Author")
            elif name in ("name", "Name"):
                note_name(content, "" if element in _UNNAMED or self._is_template else value)
            elif is_prose(value) and name not in _SPACED_SETTINGS:
                content.add_note(value)


def _number(value: str) -> str:
    try:
        return general(float(value)) if "." in value else value
    except ValueError:
        return value
