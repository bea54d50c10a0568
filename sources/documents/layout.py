"""Plain text that keeps what the layout said: who was quoted, what was struck out, which column."""

import re
from dataclasses import dataclass, field
from typing import Literal

from sources import limits
from sources.content import Content

Change = Literal["deleted", "inserted", None]

# Unicode sets these code points aside for a program's own use.
_MARKS = {"deleted": "\ufdd0{}\ufdd1", "inserted": "\ufdd2{}\ufdd3"}
_DELETED = re.compile("\ufdd0([^\ufdd1]*)\ufdd1")
_INSERTED = re.compile("\ufdd2([^\ufdd3]*)\ufdd3")
_MARK = re.compile("[\ufdd0-\ufdd3]")
_MARK_IN_A_WORD = re.compile("\\w[\ufdd0-\ufdd3]++\\w")
_WORD = re.compile(r"\w+")
_STRETCH = re.compile(r"\S(?:[^\t\n]*\S)?")
_BLANK_LINES = re.compile(r"\n[ \n]*\n")
_LONGEST_CELL = 1_000
_WIDEST_SPAN = 1_000
_DEEPEST_QUOTE = "> " * 30


@dataclass(slots=True)
class _Row:
    start: int = 0
    """Where the text of its next cell starts."""
    cells: list[str] = field(default_factory=list)


class Layout:
    """Collects a document's text, which a parser writes to it in reading order."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._rows = [_Row()]
        self._size = 0

    @property
    def is_full(self) -> bool:
        """Whether it is past the limit on text, so that there is no use in reading on."""
        return self._size > limits.TEXT_CHARACTERS

    def write(self, text: str, change: Change = None) -> None:
        self._size += len(text)
        if change:
            mark = _MARKS[change]
            text = _STRETCH.sub(lambda stretch: mark.format(stretch[0]), text)
        self._parts.append(text)

    def position(self) -> int:
        return len(self._parts)

    def take(self, start: int) -> str:
        """Remove and return all that was written since that position."""
        text = "".join(self._parts[start:])
        del self._parts[start:]
        return text

    def quote(self, start: int) -> None:
        """Put "> " before each line that was written since that position."""
        lines = filter(str.strip, self.take(start).split("\n"))
        quoted = (line if line.startswith(_DEEPEST_QUOTE) else f"> {line}" for line in lines)
        self._parts.append("\n{}\n".format("\n".join(line.rstrip(" ") for line in quoted)))

    def start_row(self) -> None:
        self._rows.append(_Row(self.position()))

    def leave_table(self) -> None:
        """Say that the text so far is in no cell. Some formats mark only where a cell ends."""
        if self._rows[-1].cells:
            self.end_row()
        self._rows[-1].start = self.position()

    def end_cell(self, columns: int = 1, repeats: int = 1) -> None:
        row = self._rows[-1]
        text = self.take(row.start).strip()
        # Spreadsheets fill a row to its end with one blank cell, thousands of times repeated.
        repeats = max(1, min(repeats, _WIDEST_SPAN))
        self._size += repeats + len(text) * (repeats - 1)
        row.cells += [text] * (1 if self.is_full else repeats)
        row.cells += [""] * (min(columns, _WIDEST_SPAN) - 1)

    def end_row(self, trim: bool = False) -> None:
        """`trim` leaves out the blank cells at its end."""
        row = self._rows.pop() if len(self._rows) > 1 else self._rows[0]
        stray = self.take(row.start)
        cells, row.cells = row.cells, []
        while trim and cells and not cells[-1]:
            cells.pop()
            self._size -= 1
        if any(cells):
            is_frame = len(cells) == 1 or any(map(_is_a_page, cells))
            line = "\n".join(cells) if is_frame else "\t".join(map(one_line, cells))
            self._parts.append(f"\n{line}\n")
        self._parts.append(stray)
        row.start = self.position()

    def finish(self, content: Content) -> str:
        """The text. Words that a change cuts in two are noted whole, for a search to find."""
        while len(self._rows) > 1 or self._rows[0].cells:
            self.end_row()
        return plain(content, self.take(0))


def plain(content: Content, text: str) -> str:
    """Text taken from a layout, with its deletions spelled out."""
    if not text.isascii() and _MARK.search(text):
        text = re.sub("\ufdd1( *)\ufdd0", r"\1", text)
        text = re.sub("\ufdd3( *)\ufdd2", r"\1", text)
        content.add_note(" ".join(_cut_words(text)), "Words changed in part")
        text = _MARK.sub("", _DELETED.sub(lambda found: deleted(found[1]), text))
    return _BLANK_LINES.sub("\n", text).strip("\n ")


def deleted(text: str) -> str:
    return f"[deleted: {text}]"


def one_line(cell: str) -> str:
    return " ".join(cell.split())


def _is_a_page(cell: str) -> bool:
    """Whether a cell only positions a passage or another table, as in a newsletter."""
    return "\n" in cell and ("\t" in cell or len(cell) > _LONGEST_CELL)


def _cut_words(text: str) -> dict[str, None]:
    found: dict[str, None] = {}
    for line in filter(_MARK_IN_A_WORD.search, text.split("\n")):
        shown = set(_WORD.findall(re.sub("[\ufdd2\ufdd3]", "", line)))
        for version in (_INSERTED.sub("", line), _DELETED.sub("", line)):
            found |= {
                word: None for word in _WORD.findall(_MARK.sub("", version)) if word not in shown
            }
    return found
