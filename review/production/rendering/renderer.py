"""Makes pages for one thread. A file that crashes or hangs a library affects no other file."""

import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from review.production.rendering import (
    blocks,
    html_formatting,
    importing,
    pages,
    text_layer,
    typesetting,
)
from review.production.rendering.kinds import Kind, kind_of, office_suffix
from review.production.rendering.office import STEM, Office
from review.production.rendering.pages import Pages
from review.redaction.matching import Finder
from review.storage import folding
from sources.errors import UnreadableError
from sources.processes.isolated import IsolatedProcess
from sources.record import Attachment

APPENDIX = "Text of this file that its pages may not show, such as comments and notes"

_PROPERTY = re.compile(
    r"(Author|Saved by|Changed by|Company|Manager|Title|Subject|Keywords|Link): "
)
"""Nearly every file has such lines. They are in its text file, and alone are not worth a page."""
_WORDS_A_BREAK = 8


class Renderer:
    """Each method raises UnreadableError if it cannot render."""

    def __init__(self, scratch: Path) -> None:
        self.process = IsolatedProcess()
        self._office = Office(scratch)
        self._converted: dict[bytes, bytes | UnreadableError] = {}
        self._slip_sheets: dict[str, Pages] = {}

    def close(self) -> None:
        self._office.stop()
        self.process.stop()

    def typeset(self, *parts: blocks.Block) -> Pages:
        made = self.process.call(typesetting.typeset, list(parts))
        pages.check_length(made.count)
        return made

    def formatted(self, head: blocks.Block, text: str, message: bytes, finder: Finder) -> Pages:
        """An email's redacted text, in the colours, emphasis and tables of the message's HTML."""
        made = self.process.call(html_formatting.typeset, head, text, message, finder)
        pages.check_length(made.count)
        return made

    def slip_sheet(self, text: str) -> Pages:
        if text not in self._slip_sheets:
            self._slip_sheets[text] = self.typeset(blocks.notice(text))
        return self._slip_sheets[text]

    def convert_ahead(self, attachments: Iterable[Attachment]) -> None:
        """Convert the Office files among these together, as LibreOffice is slow to start."""
        office_files = (
            each.original or b"" for each in attachments if kind_of(each) is Kind.OFFICE
        )
        files = list(dict.fromkeys(office_files))
        converted = self._office.converted([(office_suffix(data) or "", data) for data in files])
        self._converted = dict(zip(files, converted, strict=True))

    def pages(self, attachment: Attachment, kind: Kind) -> Pages:
        data = attachment.original or b""
        if kind is Kind.OTHER:
            raise UnreadableError("this kind of file has no pages")
        if kind is Kind.PICTURE:
            return self.process.call(importing.from_picture, data)
        if kind is Kind.OFFICE:
            if data not in self._converted:
                self.convert_ahead([attachment])
            if isinstance(converted := self._converted[data], UnreadableError):
                raise UnreadableError(str(converted))
            made = self.process.call(importing.from_pdf, converted)
            if STEM in "".join(self.process.call(pages.shown_text, made.pdf).lower().split()):
                raise UnreadableError("a field in it would print a path on this computer")
            return made
        if kind is Kind.PDF:
            return self.process.call(importing.from_pdf, data)
        return self.typeset(*blocks.body(attachment.text, kind is Kind.SPREADSHEET))

    def completed(self, made: Pages, attachment: Attachment, kind: Kind) -> Pages:
        """The pages of a PDF, picture or Office file, with whatever text of it they lack."""
        # Text that overflows a slide reaches into the foot of our page, where it is not drawn.
        shown = self.process.call(pages.shown_text, made.pdf, pages.FOOT)
        if not (lacking := unshown(attachment.text, shown)):
            return made
        is_scan = kind is Kind.PICTURE or (
            kind is Kind.PDF
            and attachment.ocr
            and not self.process.call(importing.has_notes, attachment.original)
        )
        if is_scan:
            return self.process.call(text_layer.searchable, made, lacking)
        return self.with_appendix(made, lacking)

    def may_lack(self, attachment: Attachment, kind: Kind) -> bool:
        """Whether the file holds more than pages and an appendix can show."""
        data = attachment.original or b""
        if kind is Kind.PDF and self.process.call(importing.has_files, data):
            return True
        return kind is Kind.OFFICE and (attachment.status != "ok" or b"/embeddings/" in data)

    def with_appendix(self, made: Pages, text: str) -> Pages:
        appendix = self.typeset(blocks.fields([("Appendix", APPENDIX)]), *blocks.body(text))
        return self.process.call(pages.joined, [made, appendix])


def unshown(text: str, shown: str) -> str:
    """The lines of a file's text that are not on its pages, however those wrap them."""
    words = folding.words(shown)
    letters, known, pairs = "".join(words), set(words), set(pairwise(words))

    def is_shown(line: str) -> bool:
        own = folding.words(line)
        strangers = sum(pair not in pairs for pair in pairwise(own))
        # A page's end, a footnote's mark or a table's next column may come between two words.
        if known.issuperset(own) and strangers <= len(own) // _WORDS_A_BREAK:
            return True
        return "".join(own) in letters or ("\t" in line and all(map(is_shown, line.split("\t"))))

    lacking = [line for line in text.splitlines() if not is_shown(line)]
    return "" if all(map(_PROPERTY.match, lacking)) else "\n".join(lacking)
