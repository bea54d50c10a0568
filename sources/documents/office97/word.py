"""Word's binary format ([MS-DOC]). Its text holds the body, notes, headers and text boxes."""

import re
import struct
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sources import limits
from sources.content import Content
from sources.documents.fields import note_field, note_name
from sources.documents.layout import Change, Layout
from sources.documents.metafiles import add_picture
from sources.documents.office97 import formatting
from sources.documents.office97.drawings import add_drawings
from sources.documents.strings import utf16, wide_strings
from sources.errors import LockedError, UnreadableError

# Positions in the file's list of where its structures lie.
_CHARACTER_RUNS, _PARAGRAPH_RUNS, _BOOKMARKS, _PIECES, _COMMENTERS = 12, 13, 21, 33, 36
_SAVES, _LISTS, _PLACES = 71, 73, 87
_NAME_TABLES = {51: "Changed by", 72: "", 9: ""}
_LOOSE_STRINGS = (44, 60, 70)
"""A mail merge's query, the document's variables and its routing slip."""
_MARKS = re.compile("([\x07\r\x13\x14\x15])")
_CONTROLS = dict.fromkeys([*range(9), *range(14, 32)], "") | {0x1E: "-", 1: " ", 2: " ", 8: " "}
_CONTROLS |= dict.fromkeys([0x0B, 0x0C, 0x0E], "\n")
_CONTROL = re.compile("[\0-\x08\x0b-\x1f]")
_FORM_FIELD = re.compile(rb"\x44\0\0{62}")

_WORD_97 = 0xC0
_IS_TEMPLATE, _IS_FAST_SAVED, _IS_LOCKED, _USES_TABLE_1 = 0x1, 0x4, 0x100, 0x200
_FIELD_START, _FIELD_RESULT, _FIELD_END, _CELL_END = "\x13", "\x14", "\x15", "\x07"


@dataclass(frozen=True, slots=True)
class _Run:
    """A stretch of text that is all stored and changed in one way."""

    start: int
    data: bytes
    is_wide: bool
    """It is in UTF-16, and not in Windows-1252."""
    change: Change


def add_word(content: Content, stream: Callable[[str], bytes]) -> None:
    main = stream("WordDocument")
    version, glossary, flags = struct.unpack_from("<H4xHH", main, 2)
    if flags & _IS_LOCKED:
        raise LockedError
    table, data = stream("1Table" if flags & _USES_TABLE_1 else "0Table"), stream("Data")

    def place(index: int) -> tuple[int, int]:
        return struct.unpack_from("<II", main, 0x9A + 8 * index)

    def part(index: int) -> bytes:
        start, size = place(index)
        return table[start : start + size]

    if version >= _WORD_97:
        runs = _runs(main, table[place(_PIECES)[0] :], part(_CHARACTER_RUNS))
        _add_text(content, runs, lambda: formatting.table_paragraphs(main, part(_PARAGRAPH_RUNS)))
        _note_names(content, part)
        # The words before the numbers of a list follow its table, up to the next structure.
        lists, size = place(_LISTS)
        later = (start for start, used in map(place, range(_PLACES)) if used and start > lists)
        for text in wide_strings(table[lists + size : min(later, default=0)]) if size else ():
            content.add_note(text)
    elif flags & _IS_FAST_SAVED:
        raise UnreadableError("a fast-saved Word 95 file, which is not supported")
    else:
        start, end = struct.unpack_from("<II", main, 0x18)
        _add_text(content, iter([_Run(start, main[start:end], False, None)]), dict)
    if glossary and flags & _IS_TEMPLATE:
        content.faults.append("a template whose AutoText entries are not read")
    _note_form_fields(content, data)
    add_drawings(content, main)
    add_drawings(content, table)
    if not add_drawings(content, data) and len(data) > limits.LOGO_BYTES:
        add_picture(content, b"")


