"""Cuts a table or load file into tasks, none of which parts a family."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import PurePath

from sources import limits
from sources.errors import InputError
from sources.files import neighbours
from sources.files.origin import Origin
from sources.files.streams import File
from sources.files.tasks import Task, finished_task
from sources.options import ReadOptions
from sources.record import Email, NotMail
from sources.tables import natives
from sources.tables.columns import (
    Columns,
    NoTextColumnError,
    columns_of,
    expected_names,
    is_load_file,
    is_read_output,
    sampled,
    text_column,
)
from sources.tables.emails import RowContext, cell, email_of
from sources.tables.families.grouping import Family, Grouping, Member
from sources.tables.families.joining import Relative, joined
from sources.tables.families.links import Links, links_of
from sources.tables.opening import sheets
from sources.tables.sheets import Row, RowRange, Sheet, refusing
from sources.text.dates import day_comes_first

# A row that names files is short, and yet as much work as a message.
_ROWS_A_TASK = 200


def split_table(file: File, options: ReadOptions) -> Iterator[Task]:
    """Raises NoTextColumnError, before any task, if no sheet holds emails."""
    with refusing(file.origin.source):
        yield from _split(file, options)


def _split(file: File, options: ReadOptions) -> Iterator[Task]:
    origin = file.origin
    tables: list[tuple[Sheet, RowContext]] = []
    others: dict[int, InputError] = {}
    for number, sheet in enumerate(list(sheets(file, options, expected_names(options))), 1):
        try:
            tables.append((sheet, _context(sheet, origin, options)))
        except NoTextColumnError as error:
            others[number] = error
    if not tables:
        raise file.fault or next(
            iter(others.values()), NoTextColumnError(f"{origin.source} is empty.")
        )
    yield from (finished_task(NotMail(f"{origin.source}#sheet{number}")) for number in others)
    contexts = [context for _, context in tables]
    ranges = ((index, each) for index, (sheet, _) in enumerate(tables) for each in sheet.ranges)
    is_tied = any(_needs_all_rows(*table) for table in tables)
    is_own = is_read_output(tables[0][0].header)
    first = 1
    for index, row_range in ranges:
        if is_tied and row_range.rows and not (is_own and row_range.is_plain):
            yield from _by_family(contexts, chain([(index, row_range)], ranges), first)
            return
        yield Task(row_range.size, partial(_read, contexts[index], row_range, first))
        first += row_range.rows
    if first == 1:
        raise NoTextColumnError(f"{origin.source} has no rows under its header.")


def named_files(file: File, folder: PurePath, options: ReadOptions) -> set[str]:
    """The keys of the places that a load file in this folder reads, up to any fault in it."""
    keys: set[str] = set()
    # Its fault is reported when it is read.
    with suppress(Exception):
        for sheet in filter(is_load_file, sheets(file, options, expected_names(options))):
            columns = columns_of(sheet.header, text_column(sheet, options, ""), options, True)
            for _, header, cells in (row for row_range in sheet.ranges for row in row_range.read()):
                if len(cells) == len(header):
                    paths = [cell(cells, columns.text_path), cell(cells, columns.native)]
                    paths += filter(natives.is_file_name, [cell(cells, columns.text)])
                    keys |= {each.key for path in paths for each in neighbours.places(folder, path)}
    # No load file may hide itself or another.
    keys.discard((folder / file.origin.name).as_posix().lower())
    return {key for key in keys if not key.endswith(".dat")}


def _context(sheet: Sheet, origin: Origin, options: ReadOptions) -> RowContext:
    text, load_file = text_column(sheet, options, origin.source), is_load_file(sheet)
    columns = columns_of(sheet.header, text, options, load_file)
    dates = [] if columns.date is None else sampled(sheet, sheet.header[columns.date])
    day_first = day_comes_first(dates)
    if day_first is None and load_file:
        day_first = False
    context = RowContext(
        origin, options, sheet.header, text, load_file, day_first, sheet.is_encoding_assumed
    )
    return replace(context, has_natives=any(_has_native(context, row) for row in sheet.sample))


def _has_native(context: RowContext, row: Row) -> bool:
    _, header, cells = row
    if not (context.is_load_file and context.origin.neighbour and len(cells) == len(header)):
        return False
    path = cell(cells, context.columns(header).native)
    return bool(path) and natives.exists(context.origin, path)


def _needs_all_rows(sheet: Sheet, context: RowContext) -> bool:
    """Whether a row may depend on any other: for its family, or to know if natives were sent."""
    columns = context.columns(sheet.header)
    may_have_natives = columns.native is not None and context.origin.neighbour is not None
    # In JSON, the first attachment may bring keys that no row had before it.
    may_gain_keys = sheet.is_json and context.is_load_file
    return columns.links.are_used or may_gain_keys or (may_have_natives and not context.has_natives)


def _by_family(
    contexts: list[RowContext], ranges: Iterable[tuple[int, RowRange]], first: int
) -> Iterator[Task]:
    """Tasks of whole families. Every row is looked at first, since they may stand in any order."""
    rows = ((sheet, row) for sheet, row_range in ranges for row in row_range.read())
    has_natives = any(context.has_natives for context in contexts)
    fault = None
    with closing(Grouping()) as grouping:
        try:
            for number, (sheet, row) in enumerate(rows, first):
                context = contexts[sheet]
                grouping.add(Member(number, sheet, row, _links(context.columns(row.header), row)))
                has_natives = has_natives or _has_native(context, row)
        except Exception as error:
            # The rows before it are still read.
            fault = error
        contexts = [replace(context, has_natives=has_natives) for context in contexts]
        held: list[Family] = []
        size = count = 0
        for family in grouping.families():
            if size >= limits.CHUNK_BYTES or count >= _ROWS_A_TASK:
                yield Task(max(size, limits.CHUNK_BYTES), partial(_read_families, contexts, held))
                held, size, count = [], 0, 0
            held.append(family)
            size += sum(sum(map(len, member.row.cells)) for member in family.members)
            count += len(family.members)
        yield Task(size, partial(_read_families, contexts, held))
    if fault:
        raise fault


def _links(columns: Columns, row: Row) -> Links:
    return links_of(columns.links, row.cells + [""] * (len(row.header) - len(row.cells)))


def _read(context: RowContext, row_range: RowRange, first: int) -> Iterator[Email]:
    try:
        for number, row in enumerate(row_range.read(), first):
            if email := email_of(context, number, row):
                yield email
    except InputError as error:
        yield _unread(context, first, error)


def _read_families(contexts: list[RowContext], families: list[Family]) -> Iterator[Email]:
    options = contexts[0].options
    # An attachment's people are part of its text, and its bytes tell if its parent holds it.
    everything = replace(options, headers=True, originals=True)
    whole = [replace(context, options=everything) for context in contexts]
    for members, is_cut in families:
        used = whole if len(members) > 1 else contexts
        try:
            found = [each for member in members if (each := _relative(used[member.sheet], member))]
        except InputError as error:
            yield _unread(contexts[0], members[0].number, error)
            continue
        if found:
            yield from joined(found, is_cut, options)


def _relative(context: RowContext, member: Member) -> Relative | None:
    _, header, cells = member.row
    email = email_of(context, member.number, member.row)
    if email is None:
        return None
    columns = context.columns(header)
    cells = cells + [""] * len(header)
    authors = (f"{header[i]}: {name}" for i in columns.authors if (name := cell(cells, i)))
    name = natives.file_name(cell(cells, columns.file_name), cell(cells, columns.native))
    return Relative(email, member.links, name, "\n".join(authors))


def _unread(context: RowContext, first: int, error: InputError) -> Email:
    """The record for the rows from a fault on, in a table whose fault does not end the run."""
    if context.origin.named or context.options.labels:
        raise error
    return context.origin.item(f"{first}+").unreadable(str(error), unlisted=True)
