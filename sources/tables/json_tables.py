"""JSON Lines, and JSON lists of objects."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

from sources.errors import InputError
from sources.files.streams import ByteRange, File, read_range
from sources.tables.cautions import rule_for
from sources.tables.delimited import wrong_encoding
from sources.tables.ranges import held_ranges, row_ranges, sample_of
from sources.tables.sheets import FAMILY_FILES, SAMPLE_ROWS, Row, Sheet, all_keys
from sources.tables.typed_tables import cell_text
from sources.text.charsets import valid

# Numbers stay as written, so that an id keeps its digits.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: "", strict=False)
_SURROGATE = re.compile(r"\\u[dD]")
_FAMILY_KEYS = (re.compile(rb'attached_to"\s*:\s*"'), re.compile(rb'row_id"\s*:'))


def json_lines(file: File, start: int, encoding: str) -> Sheet:
    newline = b"\r" if b"\r" in file.head and b"\n" not in file.head else b"\n"
    read = partial(_json_rows, encoding, newline, file.origin.source)
    ranges = row_ranges(file, start, newline, partial(_whole_lines, newline), read, _is_plain)
    first = []
    for row_range in ranges:
        first.append(row_range)
        if row_range.rows:
            break
    sample = sample_of(first[-1].read())
    # Most .json files are not tables at all. In the others, a faulty first line is the cause.
    if not sample and file.suffix != ".json":
        sample = list(first[-1].read())
    return Sheet(all_keys(sample), sample, chain(first, ranges), is_json=True)


def _is_plain(data: bytes) -> bool:
    return not any(key.search(data) for key in _FAMILY_KEYS)


def _whole_lines(newline: bytes, data: bytes) -> tuple[int, int]:
    end = data.rfind(newline) + 1
    return end, sum(bool(line) and not line.isspace() for line in data[:end].split(newline))


def _json_rows(
    encoding: str, newline: bytes, name: str, data: ByteRange | bytes, first: int
) -> Iterator[Row]:
    for number, line in enumerate(read_range(data).split(newline), first):
        if line and not line.isspace():
            try:
                text = line.decode(encoding).lstrip("\ufeff")
                row = _json_row(number, _JSON.decode(text))
            except UnicodeDecodeError:
                raise wrong_encoding(f"{name}, line {number}", encoding) from None
            except (ValueError, RecursionError):
                raise InputError(
                    f"{name}, line {number}: not a whole JSON object on one line."
                ) from None
            yield _valid(row) if _SURROGATE.search(text) else row


def json_array(file: File, start: int, encoding: str) -> Sheet:
    name = file.origin.source
    try:
        objects = _JSON.decode(file.whole()[start:].decode(encoding))
        rows = [_valid(_json_row(number, found)) for number, found in enumerate(objects, 1)]
    except UnicodeDecodeError:
        raise wrong_encoding(name, encoding) from None
    except (ValueError, RecursionError):
        raise InputError(f"{name} is not a whole JSON list of objects.") from None
    return Sheet(all_keys(rows), rows[:SAMPLE_ROWS], held_ranges(rows), is_json=True)


def _json_row(number: int, found: object) -> Row:
    if not isinstance(found, dict):
        raise ValueError("not an object")
    files = found.get("attachments")
    if isinstance(files, list) and any(type(f) is dict and "row_id" in f for f in files):
        found |= {"attachments": "", FAMILY_FILES: json.dumps(files)}
    if dict in map(type, found.values()):
        found |= dict(_nested_cautions(found))
    cells = [value if type(value) is str else cell_text(value) for value in found.values()]
    return Row(number, tuple(found), cells)


def _nested_cautions(found: dict[str, object]) -> Iterator[tuple[str, object]]:
    """Keys such as "privileged" inside an object, whose one cell would hold only their values."""
    for inner in found.values():
        if isinstance(inner, dict):
            yield from ((f"{key} (nested)", inner[key]) for key in inner if rule_for(key))
            yield from _nested_cautions(inner)


def _valid(row: Row) -> Row:
    return Row(row.line, tuple(map(valid, row.header)), list(map(valid, row.cells)))
