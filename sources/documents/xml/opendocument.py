"""The XML of OpenDocument texts, spreadsheets, presentations and drawings."""

import re
from functools import partial

from sources.content import Content
from sources.documents.fields import add_target, note_formula, note_lines, note_name
from sources.documents.strings import names
from sources.documents.xml.walk import Attributes, Closer, Walk, attribute, count, is_prose

_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_WORD_ATTRIBUTES = names(
    "string-value string-value-if-true string-value-if-false current-value value label title"
    " description comment key1 key2 author num-prefix num-suffix help hint"
)
_NAMES = names("draw:name text:name table:name meta:name form:name office:name presentation:name")
_UNNAMED = names(
    "sequence-decl sequence layer equation gradient hatch marker fill-image opacity stroke-dash"
    " table-template content-validation footer-decl header-decl date-time-decl"
)
_ASIDES = {"annotation": "Comment", "note-body": "Footnote", "ruby-text": "", "change-info": ""}
_SHAPES = names("frame custom-shape rect ellipse caption g")
_SETTING = re.compile(r"^(style|fo|svg|draw|xmlns)\b|style|font|range|address|names?$|protect")
_SPACE = re.compile(r"[ \t\r\n]+")


class OpenDocumentWalk(Walk):
    textless = names(
        "font-face-decls settings generator editing-duration language note-citation theme"
        " creator-initials properties"
    )

    def __init__(self, content: Content) -> None:
        super().__init__(content)
        self._style = self._region = ""
        self._struck: set[str] = set()
        self._deletions: dict[str, str] = {}
        self._inserted = False
        self._insertions: set[str] = set()
        self._is_spreadsheet = False
        self._boxes: list[str] = []

    def characters(self, text: str) -> None:
        if self._inserted and not self.change and self.is_running_text:
            self.change = "inserted"
            super().characters(_SPACE.sub(" ", text))
            self.change = None
        else:
            super().characters(_SPACE.sub(" ", text) if self.is_running_text else text)

    def enter(self, name: str, attributes: Attributes) -> Closer:
        self._read_attributes(name, attributes)
        if self._struck and attribute(attributes, "style-name") in self._struck:
            self.change = "deleted"
        if name in ("p", "h"):
            self.is_running_text = True
            return self.line()
        if name in _CHARACTERS:
            self.layout.write(_CHARACTERS[name])
        elif name in _ASIDES:
            return self.note(_ASIDES[name])
        elif name in _SHAPES and (self.is_running_text or self._is_spreadsheet):
            return self.aside(self._boxes.append)
        elif name in ("master-styles", "content-validations"):
            return self.aside(partial(note_lines, self.content))
        elif name in ("desc", "binary-data"):
            return self.note()
        return self._table(name, attributes) or self._changes(name, attributes)

    def finish(self) -> None:
        """Deletions that have no place in the text are kept too."""
        for text in (*self._boxes, *self._deletions.values()):
            self.layout.write(f"\n{text}")

    def _table(self, name: str, attributes: Attributes) -> Closer:
        layout = self.layout
        self._is_spreadsheet |= name == "spreadsheet"
        if name == "table" and self._is_spreadsheet:
            layout.write(f"\n{attribute(attributes, 'name')}\n")
        elif name == "table-row":
            layout.start_row()
            return partial(layout.end_row, trim=self._is_spreadsheet)
        elif name in ("table-cell", "covered-table-cell", "change-track-table-cell"):
            start = layout.position()
            return partial(self._end_cell, name, attributes, start)
        return None

    def _end_cell(self, name: str, attributes: Attributes, start: int) -> None:
        layout = self.layout
        if layout.position() == start:
            # A cell may give its value without saying how it is shown.
            value = attribute(attributes, "value") or attribute(attributes, "date-value")
            layout.write(value)
        if name == "change-track-table-cell":
            text = layout.take(start)
            layout.write(f"\n{text}\n", "deleted")
        else:
            layout.end_cell(repeats=count(attribute(attributes, "number-columns-repeated")))

    def _changes(self, name: str, attributes: Attributes) -> Closer:
        """Deleted text is stored at the top of the document, with a mark where it stood."""
        if name == "style":
            self._style = attribute(attributes, "name")
        elif name == "text-properties":
            lines = (attribute(attributes, f"text-line-through-{of}") for of in ("style", "type"))
            if set(lines) - {"", "none"}:
                self._struck.add(self._style)
        elif name == "changed-region":
            self._region = attribute(attributes, "id")
        elif name == "insertion":
            self._insertions.add(self._region)
        elif name == "deletion" and self._region:
            self.change, start = "deleted", self.layout.position()
            return lambda: self._keep_deletion(self.layout.take(start).strip("\n"))
        elif name == "change":
            self.layout.write(self._deletions.pop(attribute(attributes, "change-id"), ""))
        elif name in ("change-start", "change-end"):
            is_insertion = attribute(attributes, "change-id") in self._insertions
            self._inserted = is_insertion and name == "change-start"
        return None

    def _keep_deletion(self, text: str) -> None:
        self._deletions[self._region] = self._deletions.get(self._region, "") + text

    def _read_attributes(self, element: str, attributes: Attributes) -> None:
        content = self.content
        for key, value in attributes.items():
            name = key.rpartition(":")[2]
            if name == "href":
                # Any other address is that of a part, which is read in its turn.
                if element in ("a", "button", "event-listener") or re.match(r"\w+:|\.\./|/", value):
                    add_target(content, value)
            elif name in ("formula", "condition", "expression"):
                note_formula(content, value)
            elif key in _NAMES:
                if element not in _UNNAMED:
                    note_name(content, value)
            elif name in _WORD_ATTRIBUTES or element == "bibliography-mark":
                content.add_note(value if re.search(r"[^\W\d]{2}", value) else "")
            elif is_prose(value) and not _SETTING.search(key):
                content.add_note(value)
