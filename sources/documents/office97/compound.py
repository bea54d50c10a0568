"""A compound file, which holds a document and those embedded in it, each in a storage of streams.

Every stream is read, handed up as a file, or known to hold no text. Any other is a fault.
"""

import io
import re
from typing import Any

from olefile import STGTY_STREAM, OleFileIO

from sources.content import Content
from sources.documents.office97.drawings import add_drawings
from sources.documents.office97.excel import add_excel, note_records
from sources.documents.office97.macros import note_macros
from sources.documents.office97.powerpoint import add_powerpoint
from sources.documents.office97.properties import note_properties
from sources.documents.office97.word import add_word
from sources.documents.packaged import add_packaged
from sources.documents.strings import note_strings
from sources.documents.xml.custom import add_custom_xml
from sources.errors import LockedError, UnreadableError, reason_for
from sources.files.signatures import OLE
from sources.processes.isolated import isolated

# The streams that hold an object's kind, its previews, and the indexes of a macro project.
_TEXTLESS = re.compile(
    r"\x01compobj|\x03(objinfo|print|eprint|meta|pic|ocxname|linkinfo)|\x02olepres\d+|_signatures"
    r"|project(wm|lk)?|_vba_project|dir|__srp_\w+|properties(_stream)?|\x05digitalsignature\w*|xcb|header"
    r"|\x01ole10(fmtprogid|itemname)"
)
# The streams of forms, controls and links, which are only searched for words.
_STRINGS = re.compile(r"\x01ole|ctls|\x03?ocxdata|contents|[fox]|\x03vbframe")
_EXCEL_RECORDS = re.compile(r"[0-9a-f]{4}|user names|revision log")
_FILES = ("package", "package_stream", "contents", "xml")
_CUT_SHORT = re.compile("incomplete|out of range|less than declared")
# Excel locks a workbook with this when its author protects it but sets no password to open it.
_DEFAULT_PASSWORD = "VelvetSweatshop"


def add_compound(content: Content, data: bytes) -> None:
    try:
        with OleFileIO(io.BytesIO(data)) as file:
            _Storage(content, file, file.root).read()
            # The library notes a stream or a directory that ends early, and goes on.
            if any(_CUT_SHORT.search(issue) for _, issue in file.parsing_issues):
                content.faults.append("damaged or cut short")
    except LockedError:
        content.notes.clear()
        content.add_unpacked("", unlocked(data, content.budget.options.passwords))


def is_locked(data: bytes) -> bool:
    return data.startswith(OLE) and isolated(_is_locked, data)


def _is_locked(data: bytes) -> bool:
    from msoffcrypto import OfficeFile

    try:
        return bool(OfficeFile(io.BytesIO(data)).is_encrypted())
    except Exception:
        return False


def unlocked(data: bytes, passwords: tuple[str, ...]) -> bytes:
    return isolated(_unlocked, data, (*passwords, _DEFAULT_PASSWORD))


def _unlocked(data: bytes, passwords: tuple[str, ...]) -> bytes:
    from msoffcrypto import OfficeFile

    for password in passwords:
        try:
            file, opened = OfficeFile(io.BytesIO(data)), io.BytesIO()
            file.load_key(password=password)
            file.decrypt(opened)
        except Exception:
            continue
        return opened.getvalue()
    raise LockedError


class _Storage:
    def __init__(self, content: Content, file: Any, storage: Any) -> None:
        self._content, self._file = content, file
        self._name = storage.name.lower()
        self._unread = {kid.name.lower(): kid for kid in storage.kids}

    def read(self) -> None:
        content, unread = self._content, self._unread
        is_known = self._read_document()
        only_previews = not is_known and not any(name[0] >= " " for name in unread if name)
        only_previews &= "\x01ole10native" not in unread
        unknown = 0
        for name, kid in list(unread.items()):
            content.check_time()
            with content.guarded():
                if kid.entry_type != STGTY_STREAM:
                    _Storage(content, self._file, kid).read()
                elif not _TEXTLESS.fullmatch(name):
                    unknown += not self._read_stream(name, self._stream(name))
                elif only_previews and name.startswith(("\x02", "\x03print", "\x03meta")):
                    add_drawings(content, self._stream(name))
        if unknown and self._name == "root entry" and not is_known:
            raise UnreadableError("an unsupported kind of file")
        if unknown:
            content.faults.append("a part or an embedded object of a kind that is not read")

    def _read_document(self) -> bool:
        """Returns whether this storage holds a document of Word, Excel or PowerPoint."""
        content, unread = self._content, self._unread
        if "encryptedpackage" in unread or "encryptedsummary" in unread:
            raise LockedError
        try:
            if "worddocument" in unread:
                add_word(content, self._stream)
                # The other one is left over from an earlier save.
                for name in ("0table", "1table"):
                    unread.pop(name, None)
            elif "workbook" in unread or "book" in unread:
                # A file for two versions of Excel holds the same workbook twice.
                newer, older = self._stream("workbook"), self._stream("book")
                add_excel(content, newer or older)
            elif "powerpoint document" in unread:
                add_powerpoint(content, self._stream)
            else:
                return False
        except LockedError:
            raise
        except Exception as error:
            content.faults.append(reason_for(error))
        return True

    def _stream(self, name: str) -> bytes:
        """The bytes of a stream, which then counts as read. Empty if there is no such stream."""
        kid = self._unread.pop(name.lower(), None)
        if kid is None or kid.entry_type != STGTY_STREAM:
            return b""
        self._content.budget.unpack(kid.size)
        # It is opened by its sectors, since the library's lookup by name is slow.
        return bytes(self._file._open(kid.isectStart, kid.size).read())

    def _read_stream(self, name: str, data: bytes) -> bool:
        """Returns whether the stream was understood."""
        content = self._content
        if name.startswith("\x05"):
            note_properties(content, data)
        elif self._name == "vba":
            note_macros(content, data)
        elif name == "\x01ole10native":
            add_packaged(content, data[4:])
        elif name == "item":
            # Custom XML, which later versions of Office keep here.
            add_custom_xml(content, data)
        elif name in _FILES and not (name == "contents" and data.startswith(b"\0\x02")):
            content.add_unpacked("", data)
        elif _EXCEL_RECORDS.fullmatch(name):
            note_records(content, data)
        elif _STRINGS.fullmatch(name):
            note_strings(content, data)
            add_drawings(content, data)
        else:
            return not data.strip(b"\0")
        return True
