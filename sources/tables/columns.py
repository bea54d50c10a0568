"""Which column of a table or load file holds which part of an email."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sources.errors import InputError
from sources.options import ReadOptions
from sources.tables.cautions import rule_for
from sources.tables.families.links import LinkColumns, link_columns
from sources.tables.sheets import FAMILY_FILES, Header, Sheet, find_column, matches, plain_name

# The names that exports and review platforms use, the surest first.
_TEXT = ("email", "text", "body", "extracted text", "full text", "email body", "email text")
_OTHER_TEXT = (
    *("message", "content", "ocr text", "doc text", "message body", "body text"),
    *("text 1", "ocr 1"),
)
# Concordance carries a long text over into further fields.
_MORE_TEXT = re.compile(r"(text|ocr)0?[2-9]|attachments?text")
_SPARE_TEXT = (*_OTHER_TEXT, "body html", "html body")
_TEXT_PATH = (
    *("text path", "text link", "text file", "ocr path", "extracted text path"),
    *("text file path", "full text path", "text location", "text precedence"),
)
_NATIVE = (
    *("native path", "native link", "native file", "native file path", "native file link"),
    *("native", "doc link", "file path"),
)
_BATES = (
    *("begbates", "bates begin", "begin bates", "bates beg", "bates start", "control number"),
    *("begdoc", "prodbeg", "begno", "prod beg bates", "production begin bates"),
    *("beg doc no", "begin doc", "start bates", "bates number", "control no", "beg control"),
)
_NAMES = {
    "id": ("id", *_BATES, "docid", "document id"),
    "label": ("responsive",),
    "subject": ("email subject", "subject"),
    "sender": ("from", "email from", "from address", "sender", "author", "from smtp address"),
    "to": ("to", "email to", "to address", "recipients", "recipient"),
    "cc": ("cc", "email cc", "cc address"),
    "bcc": ("bcc", "email bcc", "bcc address"),
    "date": (
        *("date sent", "sent date", "date time sent", "sent date time", "date", "sent"),
        *("date received", "received date time"),
    ),
    "time": ("time sent", "sent time"),
    "custodian": ("custodian",),
    "message_id": ("message id", "internet message id"),
    "references": ("references", "in reply to"),
    "file_name": ("file name", "original file name"),
    "zone": ("time zone", "time zone processed", "processing time zone"),
}
_AUTHOR = re.compile(
    r"(doc|document|file|last|original)?(authors?|creator|editor)(name)?|participants|organi[sz]er"
    r"|(last)?(created|modified|saved|edited|printed|signed|prepared)by|attendees|onbehalfof"
)
_COLUMN_NAME = re.compile(r"[^\W\d][\w#.-]{0,24}( [\w#.-]{1,12})?")
_ADDRESS = re.compile(r"\s*[^\s@]+@[^\s@]+\s*")


class NoTextColumnError(InputError):
    """The table is not one of emails."""


@dataclass(frozen=True)
class Columns:
    """The position of each column that the table has."""

    text: int | None
    text_path: int | None
    native: int | None
    attachments: int | None
    status: int | None
    reason: int | None
    id: int | None
    label: int | None
    subject: int | None
    sender: int | None
    to: int | None
    cc: int | None
    bcc: int | None
    date: int | None
    time: int | None
    custodian: int | None
    message_id: int | None
    references: int | None
    file_name: int | None
    zone: int | None
    family_files: int | None
    id_given: int | None
    custodian_given: int | None
    written_cautions: int | None
    links: LinkColumns
    cautions: tuple[int, ...]
    authors: tuple[int, ...]
    more_text: tuple[int, ...]
    spare_text: tuple[int, ...]
    """Other versions of the text, for a row whose own is blank."""
    names: tuple[int | None, ...]
    """Outlook gives the names for sender, to, cc and bcc apart from the addresses."""

    @cached_property
    def has_headers(self) -> bool:
        headers = (self.sender, self.to, self.cc, self.bcc, self.date, self.message_id)
        return {*headers, self.references, *self.names, *self.authors, None} != {None}


def expected_names(options: ReadOptions) -> list[str]:
    """The names that mark a header row."""
    given = filter(None, (options.text_column, options.label_column, options.id_column))
    known = (name for names in _NAMES.values() for name in names)
    return [*given, *_TEXT, *_OTHER_TEXT, *_TEXT_PATH, *_NATIVE, *known]


def has_header(head: bytes, options: ReadOptions, at_least: int) -> bool:
    """Whether one of a file's first lines has so many names of columns."""
    text = head[:4096].replace(b"\0", b"").decode("ascii", "ignore")
    names = expected_names(options)
    lines = (re.split(r"[\t,;|\x14]", line) for line in text.splitlines()[:5])
    return any(matches(cells, names) >= max(at_least, min(2, len(cells))) for cells in lines)


