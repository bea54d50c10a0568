"""Finds other mail's redactions where only a family's finished pages and files show them."""

from collections.abc import Iterator
from contextlib import suppress

from review.production.rendering import page_redaction, pages
from review.production.rendering.kinds import Kind, kind_of
from review.production.rendering.renderer import Renderer
from review.production.volumes import labels
from review.production.volumes.family import Document, Family, Treatment
from review.redaction.detection import Detector
from review.redaction.matching import Finder
from sources.errors import UnreadableError
from sources.record import Attachment

_SCANS = (Kind.PDF, Kind.PICTURE)


class Lookout:
    def __init__(self, family: Family, renderer: Renderer, detector: Detector) -> None:
        self._family = family
        self._renderer = renderer
        self._detector = detector

    def sighted(self, documents: list[Document]) -> Iterator[tuple[int, int]]:
        """The position of each document that shows a redaction, and the redaction."""
        family = self._family
        for position, document in enumerate(documents):
            found = self._shown(document)
            if position:
                found |= self._unseen(family.email.attachments[position - 1], document)
            yield from ((position, each) for each in found - family.left)

    def _shown(self, document: Document) -> set[int]:
        found = self._detector.in_file(document.native[1]) if document.native else set()
        if not document.is_plain:
            shown = self._renderer.child.call(pages.shown_text, document.pages.pdf)
            texts = [piece for text in (shown, document.text) for piece in labels.between(text)]
            found |= self._detector.in_texts(texts, self._family.redacted)
        return found

    def _unseen(self, attachment: Attachment, document: Document) -> set[int]:
        """The redactions that an attachment shows, though neither its text nor its bytes do."""
        if document.treatment is Treatment.REDACTED and self._detector.files:
            return self._detector.in_file(attachment.original or b"", as_text=True)
        is_whole = document.treatment in (Treatment.IMAGED, Treatment.NATIVE)
        is_unread = is_whole and attachment.status != "ok"
        if self._detector.finder and is_unread and (kind := kind_of(attachment)) in _SCANS:
            # It may have been added without OCR. If this fails too, the preview names the email.
            with suppress(UnreadableError):
                made = self._renderer.pages(attachment, kind)
                texts = page_redaction.planned(self._renderer.child, made, Finder(), {}).texts
                return self._detector.in_texts(["\n".join(texts)], self._family.redacted)
        return set()
