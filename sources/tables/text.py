"""CSV, TSV, load files and JSON Lines: their encoding and dialect, and ranges of whole rows."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice, tee
from typing import NamedTuple

from sources import limits
from sources.charsets import file_encoding, valid
from sources.errors import InputError
from sources.files.streams import File, Span, load
from sources.options import ReadOptions
from sources.tables.delimited import COLUMN, QUOTE, Dialect, misfit, open_quote
from sources.tables.grids import cell_text, held_batches
from sources.tables.sheets import SAMPLE_ROWS, Batch, Header, Row, Sheet, all_keys, find_header

_DELIMITERS = (COLUMN, "\t", ",", ";", "|", "¶")
_NO_DELIMITER = "\x1f"
_LINE = re.compile(rb"[^\r\n]+")
# Numbers stay as written, so that an id keeps its digits.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: "", strict=False)
_SURROGATE = re.compile(r"\\u[dD]")

_Reader = Callable[[Span | bytes, int], Iterator[Row]]


def text_sheets(file: File, options: ReadOptions, expect: Sequence[str]) -> Iterator[Sheet]:
    file, encoding = _with_ascii_bytes(file, options.encoding)
    start = len(codecs.BOM_UTF8) if file.head.startswith(codecs.BOM_UTF8) else 0
    opening = file.head[start:4096].lstrip()
    if not opening and file.fault:
        raise file.fault
    if re.match(rb"\[\s*[{\]]", opening):
        yield _json_array(file, start, encoding)
    elif re.match(rb'\{\s*["}]', opening) or (opening and file.suffix in (".jsonl", ".ndjson")):
        yield _json_lines(file, start, encoding)
    elif file.head[start:].strip():
        yield _delimited(file, start, encoding, options.columns, expect)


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
        raise misfit(name, "UTF-8, UTF-16 with a byte-order mark or Windows-1252")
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
        raise misfit(file.origin.source, encoding) from None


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
    sample = _sample(rows(True, head[start:], 1))
    # A short row of a load file is marked, and some programs leave out every empty last cell.
    may_be_short = is_dat or any(len(cells) < len(header) for _, _, cells in sample[:-1])
    read = partial(rows, may_be_short)
    return Sheet(
        header, sample, _batches(file, start, dialect.newline, dialect.whole_rows, read), is_dat
    )


class _Split(NamedTuple):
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
    dialect: Dialect, header: Header, name: str, may_be_short: bool, data: Span | bytes, line: int
) -> Iterator[Row]:
    data = load(data)
    # Files joined end to end repeat their header.
    last = header[-1] if len(header) > 1 else None
    for number, cells, is_ended in dialect.rows(data, line, name):
        if not (is_ended or may_be_short) and len(cells) < len(header):
            raise InputError(
                f"{name}, line {number}: the last row has {len(cells)} of {len(header)} cells and "
                "no line end. The file may be cut short."
            )
        if cells[-1] != last or not _repeats(cells, header):
            yield number, header, cells


def _sample(source: Iterable[Row]) -> list[Row]:
    """The first rows. A fault is left for the real read to report, since the data may be cut."""
    rows: list[Row] = []
    with suppress(InputError):
        rows.extend(islice(source, SAMPLE_ROWS))
    return rows


def _batches(
    file: File,
    start: int,
    newline: bytes,
    whole_rows: Callable[[bytes], tuple[int, int]],
    read: _Reader,
) -> Iterator[Batch]:
    line = 1 + file.head.count(newline, 0, start)
    held: list[bytes] = []
    size = wanted = 0
    for block in file.blocks(skip=start):
        held.append(block)
        size += len(block)
        if size < wanted:
            continue
        data = b"".join(held)
        end, rows = whole_rows(data)
        if end:
            yield Batch(end, rows, partial(read, file.span(start, memoryview(data)[:end]), line))
            start, line = start + end, line + data.count(newline, 0, end)
        held, size = [data[end:]], size - end
        if size > limits.MESSAGE_BYTES:
            raise InputError(
                f"{open_quote(file.origin.source, line)} Or the row passes the limit of "
                f"{limits.MESSAGE_BYTES // limits.MB} MB."
            )
        # Doubling keeps the scans of one very long row linear.
        wanted = min(2 * size, limits.MESSAGE_BYTES + 1)
    data = b"".join(held)
    # The line ends close a last row that has none.
    rows = whole_rows(data + newline * 2)[1]
    yield Batch(size, rows, partial(read, file.span(start, data), line))


def _json_lines(file: File, start: int, encoding: str) -> Sheet:
    newline = b"\r" if b"\r" in file.head and b"\n" not in file.head else b"\n"
    read = partial(_json_rows, encoding, newline, file.origin.source)
    batches = _batches(file, start, newline, partial(_whole_lines, newline), read)
    first = []
    for batch in batches:
        first.append(batch)
        if batch.rows:
            break
    sample = _sample(first[-1].read())
    # Most .json files are not tables at all. In the others, a faulty first line is the cause.
    if not sample and file.suffix != ".json":
        sample = list(first[-1].read())
    return Sheet(all_keys(sample), sample, chain(first, batches), is_json=True)


def _whole_lines(newline: bytes, data: bytes) -> tuple[int, int]:
    end = data.rfind(newline) + 1
    return end, sum(bool(line) and not line.isspace() for line in data[:end].split(newline))


def _json_rows(
    encoding: str, newline: bytes, name: str, data: Span | bytes, first: int
) -> Iterator[Row]:
    for number, line in enumerate(load(data).split(newline), first):
        if line and not line.isspace():
            try:
                text = line.decode(encoding).lstrip("\ufeff")
                row = _json_row(number, _JSON.decode(text))
            except UnicodeDecodeError:
                raise misfit(f"{name}, line {number}", encoding) from None
            except (ValueError, RecursionError):
                raise InputError(
                    f"{name}, line {number}: not a whole JSON object on one line."
                ) from None
            yield _valid(row) if _SURROGATE.search(text) else row


def _json_array(file: File, start: int, encoding: str) -> Sheet:
    name = file.origin.source
    try:
        objects = _JSON.decode(file.whole()[start:].decode(encoding))
        rows = [_valid(_json_row(number, found)) for number, found in enumerate(objects, 1)]
    except UnicodeDecodeError:
        raise misfit(name, encoding) from None
    except (ValueError, RecursionError):
        raise InputError(f"{name} is not a whole JSON list of objects.") from None
    return Sheet(all_keys(rows), rows[:SAMPLE_ROWS], held_batches(rows), is_json=True)


def _json_row(number: int, found: object) -> Row:
    if not isinstance(found, dict):
        raise ValueError("not an object")
    return number, tuple(found), [v if type(v) is str else cell_text(v) for v in found.values()]


def _valid(row: Row) -> Row:
    return row[0], tuple(map(valid, row[1])), list(map(valid, row[2]))