def is_load_file(sheet: Sheet) -> bool:
    """Review platforms also export a load file as CSV, which its column names give away."""
    telling = (*_BATES, *_TEXT_PATH, "native path", "native link")
    return sheet.is_dat or find_column(sheet.header, telling) is not None


def is_read_output(header: Header) -> bool:
    """Whether `mailsift read` printed this table."""
    return {"source", "status", "reason", "attachments"}.issubset(header)


def text_column(sheet: Sheet, options: ReadOptions, name: str) -> str | None:
    """The column with the text, or None for a load file that only names files."""
    header = sheet.header
    given = {"--id-column": options.id_column}
    given["--label-column"] = options.label_column if options.labels else None
    if options.text_column:
        found = [i for i in [find_column(header, [options.text_column])] if i is not None]
    else:
        found = _text_columns(sheet, _TEXT) or _text_columns(sheet, _OTHER_TEXT)
    if len(found) > 1:
        choices = " and ".join(header[index] for index in found)
        raise InputError(f"{name} has the columns {choices}. Choose one with --text-column.")
    names_files = is_load_file(sheet) and find_column(header, _TEXT_PATH + _NATIVE) is not None
    if not found and (options.text_column or not names_files):
        wanted = options.text_column or "email, text or body"
        raise NoTextColumnError(
            f"{name} has no column {wanted} that holds text{_listed(header)}. Name one with "
            "--text-column, or all of them with --columns if there is no header row."
        )
    for option, column in given.items():
        if column and find_column(header, [column]) is None:
            raise InputError(f"{name} has no column {column} for {option}{_listed(header)}.")
    return header[found[0]] if found else None


@lru_cache(maxsize=64)
def columns_of(header: Header, text: str | None, options: ReadOptions, load_file: bool) -> Columns:
    names: dict[str, tuple[str, ...]] = dict(_NAMES)
    if options.id_column:
        names["id"] = (options.id_column,)
    if options.label_column:
        names["label"] = (options.label_column,)
    if not options.labels:
        names["label"] = ()
    # What Mailsift wrote itself reads back with its status and its attachments' text.
    own = is_read_output(header)
    names |= {
        "family_files": (FAMILY_FILES,) if own else (),
        "id_given": ("id_given",) if own else (),
        "custodian_given": ("custodian_given",) if own else (),
        "written_cautions": ("cautions",),
        "text": (text,) if text else (),
        "text_path": _TEXT_PATH if load_file else (),
        "native": _NATIVE if load_file else (),
        "attachments": ("attachments",) if own else (),
        "status": ("status",) if own else ("read status",),
        "reason": ("reason",) if own else ("read reason",),
    }
    found = {part: find_column(header, aliases) for part, aliases in names.items()}
    people = (find_column(header, [f"{part} name"]) for part in ("from", "to", "cc", "bcc"))
    others = {} if options.text_column else dict(enumerate(map(plain_name, header)))
    spare = set(map(plain_name, _SPARE_TEXT))
    links = link_columns(header, found["id"], load_file)
    if found["status"] is not None or "attachmenttext" in others.values():
        # The attachments that such a row counts or names are in its own text.
        links = links._replace(counts=(), names=())
    taken = {found[part] for part in ("text", "status", "reason", "written_cautions")}
    return Columns(
        **found,
        links=links,
        cautions=tuple(i for i, name in enumerate(header) if i not in taken and rule_for(name)),
        authors=tuple(i for i, name in enumerate(header) if _AUTHOR.fullmatch(plain_name(name))),
        more_text=tuple(index for index, name in others.items() if _MORE_TEXT.fullmatch(name)),
        spare_text=tuple(index for index, name in others.items() if name in spare),
        names=tuple(people),
    )


def sampled(sheet: Sheet, column: str) -> list[str]:
    """The column's first values that are not blank."""
    values = (dict(zip(r.header, r.cells, strict=False)).get(column, "") for r in sheet.sample)
    return [value for value in values if value.strip()]


def _text_columns(sheet: Sheet, names: tuple[str, ...]) -> list[int]:
    plain = set(map(plain_name, names))
    found = []
    for index, column in enumerate(sheet.header):
        if plain_name(column) in plain:
            # In a list of contacts, or beside a body, "email" is an address.
            values = sampled(sheet, column)
            if sum(bool(_ADDRESS.fullmatch(value)) for value in values) <= len(values) / 2:
                found.append(index)
    return found


def _listed(header: Header) -> str:
    """The columns, for an error. A first row that may really be mail is not quoted."""
    names = [name for name in header if name]
    if len(names) > 1 and all(map(_COLUMN_NAME.fullmatch, names)):
        return f" (it has {', '.join(names[:30])})"
    return ""
