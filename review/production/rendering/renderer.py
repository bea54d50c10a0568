"""One thread's way to pages. A file that crashes or hangs a library costs that file alone."""

import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from review.production.rendering import blocks, importing, pages, typesetting
from review.production.rendering.kinds import Kind, kind_of, office_suffix
from review.production.rendering.office import STEM, Office
from review.production.rendering.pages import Pages
from review.storage import folding
from sources.errors import UnreadableError
from sources.processes.isolated import IsolatedProcess
from sources.record import Attachment

APPENDIX = "Text of this file that its pages may not show, such as comments and notes"

_PROPERTY = re.compile(
    r"(Author|Saved by|Changed by|Company|Manager|Title|Subject|Keywords|Link): "
)
"""Nearly every file has such lines. They are in its text file, and alone are not worth a page."""


class Renderer:
    """Each method raises UnreadableError if it cannot render."""

    def __init__(self, scratch: Path) -> None:
        self.child = IsolatedProcess()
        self._office = Office(scratch)
        self._converted: dict[bytes, bytes | UnreadableError] = {}
        self._slip_sheets: dict[str, Pages] = {}

    def close(self) -> None:
        self._office.stop()
        self.child.stop()

    def typeset(self, *parts: blocks.Block) -> Pages:
        made = self.child.call(typesetting.typeset, list(parts))
        pages.check_length(made.count)
        return made

    def slip_sheet(self, text: str) -> Pages:
        if text not in self._slip_sheets:
            self._slip_sheets[text] = self.typeset(blocks.notice(text))
        return self._slip_sheets[text]

    def expect(self, attachments: Iterable[Attachment]) -> None:
        """Convert the Office files among these in one go, and forget those before them."""
        files = list(
            {each.original or b"": 0 for each in attachments if kind_of(each) is Kind.OFFICE}
        )
        named = [(office_suffix(data) or "", data) for data in files]
        self._converted = (
            dict(zip(files, self._office.converted(named), strict=True)) if files else {}
        )

    def pages(self, attachment: Attachment, kind: Kind) -> Pages:
        data = attachment.original or b""
        if kind is Kind.OTHER:
            raise UnreadableError("this kind of file has no pages")
        if kind is Kind.PICTURE:
            return self.child.call(importing.from_picture, data)
        if kind is Kind.OFFICE:
            if data not in self._converted:
                self.expect([attachment])
            if isinstance(converted := self._converted[data], UnreadableError):
                raise UnreadableError(str(converted))
            made = self.child.call(importing.from_pdf, converted)
            if STEM in "".join(self.child.call(pages.shown_text, made.pdf).lower().split()):
                raise UnreadableError("a field in it would print a path on this computer")
            return made
        if kind is Kind.PDF:
            return self.child.call(importing.from_pdf, data)
        return self.typeset(*blocks.body(attachment.text, kind is Kind.SPREADSHEET))

    def completed(self, made: Pages, attachment: Attachment, kind: Kind) -> Pages:
        """The pages of a PDF, picture or Office file, with whatever text of it they lack."""
        shown = self.child.call(pages.shown_text, made.pdf)
        if not (lacking := unshown(attachment.text, shown)):
            return made
        is_scan = kind is Kind.PICTURE or (
            kind is Kind.PDF
            and attachment.ocr
            and not self.child.call(importing.has_notes, attachment.original)
        )
        if is_scan:
            return self.child.call(pages.searchable, made, lacking)
        return self.with_appendix(made, lacking)

    def may_lack(self, attachment: Attachment, kind: Kind) -> bool:
        """Whether the file holds more than pages and an appendix can show."""
        data = attachment.original or b""
        if kind is Kind.PDF and self.child.call(importing.has_files, data):
            return True
        return kind is Kind.OFFICE and (attachment.status != "ok" or b"/embeddings/" in data)

    def with_appendix(self, made: Pages, text: str) -> Pages:
        appendix = self.typeset(blocks.fields([("Appendix", APPENDIX)]), *blocks.body(text))
        return self.child.call(pages.joined, [made, appendix])


def unshown(text: str, shown: str) -> str:
    """The lines of a file's text that are not on its pages, however those wrap them."""
    words = folding.words(shown)
    letters, known, pairs = "".join(words), set(words), set(pairwise(words))

    def is_shown(line: str) -> bool:
        own = folding.words(line)
        strangers = sum(pair not in pairs for pair in pairwise(own))
        # A page's end, a footnote's mark or a table's next column may come between two words.
        if known.issuperset(own) and strangers <= len(own) // 8:
            return True
        return "".join(own) in letters or ("\t" in line and all(map(is_shown, line.split("\t"))))

    lacking = [line for line in text.splitlines() if not is_shown(line)]
    return "" if all(map(_PROPERTY.match, lacking)) else "\n".join(lacking)
