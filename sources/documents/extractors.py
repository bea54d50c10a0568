"""What `sources.isolated` runs. Each takes a file's bytes and gives plain JSON."""

import base64
import io
import re

from sources import limits
from sources.documents.markup import page_text
from sources.errors import UnreadableError
from sources.tables.grids import cell_text

# A stamp or a page number is all the text that a scanned page has.
_STAMP_CHARACTERS = 100


def pdf(data: bytes) -> tuple[str, bool, list[tuple[str, str]]]:
    """The text, whether any page is a scan, and the files inside."""
    import pypdfium2
    from pypdfium2 import raw

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise UnreadableError("encrypted" if locked else "damaged") from None
    with document:
        texts, has_scans, size = [], False, 0
        for page in document:
            # U+FFFE stands where a word was hyphenated at the end of a line.
            text = page.get_textpage().get_text_range().replace("\ufffe", "")
            if len(text.strip()) < _STAMP_CHARACTERS:
                pictures = page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])
                has_scans |= any(min(picture.get_px_size()) > 300 for picture in pictures)
                has_scans |= not text.strip() and raw.FPDFPage_CountObjects(page) > 20
            texts += [text, *_notes(page)]
            page.close()
            if (size := size + len(text)) > limits.TEXT_CHARACTERS:
                break
        files = [document.get_attachment(index) for index in range(document.count_attachments())]
        inside = [(file.get_name(), base64.b64encode(file.get_data()).decode()) for file in files]
    text = "\n".join(texts)
    return text, has_scans or not text.strip(), inside


def _notes(page: object) -> list[str]:
    """Comments and the values of form fields, which are not part of the page's text."""
    import ctypes

    from pypdfium2 import raw

    notes = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        for key in (b"Contents", b"V"):
            size = raw.FPDFAnnot_GetStringValue(note, key, None, 0)
            if size > 2:
                buffer = (ctypes.c_ushort * (size // 2))()
                raw.FPDFAnnot_GetStringValue(note, key, buffer, size)
                notes.append(bytes(buffer)[:-2].decode("utf-16-le", "replace"))
        raw.FPDFPage_CloseAnnot(note)
    return notes


def sheets(data: bytes) -> list[tuple[str, list[tuple[int, list[str]]]]]:
    """Each sheet's name, and its rows that are not blank with their numbers."""
    from python_calamine import CalamineWorkbook, PasswordError

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise UnreadableError("encrypted") from None
    found, size = [], 0
    for name in book.sheet_names:
        sheet = book.get_sheet_by_name(name)
        rows = []
        for number, values in enumerate(sheet.iter_rows() if sheet.height else (), 1):
            cells = list(map(cell_text, values))
            if any(map(str.strip, cells)):
                rows.append((number, cells))
                size += sum(map(len, cells)) + 4 * len(cells)
            if size > limits.MESSAGE_BYTES:
                raise UnreadableError(
                    f"its cells pass the limit of {limits.MESSAGE_BYTES >> 20} MB"
                )
        found.append((name, rows))
    return found


def html(data: bytes) -> str:
    return page_text(data.decode())


def rtf(data: bytes) -> str:
    from striprtf.striprtf import rtf_to_text

    # Pictures are most of the bytes, and the library's search for links is far from linear.
    source = re.sub(r"(?:[0-9a-fA-F]{64,}+\r?\n?){4,}", "", data.decode("cp1252", "replace"))
    source = source.replace("HYPERLINK", "LINK").rstrip("\0")
    return str(rtf_to_text(source, errors="replace"))  # type: ignore[no-untyped-call]


def compressed_rtf(data: bytes) -> str:
    """The form in which Outlook stores a body."""
    from compressed_rtf import decompress

    return rtf(decompress(data))
