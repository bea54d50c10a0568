"""A worksheet as text: a line for each row, and a tab between cells, blank ones too."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from sources import limits
from sources.content import Content
from sources.documents.layout import Layout, deleted, one_line, plain
from sources.documents.numbers import Format, general
from sources.errors import UnreadableError

_HEADER_CODE = re.compile(r'(?i)&(?:"[^"]*"|K[0-9A-F+-]{6}|\d+|(&)|([LCRPNDTZFAG])|[A-Z])')


@dataclass(frozen=True, slots=True)
class CellStyle:
    number_format: Format = general
    is_struck: bool = False

    def shown(self, text: str) -> str:
        """A cell's text, marked as deleted if the style draws a line through it."""
        return deleted(text) if self.is_struck and text and "[deleted: " not in text else text


PLAIN_STYLE = CellStyle()


class Worksheet:
    """Collects cells in any order, and adds them to the content when it is finished."""

    def __init__(self, content: Content, name: str) -> None:
        self._content, self._name = content, name
        self._rows: dict[int, list[str]] = {}
        self._room = limits.TEXT_CHARACTERS - content.budget.characters

    def put(self, row: int, column: int, text: str) -> None:
        """`text` is on one line, as `styled_cell` gives it."""
        if not text:
            return
        if self._room < 0:
            raise UnreadableError(f"text past the limit of {limits.TEXT_CHARACTERS:,} characters")
        self._room -= len(text) + 1
        if (cells := self._rows.get(row)) is None:
            cells = self._rows[row] = []
        if gap := column - len(cells):
            if gap < 0:
                cells[column] = f"{cells[column]} {text}".lstrip()
                return
            self._room -= gap
            cells += [""] * gap
        cells.append(text)

    def finish(self) -> None:
        if self._rows:
            lines = ("\t".join(self._rows[row]) for row in sorted(self._rows))
            self._content.add_text("\n".join([self._name, *lines]))
            self._rows = {}
        elif not re.fullmatch(r"(Sheet|Chart|Tabelle|Feuil|Hoja)\d+", self._name):
            self._content.add_note(self._name)


def styled_cell(content: Content, runs: Iterable[tuple[str, bool]]) -> str:
    """A cell's text on one line. Each run of it comes with whether it is struck out."""
    layout = Layout()
    for text, is_struck in runs:
        layout.write(text, "deleted" if is_struck else None)
    return one_line(plain(content, layout.take(0)))


def note_header(content: Content, header: str) -> None:
    """Note a page's header or footer, without the codes for fonts and page numbers."""
    content.add_note(_HEADER_CODE.sub(lambda code: code[1] or " " * bool(code[2]), header))
