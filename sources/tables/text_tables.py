"""Tables that are text: their encoding, their dialect and their header row."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, tee
from typing import NamedTuple

from sources.errors import InputError
from sources.files.streams import ByteRange, File, read_range
from sources.options import ReadOptions
from sources.tables.delimited import Dialect, wrong_encoding
from sources.tables.json_tables import json_array, json_lines
from sources.tables.ranges import row_ranges, sample_of
from sources.tables.sheets import Header, Row, Sheet, find_header
from sources.text.charsets import file_encoding
from sources.writing.loadfile import COLUMN, QUOTE

_DELIMITERS = (COLUMN, "\t", ",", ";", "|", "¶")
_NO_DELIMITER = "\x1f"
_LINE = re.compile(rb"[^\r\n]+")


def text_sheets(file: File, options: ReadOptions, expect: Sequence[str]) -> Iterator[Sheet]:
    file, encoding = _with_ascii_bytes(file, options.encoding)
    start = len(codecs.BOM_UTF8) if file.head.startswith(codecs.BOM_UTF8) else 0
    opening = file.head[start:4096].lstrip()
    if not opening and file.fault:
        raise file.fault
    if re.match(rb"\[\s*[{\]]", opening):
        sheet = json_array(file, start, encoding)
    elif re.match(rb'\{\s*["}]', opening) or (opening and file.suffix in (".jsonl", ".ndjson")):
        sheet = json_lines(file, start, encoding)
    elif file.head[start:].strip():
        sheet = _delimited(file, start, encoding, options.columns, expect)
    else:
        return
    yield replace(sheet, is_encoding_assumed=encoding == "cp1252" and not options.encoding)


def _with_ascii_bytes(file: File, given: str | None) -> tuple[File, str]:
    """The file in an encoding in which a byte that looks like a delimiter is one."""
    name = file.origin.source
    # Cut at a whole character, in UTF-16 too.
    end = len(file.head) if file.is_short else (file.head.rfind(b"\n") + 1 or None)
    sample = file.head[:end]
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        sample = sample[: len(sample) // 2 * 2]
    found = given or file_encoding(sample)
    if found is None or (found == "utf_8" and b"\0" in sample[:4]):
        raise wrong_encoding(name, "UTF-8, UTF-16 with a byte-order mark or Windows-1252")
    try:
        "".encode(found)
        encoding = codecs.lookup(found).name.removesuffix("-sig")
    except LookupError:
        raise InputError(f"--encoding {found} is not a known encoding.") from None
    if encoding in ("utf-8", "cp1252"):
        return file, encoding
    return File(file.origin, _transcoded(file, encoding)), "utf-8"


def _transcoded(file: File, encoding: str) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(file.blocks(), encoding):
            yield text.encode()
    except UnicodeError:
        raise wrong_encoding(file.origin.source, encoding) from None


def _delimited(
    file: File, start: int, encoding: str, columns: Header | None, expect: Sequence[str]
) -> Sheet:
    head = file.head
    delimiters: Sequence[str] = _DELIMITERS
    if hint := re.compile(rb'"?sep=([!-~\t])"?[,;]*(?:\r*\n|\r)', re.I).match(head, start):
        start = hint.end()
        delimiters = (hint[1].decode(),)
    for_choice, for_use = tee(_first_rows(file, start, delimiters, encoding))
    chosen = 0 if columns else find_header((row.cells for row in for_choice), expect)
    if (row := next(islice(for_use, chosen, None), None)) is None:
        return Sheet((), [], ())
    dialect, cells, begin, end = row
    header = tuple(name.strip() for name in columns or cells)
    start = begin if columns and not _repeats(cells, header) else end
    is_dat = file.suffix == ".dat" or dialect.quote == QUOTE
    rows = partial(_delimited_rows, dialect, header, file.origin.source)
    sample = sample_of(rows(True, head[start:], 1))
    # A short row of a load file is marked, and some programs leave out every empty last cell.
    may_be_short = is_dat or any(len(each.cells) < len(header) for each in sample[:-1])
    read = partial(rows, may_be_short)
    return Sheet(
        header,
        sample,
        row_ranges(file, start, dialect.newline, dialect.whole_rows, read),
        is_dat,
        is_delimited=True,
    )


class _Split(NamedTuple):
    """One of the first rows, as the dialect that suits it best reads it."""

    dialect: Dialect
    cells: list[str]
    start: int
    end: int


def _first_rows(
    file: File, start: int, delimiters: Sequence[str], encoding: str
) -> Iterator[_Split]:
    for line in _LINE.finditer(file.head, start):
        if line.start() >= start and line[0].strip():
            row = _split_line(file, line, delimiters, encoding)
            start = row.end if row.cells else line.end()
            yield row


def _split_line(
    file: File, line: re.Match[bytes], delimiters: Sequence[str], encoding: str
) -> _Split:
    """The dialect that finds the most cells in the row that starts here."""
    text = line[0].decode(encoding, "replace")
    ending = file.head[line.end() : line.end() + 3]
    newline = b"\r" if ending.startswith(b"\r") and not re.match(rb"\r+\n", ending) else b"\n"
    splits = []
    for delimiter in [d for d in delimiters if d in text] or [_NO_DELIMITER]:
        if text[0] in (QUOTE, '"', "^") and text.count(text[0]) > 1:
            quote = text[0]
        elif delimiter in (COLUMN, "¶"):
            quote = QUOTE
        else:
            quote = "^" if delimiter == "|" and b"^|" in file.head[:65536] else '"'
        dialect = Dialect(delimiter, quote, encoding, newline)
        cells, end = dialect.cells(file.head, line.start(), errors="replace")
        splits.append(_Split(dialect, cells, line.start(), end))
    return max(splits, key=lambda split: len(split.cells))


def _repeats(cells: list[str], header: Header) -> bool:
    return [cell.strip("\ufeff ") for cell in cells] == list(header)


def _delimited_rows(
    dialect: Dialect,
    header: Header,
    name: str,
    may_be_short: bool,
    data: ByteRange | bytes,
    line: int,
) -> Iterator[Row]:
    data = read_range(data)
    # Files joined end to end repeat their header.
    last = header[-1] if len(header) > 1 else None
    for number, cells, is_ended in dialect.rows(data, line, name):
        if not (is_ended or may_be_short) and len(cells) < len(header):
            raise InputError(
                f"{name}, line {number}: the last row has {len(cells)} of {len(header)} cells and "
                "no line end. The file may be cut short."
            )
        if cells[-1] != last or not _repeats(cells, header):
            yield Row(number, header, cells)