def _runs(main: bytes, pieces: bytes, character_runs: bytes) -> Iterator[_Run]:
    """[MS-DOC] 2.4.1: the text is a list of pieces, each in Windows-1252 or UTF-16."""
    position, saved = 0, []
    while pieces[position] == 1:
        (size,) = struct.unpack_from("<H", pieces, position + 1)
        saved.append(pieces[position + 3 : position + 3 + size])
        position += 3 + size
    count = (struct.unpack_from("<I", pieces, position + 1)[0] - 4) // 12
    ends = struct.unpack_from(f"<{count + 1}I", pieces, position + 5)
    if list(ends) != sorted(ends) or ends[-1] > len(main):
        raise UnreadableError("damaged")
    changes = formatting.changed_runs(main, character_runs)
    starts = [start for start, _, _ in changes]
    for index in range(count):
        place, extra = struct.unpack_from("<IH", pieces, position + 11 + 4 * count + 8 * index)
        is_wide = not place & 0x40000000
        start = place if is_wide else (place & 0x3FFFFFFF) // 2
        end = start + (ends[index + 1] - ends[index]) * (1 + is_wide)
        whole = formatting.change_of_piece(extra, saved)
        for number in range(max(0, bisect_right(starts, start) - 1), bisect_right(starts, end)):
            first, last, change = changes[number]
            first, last = max(first, start), min(last, end)
            if first < last:
                yield _Run(start, main[start:first], is_wide, whole)
                yield _Run(first, main[first:last], is_wide, whole or change)
                start = last
        yield _Run(start, main[start:end], is_wide, whole)
        if end > len(main):
            raise EOFError


def _add_text(
    content: Content, runs: Iterator[_Run], table_paragraphs: Callable[[], dict[int, bool]]
) -> None:
    layout = Layout()
    # For each open field, whether its instruction is still being read.
    fields: list[bool] = []
    instructions: list[list[str]] = []
    found: list[_Run] = []
    with content.guarded():
        found.extend(runs)
    in_tables = table_paragraphs() if any(b"\x07" in run.data for run in found) else {}
    for run in found:
        place, is_wide, change = run.start, run.is_wide, run.change
        for text in _MARKS.split(run.data.decode("utf-16-le" if is_wide else "cp1252", "replace")):
            place += len(text.encode("utf-16-le")) if is_wide else len(text)
            if text == _FIELD_START:
                instructions.append([])
                fields.append(True)
            elif text in (_FIELD_RESULT, _FIELD_END):
                if fields and fields.pop():
                    note_field(content, "".join(instructions.pop()))
                fields += [False] * (text == _FIELD_RESULT)
            elif instructions:
                instructions[-1].append(_CONTROL.sub(" ", text))
            elif text == "\r":
                layout.write("\n")
                if place not in in_tables:
                    layout.leave_table()
            elif text == _CELL_END:
                (layout.end_row if in_tables.get(place) else layout.end_cell)()
            elif text:
                layout.write(text.translate(_CONTROLS) if _CONTROL.search(text) else text, change)
    # A field that never ends must not take the rest of the text with it.
    layout.write("".join(text for instruction in instructions for text in instruction))
    content.add_text(layout.finish(content))


def _note_names(content: Content, part: Callable[[int], bytes]) -> None:
    for name in _counted(part(_COMMENTERS), 0, 0):
        content.add_note(name, "Comment by")
    for name in _string_table(part(_BOOKMARKS)):
        note_name(content, name)
    for index, label in _NAME_TABLES.items():
        for name in _string_table(part(index)):
            content.add_note("" if name == "Unknown" else name, label)
    # Each name is followed by the path that the file was saved under.
    for name in list(_string_table(part(_SAVES)))[::2]:
        content.add_note(name, "Saved by")
    for index in _LOOSE_STRINGS:
        for text in wide_strings(part(index)):
            content.add_note(text)


def _note_form_fields(content: Content, data: bytes) -> None:
    """[MS-DOC] 2.9.78: a field's name, default, help and choices follow a header of 68 bytes."""
    for header in _FORM_FIELD.finditer(data):
        content.check_time()
        start = max(0, header.start() - 4)
        size = min(int.from_bytes(data[start : header.start()], "little"), 65_536)
        field = data[header.end() : start + size]
        if field.startswith(b"\xff\xff\xff\xff"):
            for text in wide_strings(field):
                note_name(content, text)


def _string_table(data: bytes) -> Iterator[str]:
    if data.startswith(b"\xff\xff"):
        yield from _counted(data, 6, int.from_bytes(data[4:6], "little"))


def _counted(data: bytes, position: int, extra: int) -> Iterator[str]:
    while position + 2 <= len(data):
        end = position + 2 + 2 * int.from_bytes(data[position : position + 2], "little")
        yield utf16(data[position + 2 : end])
        position = end + extra
