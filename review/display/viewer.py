"""An email of a matter in its formatted view: the body, and each attachment."""

import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass

from review.display import page_images
from review.display.bodies import Body, html_body
from review.display.framing import framed
from review.display.highlights import Highlight
from review.display.plain_text import Block, blocks
from review.display.processes import rendered
from review.display.sanitising import sanitised
from review.display.text_only import text_only
from review.errors import NotFoundError
from review.storage import store
from review.storage.matter import Matter
from sources.documents.html import page_source
from sources.errors import reason_for
from sources.files.signatures import is_picture
from sources.ocr.pages import is_pdf
from sources.ocr.rasters import page_count
from sources.outlook.conversion import as_eml
from sources.record import Attachment, Email

MOST_PAGES = 500
"""The most pages of one attachment that are shown."""
_MOST_PHRASES = 50
_PATIENCE_SECONDS = 5
"""The time for all of an email's attachments. Those that come later are shown as text."""
_PICTURE = re.compile("<img", re.IGNORECASE)
_PAGE = (".htm", ".html")


@dataclass(frozen=True)
class Html:
    page: str
    has_revealed_text: bool
    pictures_not_shown: int
    unseen_lines: str
    unseen_links: str


@dataclass(frozen=True)
class Part:
    """A body or an attachment. With no HTML, blocks or sheets, its plain text is shown."""

    html: Html | None = None
    blocks: Sequence[Block] = ()
    sheets: Sequence[page_images.Sheet] = ()
    page_count: int = 0
    fault: str | None = None
    """Why it cannot be shown as it was sent."""

    @property
    def is_formatted(self) -> bool:
        return bool(self.html or self.blocks or self.sheets)


@dataclass(frozen=True)
class Shown:
    body: Part
    attachments: list[Part]
    nonce: str
    """What the page's policy must allow for the frames' style sheets."""

    @property
    def parts(self) -> list[Part]:
        return [self.body, *self.attachments]


class Viewer:
    def __init__(self, matter: Matter, highlight: Highlight, most: int | None) -> None:
        """`most` is how many characters of each text to show."""
        self._matter, self._highlight, self._most = matter, highlight, most
        self._nonce = secrets.token_urlsafe(16)

    def show(self, number: int, email: Email) -> Shown:
        body = self._part(number, None, email.text, "")
        deadline = time.monotonic() + _PATIENCE_SECONDS
        attached = [
            self._part(number, position, each.text, each.name or "attachment")
            if time.monotonic() < deadline
            else Part(fault="the attachments before it took too long to draw")
            for position, each in enumerate(email.attachments, 1)
        ]
        return Shown(body, attached, self._nonce)

    def _part(self, number: int, position: int | None, text: str, name: str) -> Part:
        text, fault = text[: self._most], None
        try:
            if position is None:
                body = _body(self._matter, number)
            elif _has_pages((file := store.attachment(self._matter, number, position)).original):
                return self._pages(file.original or b"", text)
            else:
                body = _page(file)
            if body:
                return Part(self._html(body, text))
        except Exception as error:
            # Whatever is wrong with its bytes, the reviewer must still get its text.
            fault = reason_for(error)
        return Part(blocks=blocks(text, name, self._highlight), fault=fault)

    def _html(self, body: Body, text: str) -> Html:
        clean = rendered(sanitised, body)
        frame = framed(clean.html, self._highlight, self._nonce)
        return Html(
            frame.page,
            clean.has_revealed_text,
            clean.pictures_not_shown,
            *text_only(text, frame.text),
        )

    def _pages(self, data: bytes, text: str) -> Part:
        hits = (" ".join(piece.split()) for piece, is_hit in self._highlight(text) if is_hit)
        phrases = [*filter(None, dict.fromkeys(map(str.lower, hits)))][:_MOST_PHRASES]
        count, sheets = rendered(page_images.sheets, data, MOST_PAGES, phrases)
        return Part(sheets=sheets, page_count=count)


def page_of(matter: Matter, number: int, position: int, page: int) -> page_images.Drawing:
    """Attachments and pages are counted from 1. Raises UnreadableError."""
    data = store.attachment(matter, number, position).original or b""
    if not _has_pages(data) or page > rendered(page_count, data):
        raise NotFoundError("The attachment has no such page.")
    return rendered(page_images.page_image, data, page - 1)


def _has_pages(data: bytes | None) -> bool:
    # A zip or a message may have a PDF within its first bytes.
    return bool(data and (is_picture(data) or (is_pdf(data) and not data.startswith(b"PK"))))


def _body(matter: Matter, number: int) -> Body | None:
    form = store.original_of(matter, number).form
    message = store.without_attachments(matter, number)
    if message and form == "file":
        message = as_eml(message)
    body = html_body(message) if message else None
    if body and form != "file" and any(map(_PICTURE.search, body.parts)):
        # Only now is it worth unpacking the attachments, among which are its pictures.
        body = html_body(store.with_originals(matter, number).original or b"")
    return body


def _page(file: Attachment) -> Body | None:
    is_page = file.media_type == "text/html" or file.name.lower().endswith(_PAGE)
    return Body([page_source(file.original, None)]) if is_page and file.original else None
