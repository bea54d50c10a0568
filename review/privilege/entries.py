"""Counsel lists as people type, paste and save them, read into names, addresses and domains."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from review.privilege.patterns import domain, is_role, name_words
from review.storage.folding import words
from sources.errors import InputError
from sources.text.charsets import decode, valid

MOST_TERMS = 2_000
LONGEST_TERM = 200
LARGEST_FILE = 5 << 20

_ADDRESS = re.compile(r"(?<![^\s<>()\[\],\":])[^\s<>()\[\],\":]*@[^\s<>()\[\],\"]+")
_ASIDE = re.compile(r"[(\[]([^()\[\]]*)[)\]]|[\"“]([^\s\"“”]+)[\"”]")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_FILE_SUFFIXES = (".txt", ".csv", ".tsv", ".docx", ".doc", ".pdf", ".rtf", ".json", *_WORKBOOKS)
_PERSON = "(attorney|lawyer|counsel|contact|person|display|full|other)s?"
_COLUMNS = {
    "first": re.compile(rf"({_PERSON} )?(first|given|fore)( ?names?)?"),
    "last": re.compile(rf"({_PERSON} )?(last|family|sur)( ?names?)?"),
    "nickname": re.compile(r"nick ?names?|known as|goes by|preferred name"),
    "entry": re.compile(
        rf"({_PERSON} )?names?( of {_PERSON})?|attorneys?|lawyers?|counsel|alias(es)?|aka"
        r"|(\w+ )?e ?mails?( \d)?( address(es)?)?( \d)?|(\w+ )?domains?"
    ),
}
_OTHER_COLUMNS = frozenset(
    words(
        "company firm organisation organization employer affiliation title role position type "
        "department office location city phone telephone tel note notes comment comments id no "
        "number start end date dates from until status client side"
    )
)
_NO_NAME = re.compile(r"(?i)yes|no|true|false|n/?a|none|unknown|tbd|totals?")
_TITLE_ROWS = 10


@dataclass
class Entries:
    terms: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """The titles and columns of a table that name no lawyer, such as Company."""


def read(given: Iterable[str]) -> Entries:
    """Each may be an entry, or the path of a text file or a workbook that lists entries."""
    return _gathered(part for each in given for part in _contents(each))


def parse(given: Iterable[str]) -> Entries:
    """Read typed lines. They may be one pasted table, so they are read together."""
    return _gathered(["\n".join(given)])


def check_size(terms: Sequence[str]) -> None:
    if len(terms) > MOST_TERMS or any(len(term) > LONGEST_TERM for term in terms):
        raise InputError(
            f"A counsel list may have {MOST_TERMS:,} entries of {LONGEST_TERM} characters each."
        )


def _contents(entry: str) -> Iterator[str]:
    path = Path(entry)
    # Taken for a domain, a file's name would match nothing, and privileged mail would go out.
    is_file = len(entry) <= LONGEST_TERM and path.is_file()
    if not (is_file or path.suffix.lower() in _FILE_SUFFIXES):
        yield entry
    elif path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path} is too large for a counsel list: the limit is 5 MB.")
    elif path.suffix.lower() in _WORKBOOKS:
        yield from _sheets(path)
    else:
        text = decode(path.read_bytes())
        if "\0" in text or text.startswith(("%PDF", "{")) or not words(text):
            raise InputError(
                f"{path} is not a workbook, or a text file with one of counsel on each line."
            )
        yield text


def _sheets(path: Path) -> list[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = [book.get_sheet_by_name(name).to_python() for name in book.sheet_names]
    except CalamineError:
        raise InputError(f"{path} is damaged or locked, or is not a workbook.") from None
    return [
        "\n".join("\t".join(" ".join(str(cell).split()) for cell in row) for row in sheet)
        for sheet in sheets
    ]


def _gathered(texts: Iterable[str]) -> Entries:
    found = Entries()
    for text in texts:
        lines = [line for line in valid(text).lstrip("\ufeff").splitlines() if words(line)]
        if any(len(line) > 50 * LONGEST_TERM for line in lines):
            raise InputError("A line of the counsel list is too long. Put one name on each.")
        cells = _table(lines, found.left_out)
        for cell in lines if cells is None else cells:
            # A heading such as "Outside counsel:", or a cell that only says yes.
            if _NO_NAME.fullmatch(cell) or (re.match(r"#|.*:\s*$", cell) and is_role(cell)):
                continue
            found.terms += [term for part in re.split(r"[;\t|]", cell) for term in _split(part)]
    found.terms = list(dict.fromkeys(found.terms))
    check_size(found.terms)
    return found


def _table(lines: list[str], left_out: list[str]) -> list[str] | None:
    """The cells that name lawyers, or None if the lines are not a table."""
    for start, line in enumerate(lines[:_TITLE_ROWS]):
        separator = max("\t,;|", key=line.count)
        header, *rows = _cells(lines[start:], separator)
        kinds = list(map(_kind, header))
        if "@" not in line and _is_header(header, rows[0] if rows else []):
            rows = [row for row in rows if row != header]
            left_out += [
                name for name, kind in zip(header, kinds, strict=True) if name and not kind
            ]
            above = [each for each in lines[:start] if not _is_title(each, separator)]
            left_out += [each.strip(separator) for each in lines[:start] if each not in above]
            return [*above, *(cell for row in rows for cell in _named(row, kinds))]
    return _headless(lines, left_out)


def _cells(lines: Sequence[str], separator: str) -> list[list[str]]:
    rows = csv.reader((f"{line} " for line in lines), delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def _kind(name: str) -> str:
    plain = " ".join(words(name))
    if is_role(name) and plain and not re.fullmatch(r"attorneys?|lawyers?|counsel", plain):
        return ""
    return next((kind for kind, form in _COLUMNS.items() if form.fullmatch(plain)), "")


def _is_header(header: list[str], below: list[str]) -> bool:
    """ "Jane Doe, Attorney" is an entry, and a lone "Counsel" above a header is a title."""
    if below and _kind(re.split(r"[\t;|]", below[0])[0]):
        return False
    known = sum(bool(_kind(name)) for name in header)
    others = [name for name in header if name and not _kind(name)]
    described = sum(not _OTHER_COLUMNS.isdisjoint(words(name)) for name in others)
    return known > 1 or (known == 1 and bool(below) and 2 * described >= len(others))


def _is_title(line: str, separator: str) -> bool:
    said = set(words(line))
    return "@" not in line and (
        line.startswith(("sep=", "#", "```"))
        or line.rstrip().endswith(separator)
        or not said.isdisjoint(["list", "counsel", "lawyers", "attorneys", "report", "export"])
    )


def _named(row: list[str], kinds: list[str]) -> Iterator[str]:
    if sum(map(bool, row)) == 1 and len(kinds) > 1:
        # A line added beneath a pasted table.
        yield from (cell for cell in row if cell)
        return
    kinds = kinds + ["entry"] * (len(row) - len(kinds))
    by_kind = {kind: cell for kind, cell in zip(kinds, row, strict=False) if cell}
    if "last" in by_kind:
        yield f"{by_kind.get('first') or by_kind.pop('entry', '')} {by_kind['last']}"
    whole = next((c for k, c in zip(kinds, row, strict=False) if k == "entry" and "@" not in c), "")
    surname = by_kind.get("last") or " ".join(name_words(next(_split(whole), ""))[-1:])
    if "nickname" in by_kind and surname:
        yield f"{by_kind['nickname']} {surname}"
    for kind, cell in zip(kinds, row, strict=False):
        if "@" in cell or (kind == "entry" and ("first" in by_kind or "last" not in by_kind)):
            yield cell


def _headless(lines: list[str], left_out: list[str]) -> list[str] | None:
    """Rows such as `Jane Doe,jd@law.example,Acme`: what follows the address describes her."""
    separator = max("\t,;|", key=lines[0].count) if lines else ","
    rows = _cells(lines, separator)
    places = {tuple("@" in cell for cell in row) for row in rows}
    if len(places) != 1 or sum(addressed := places.pop()) != 1 or len(addressed) < 3:
        return None
    kept = max(2, addressed.index(True) + 1)
    if kept == len(addressed) or (len(rows) == 1 and separator in ",;"):
        return None
    left_out += [f"column {number + 1}" for number in range(kept, len(addressed))]
    return [", ".join(row[:kept]) for row in rows]


def _split(line: str) -> Iterator[str]:
    line = re.sub(r"^\s*(\d+[.)]|[-*•])\s+|\s\+?\(?\d[\d ().-]{6,}\d\b", " ", line)
    yield from (address.strip("*@.'") for address in _ADDRESS.findall(line))
    line = _ADDRESS.sub(",", re.sub(r"(?i)mailto:", "", line))
    asides = []
    for aside in _ASIDE.finditer(line):
        said, before, after = aside[1] or aside[2] or "", line[: aside.start()], line[aside.end() :]
        surname = name_words(_ASIDE.sub("", after).split(",")[0])[-1:]
        # James (Jim) Hendry
        asides.append(f"{said} {surname[0]}" if surname and words(before) else said)
    plain = _ASIDE.sub(" ", line)
    names = _names(plain)
    if len(names) == 2 and len(name_words(names[0])) == 1 and "," in plain:
        names = [f"{names[1]} {names[0]}"]
    others = [name for aside in asides if not is_role(aside) for name in _names(aside)]
    found = [*filter(None, map(domain, re.split(r"[\s,<>()\[\]]", line))), *names, *others]
    # "General Counsel" by itself may be the name of a mailbox.
    yield from found or [
        each for each in [" ".join(line.split())] if name_words(each.strip(",<> "))
    ]


def _names(text: str) -> list[str]:
    pieces = re.split(r"[,<>()]|\s[-\u2013\u2014]\s|:\s", text.replace('"', ""))
    names = (" ".join(word for word in each.split() if not domain(word)) for each in pieces)
    return [name for name in names if any(map(str.isalpha, name)) and not is_role(name)]
