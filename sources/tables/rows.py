"""Cuts a table or load file into pieces of work, none of which parts a family."""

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
from sources.files.streams import File, Task, ready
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
from sources.tables.families import Relative, joined
from sources.tables.grouping import Family, Grouping, Member
from sources.tables.links import Links, links_of
from sources.tables.opening import sheets
from sources.tables.records import Layout, cell, email_of
from sources.tables.sheets import Header, Row, RowRange, Sheet
from sources.text.dates import day_comes_first

# A row that names files is short, and yet as much work as a message.
_ROWS_A_PIECE = 200


def split_table(file: File, options: ReadOptions) -> Iterator[Task]:
    """Raises NoTextColumnError, before any piece, if no sheet holds emails."""
    origin = file.origin
    tables: list[tuple[Sheet, Layout]] = []
    others: dict[int, InputError] = {}
    for number, sheet in enumerate(list(sheets(file, options, expected_names(options))), 1):
        try:
            tables.append((sheet, _layout(sheet, origin, options)))
        except NoTextColumnError as error:
            others[number] = error
    if not tables:
        raise file.fault or next(
            iter(others.values()), NoTextColumnError(f"{origin.source} is empty.")
        )
    yield from (ready(NotMail(f"{origin.source}#sheet{number}")) for number in others)
    layouts = [layout for _, layout in tables]
    ranges = ((index, each) for index, (sheet, _) in enumerate(tables) for each in sheet.ranges)
    is_tied = any(_needs_all_rows(*table) for table in tables)
    is_own = is_read_output(tables[0][0].header)
    first = 1
    for index, span in ranges:
        if is_tied and span.rows and not (is_own and span.is_plain):
            yield from _by_family(layouts, chain([(index, span)], ranges), first)
            return
        yield Task(span.size, partial(_read, layouts[index], span, first))
        first += span.rows
    if first == 1:
        raise NoTextColumnError(f"{origin.source} has no rows under its header.")


def named_files(file: File, folder: PurePath, options: ReadOptions) -> set[str]:
    """The keys of the places that a load file in this folder reads, up to any fault in it."""
    keys: set[str] = set()
    # Its fault is reported when it is read.
    with suppress(Exception):
        for sheet in filter(is_load_file, sheets(file, options, expected_names(options))):
            columns = columns_of(sheet.header, text_column(sheet, options, ""), options, True)
            for _, header, cells in (row for span in sheet.ranges for row in span.read()):
                if len(cells) == len(header):
                    paths = [cell(cells, columns.text_path), cell(cells, columns.native)]
                    paths += filter(natives.is_file_name, [cell(cells, columns.text)])
                    keys |= {each.key for path in paths for each in neighbours.places(folder, path)}
    # No load file may hide itself or another.
    keys.discard((folder / file.origin.name).as_posix().lower())
    return {key for key in keys if not key.endswith(".dat")}


def _layout(sheet: Sheet, origin: Origin, options: ReadOptions) -> Layout:
    text, load_file = text_column(sheet, options, origin.source), is_load_file(sheet)
    columns = columns_of(sheet.header, text, options, load_file)
    dates = [] if columns.date is None else sampled(sheet, sheet.header[columns.date])
    day_first = day_comes_first(dates)
    if day_first is None and load_file:
        day_first = False
    layout = Layout(origin, options, text, load_file, day_first, sheet.is_encoding_assumed)
    return replace(layout, has_natives=any(_has_native(layout, row) for row in sheet.sample))


def _has_native(layout: Layout, row: Row) -> bool:
    _, header, cells = row
    if not (layout.is_load_file and layout.origin.neighbour and len(cells) == len(header)):
        return False
    path = cell(cells, layout.columns(header).native)
    return bool(path) and natives.exists(layout.origin, path)


def _needs_all_rows(sheet: Sheet, layout: Layout) -> bool:
    """Whether a row may depend on any other: for its family, or to know if natives were sent."""
    columns = layout.columns(sheet.header)
    may_have_natives = columns.native is not None and layout.origin.neighbour is not None
    # In JSON, the first attachment may bring keys that no row had before it.
    may_gain_keys = sheet.is_json and layout.is_load_file
    return columns.links.are_used or may_gain_keys or (may_have_natives and not layout.has_natives)


def _by_family(
    layouts: list[Layout], ranges: Iterable[tuple[int, RowRange]], first: int
) -> Iterator[Task]:
    rows = ((sheet, row) for sheet, span in ranges for row in span.read())
    has_natives = any(layout.has_natives for layout in layouts)
    fault = None
    with closing(Grouping()) as grouping:
        try:
            for number, (sheet, row) in enumerate(rows, first):
                layout = layouts[sheet]
                grouping.add(Member(number, sheet, row), _links(layout.columns(row[1]), row))
                has_natives = has_natives or _has_native(layout, row)
        except Exception as error:
            # The rows before it are still read.
            fault = error
        layouts = [replace(layout, has_natives=has_natives) for layout in layouts]
        held: list[Family] = []
        size = count = 0
        for family in grouping.families():
            if size >= limits.CHUNK_BYTES or count >= _ROWS_A_PIECE:
                yield Task(max(size, limits.CHUNK_BYTES), partial(_read_families, layouts, held))
                held, size, count = [], 0, 0
            held.append(family)
            size += sum(sum(map(len, member.row[2])) for member in family.members)
            count += len(family.members)
        yield Task(size, partial(_read_families, layouts, held))
    if fault:
        raise fault


def _links(columns: Columns, row: Row) -> Links:
    _, header, cells = row
    return links_of(columns.links, (cells + [""] * len(header))[: len(header)])


def _read(layout: Layout, span: RowRange, first: int) -> Iterator[Email]:
    header: Header | None = None
    try:
        for number, row in enumerate(span.read(), first):
            if row[1] != header:
                header, columns = row[1], layout.columns(row[1])
            if email := email_of(layout, columns, number, row):
                yield email
    except InputError as error:
        yield _unread(layout, first, error)


def _read_families(layouts: list[Layout], families: list[Family]) -> Iterator[Email]:
    options = layouts[0].options
    # An attachment's people are part of its text, and its bytes tell if its parent holds it.
    whole = [replace(x, options=replace(options, headers=True, originals=True)) for x in layouts]
    for members, is_cut in families:
        used = whole if len(members) > 1 else layouts
        try:
            found = [each for member in members if (each := _relative(used[member.sheet], member))]
        except InputError as error:
            yield _unread(layouts[0], members[0].number, error)
            continue
        if found:
            yield from joined(found, is_cut, options)


def _relative(layout: Layout, member: Member) -> Relative | None:
    _, header, cells = member.row
    columns = layout.columns(header)
    email = email_of(layout, columns, member.number, member.row)
    if email is None:
        return None
    cells = cells + [""] * len(header)
    authors = (f"{header[i]}: {name}" for i in columns.authors if (name := cell(cells, i)))
    name = natives.file_name(cell(cells, columns.file_name), cell(cells, columns.native))
    return Relative(email, _links(columns, member.row), name, "\n".join(authors))


def _unread(layout: Layout, first: int, error: InputError) -> Email:
    if layout.origin.named or layout.options.labels:
        raise error
    return layout.origin.item(f"{first}+").unreadable(str(error), unlisted=True)
