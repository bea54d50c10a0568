"""A row's text that lies elsewhere: in the text file and the native file that it names."""

import re
from dataclasses import replace

from sources.dispatch.emails import read_any_file
from sources.errors import UnreadableError, reason_for
from sources.files.origin import Origin, suffix_of
from sources.files.signatures import is_binary
from sources.options import ReadOptions
from sources.record import Email
from sources.text.charsets import decode, unix_lines
from sources.text.garbled import GARBLED, looks_garbled
from sources.text.words import with_new_lines, words

NEEDS_ENCODING = f"{GARBLED}: name its encoding with --encoding"

_FILE_NAME = re.compile(r"[^\n]{1,250}\.txt", re.IGNORECASE)
_PATH_START = re.compile(r"[./]*[\w .-]{1,30}/")
# The page that stands in for a document which has no image, and all that its text file holds.
_SLIP_SHEET = re.compile(
    r"(produced|provided) (natively|(in|as) (its )?native)|native (file|document) placeholder"
    r"|(document|file) (could not|cannot) be (processed|converted|imaged)|\Atechnical issue\b",
    re.IGNORECASE,
)
_SLIP_SHEET_CHARACTERS = 300


def is_file_name(text: str) -> bool:
    """Whether a text field holds the path of the text instead."""
    if not _FILE_NAME.fullmatch(text):
        return False
    return " " not in text or "\\" in text or bool(_PATH_START.match(text))


def base_name(path: str) -> str:
    return re.split(r"[\\/]", path)[-1]


def file_name(given: str, native_path: str) -> str:
    """What to call a row's file. Its folders are left off, since their names may be private."""
    name, native = base_name(given), base_name(native_path)
    return name + suffix_of(native) if name and not suffix_of(name) else name or native


def exists(origin: Origin, path: str) -> bool:
    try:
        _neighbour(origin, path)
    except (OSError, UnreadableError):
        return False
    return True


def with_files(
    row: Email,
    text_path: str,
    native_path: str,
    origin: Origin,
    options: ReadOptions,
    has_natives: bool,
) -> Email:
    """The row with the words of its own text, its text file and its native file.

    `has_natives` says that the delivery came with native files, so that this one should be there.
    """
    text, faults = row.text, []
    if is_file_name(text):
        text_path, text = text, ""
    if text_path:
        try:
            stored = _text_file(origin, text_path, options)
            text = with_new_lines(stored, text).strip()
            if looks_garbled(stored):
                faults.append(NEEDS_ENCODING)
        except (OSError, UnreadableError) as error:
            faults.append(f"its text file cannot be read: {reason_for(error)}")
    row = row if text is row.text else replace(row, text=text)
    is_slip_sheet = len(text) < _SLIP_SHEET_CHARACTERS and bool(_SLIP_SHEET.search(text))
    if is_slip_sheet:
        faults.append("its text is only a slip sheet")
    elif not text and not faults:
        faults.append("the load file gives no text for it, as with a scan")
    if native_path:
        try:
            data = _neighbour(origin, native_path)
        except (OSError, UnreadableError) as error:
            # Natives are often left out of a delivery. That loses nothing if the text is there.
            faults += [f"its native file cannot be read: {reason_for(error)}"] if faults else []
            if has_natives:
                row = replace(row, cautions=(*row.cautions, "Native file: missing"))
        else:
            name = base_name(native_path)
            native = read_any_file(data, origin._replace(name=name), options)
            return _with_native(row, native, has_text=not faults)
    if not faults:
        return row
    return replace(row, status="partial" if text else "unreadable", reason="; ".join(faults))


def _with_native(row: Email, native: Email, has_text: bool) -> Email:
    """The native is what gets produced, so it comes first and the row adds what it lacks."""
    text = with_new_lines(native.text, row.text, native.content if native.attachments else "")
    whole = replace(with_row_fields(row, native), text=text.strip())
    if native.status == "ok":
        return whole
    if has_text and not (native.sender or native.subject):
        # The row's text is that of the document, recognised from its pages if need be.
        files = (replace(file, status="ok", reason=None) for file in native.attachments)
        return replace(whole, status="ok", reason=None, attachments=tuple(files))
    return replace(whole, status="partial") if row.text else whole


def with_row_fields(row: Email, message: Email) -> Email:
    """The message that a row holds or names, with whatever the row says of it."""
    parts = ("subject", "sender", "to", "cc", "bcc", "date", "raw_date", "message_id", "references")
    said = {part: getattr(row, part) for part in parts if getattr(row, part)}
    for part in ("to", "cc", "bcc"):
        # A row often has only the names, or leaves someone out.
        known = set(words(" ".join(said.get(part, ()))))
        more = [each for each in getattr(message, part) if not known.issuperset(words(each))]
        said[part] = (*said.get(part, ()), *more) if known else getattr(message, part)
    if set(words(row.sender)) < set(words(message.sender)):
        said["sender"] = message.sender
    return replace(
        message,
        cautions=row.cautions,
        cells=row.cells,
        id_given=row.id_given,
        custodian_given=row.custodian_given,
        id=row.id,
        source=row.source,
        custodian=row.custodian,
        responsive=row.responsive,
        **said,
    )


def _text_file(origin: Origin, path: str, options: ReadOptions) -> str:
    data = _neighbour(origin, path)
    if is_binary(data) and not options.encoding:
        raise UnreadableError("it is not text, or needs --encoding")
    return unix_lines(decode(data, options.encoding))


def _neighbour(origin: Origin, path: str) -> bytes:
    if origin.neighbour is None:
        raise UnreadableError("files that an upload or a tar archive names are not opened")
    return origin.neighbour(path)
