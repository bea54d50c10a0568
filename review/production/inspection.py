"""Looks for redacted words where an email's text cannot show them: in bytes and in unread scans.

Exports and volumes both inspect what they are about to send, and keep back a family with a hit.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from review.production.eml import eml, is_body_unread
from review.production.rendering import page_redaction
from review.production.rendering.kinds import Kind, kind_of
from review.production.rendering.renderer import Renderer
from review.redaction import propagation
from review.redaction.detection import Detector
from review.redaction.propagation import FileHit
from review.redaction.redactions import FamilyRedactions
from review.storage import store
from review.storage.matter import Matter
from sources.errors import UnreadableError
from sources.options import ReadOptions
from sources.reader import read_upload
from sources.record import Attachment, Email
from sources.writing.temporary import temporary_folder

# The header of a JPEG, and a packet of XMP.
_METADATA = re.compile(
    rb"\xff\xd8\xff[\xe0-\xfe].{0,200000}?\xff\xda|<x:xmpmeta.{0,200000}?</x:xmpmeta>", re.DOTALL
)


class Inspector:
    """Each method gives the redactions that it finds, less those that the family's `own` cover."""

    def __init__(self, detector: Detector, renderer: Renderer, own: FamilyRedactions) -> None:
        self._detector = detector
        self._renderer = renderer
        self._own = own

    def in_whole_family(self, email: Email, message: bytes) -> set[FileHit]:
        """The hits in a family that leaves as one message, with every attachment inside it."""
        in_message, hits = self._detector.in_file(message), set()
        for position, attachment in enumerate(email.attachments, 1):
            found = self.in_unread_attachment(attachment)
            if in_message:
                found |= in_message & self._detector.in_file(attachment.original or b"")
            hits |= {FileHit(position, each) for each in found}
        own_file = in_message - {hit.redaction for hit in hits}
        return hits | {FileHit(0, each) for each in own_file | self.in_unread_body(email, message)}

    def in_metadata(self, pdf: bytes) -> set[int]:
        """The pictures of a PDF come across to its produced pages with their own captions.

        The rest of its bytes are not searched, as their numbers would match any short number.
        """
        return {n for each in _METADATA.findall(pdf) for n in self._detector.in_file(each)}

    def in_unread_attachment(self, attachment: Attachment) -> set[int]:
        """OCR reads it now, since it may have been added without. If that fails, nothing is found.

        The preview and the export therefore name the mail that goes with an unread attachment.
        """
        if not (self._detector.finder and attachment.original and attachment.status != "ok"):
            return set()
        texts = []
        if (kind := kind_of(attachment)) in (Kind.PDF, Kind.PICTURE):
            with suppress(UnreadableError):
                pages = self._renderer.pages(attachment, kind)
                texts = [page_redaction.text_on(self._renderer.process, pages)]
        else:
            # Only the reader can find the scans inside an archive, a message or a document.
            texts = [each.content for each in _read(eml(Email("", "", attachments=(attachment,))))]
        return self._detector.in_texts(texts, self._own)

    def in_unread_body(self, email: Email, message: bytes) -> set[int]:
        """The same for the pictures that are written into an email's own body."""
        if not (self._detector.finder and is_body_unread(email)):
            return set()
        known, texts = {each.original for each in email.attachments}, []
        for read in _read(message):
            texts += [read.text, *(a.text for a in read.attachments if a.original not in known)]
        return self._detector.in_texts(texts, self._own)


@contextmanager
def of_whole_families(detector: Detector, folder: Path) -> Iterator[Inspector]:
    """An inspector that takes no redaction as made. `folder` takes its scratch files."""
    with temporary_folder(folder, "pages") as scratch, closing(Renderer(scratch)) as renderer:
        yield Inspector(detector, renderer, FamilyRedactions())


def any_shown(matter: Matter, numbers: Iterable[int], detector: Detector, folder: Path) -> bool:
    """Whether any file of these emails shows a redaction that nobody has let it show."""
    with of_whole_families(detector, folder) as inspector:
        for number in numbers:
            with matter.snapshot():
                email = store.with_originals(matter, number)
            hits = inspector.in_whole_family(email, eml(email))
            if {each.redaction for each in hits} - propagation.allowed(matter, number):
                return True
    return False


def _read(message: bytes) -> list[Email]:
    return list(read_upload("message.eml", message, options=ReadOptions(originals=True, ocr=True)))
