"""Decides what of a family leaves, and in what form. Nothing redacted gets past this module."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from review.privilege import unpacking
from review.production.eml import is_body_unread
from review.production.inspection import Inspector
from review.production.rendering import blocks, importing, page_redaction, pages
from review.production.rendering.black_boxes import BlackBox
from review.production.rendering.kinds import Kind, kind_of
from review.production.rendering.pages import Pages
from review.production.rendering.renderer import Renderer, unshown
from review.production.volumes import labels
from review.production.volumes.family import Document, Family, Native
from review.production.volumes.formats import Format
from review.production.volumes.records import REGROUPED, Treatment
from review.redaction import detection
from review.redaction.detection import Detector
from review.redaction.matching import Finder
from review.redaction.propagation import FileHit
from review.redaction.reasons import Reason
from sources.errors import UnreadableError
from sources.files.origin import suffix_of
from sources.record import Attachment

_HTML = re.compile(rb"(?i)text/html")
_FORMATTED = re.compile(rb"(?i)text/html|/rtf")
_PICTURE = re.compile(rb"(?i)data:image/|\\pict\b")
_SET_FROM_TEXT = (Kind.TEXT, Kind.RICH_TEXT, Kind.SPREADSHEET)
_GO_WHOLE = (Treatment.IMAGED, Treatment.NATIVE)


class DocumentMaker:
    """Makes one family's documents: first the email's, and then each attachment's."""

    def __init__(self, family: Family, renderer: Renderer) -> None:
        self._family = family
        self._renderer = renderer
        self._own = family.redactions
        self._details = family.record.details

    def documents(self) -> list[Document]:
        family, ranges = self._family, self._family.record.ranges
        if family.record.state.withdrawn:
            is_privileged = family.record.cause != REGROUPED
            said = labels.withheld_as(Reason.PRIVILEGED) if is_privileged else labels.WITHDRAWN
            made = [self._withheld(said)] * len(ranges)
        else:
            attached = list(map(self._attachment, family.email.attachments, family.digests))
            for position, why in family.undrawable.items():
                attached[position - 1] = self._undrawn(attached[position - 1], position, why)
            made = [self._with_details(each) for each in (self._email(attached), *attached)]
        return list(map(self._padded, made, [each.pages for each in ranges])) or made

    def hits(self, documents: list[Document], detector: Detector) -> set[FileHit]:
        """The redactions that the finished documents show, although the family's text does not."""
        family = self._family
        if not detector or family.record.state.withdrawn:
            return set()
        inspector, hits = Inspector(detector, self._renderer, self._own), set()
        members = zip(documents, (None, *family.email.attachments), strict=True)
        for position, (document, attachment) in enumerate(members):
            found = detector.in_file(document.native.content) if document.native else set()
            if not document.pages.is_typeset:
                shown = self._renderer.process.call(pages.shown_text, document.pages.pdf)
                texts = [*labels.between(shown), *labels.between(document.text)]
                found |= detector.in_texts(texts, self._own)
                found |= inspector.in_metadata(document.pages.pdf)
            if attachment and document.treatment is not Treatment.WITHHELD:
                # Its pages or its text may show a picture or a file that is packed inside it.
                found |= detector.files_inside(attachment.original or b"")
            if attachment and document.treatment in _GO_WHOLE:
                found |= inspector.in_unread_attachment(attachment)
            if document.native and not attachment:
                found |= inspector.in_unread_body(family.email, family.message)
            hits |= {FileHit(position, each) for each in found - family.allowed}
        return hits

    def _email(self, attached: list[Document]) -> Document:
        family, email = self._family, self._family.email
        people = {"TO": email.to, "CC": email.cc, "BCC": email.bcc}
        given = {"FROM": email.sender, **{name: "; ".join(each) for name, each in people.items()}}
        given |= {"DATESENT": family.date, "SUBJECT": email.subject}
        finder = self._own.with_names(email.attachments, family.digests)
        fields = {name: finder.redacted(value) for name, value in given.items()}
        body = finder.redacted(email.text)
        is_redacted = (fields, body) != (given, email.text) or any(
            self._own.finder.matches(each.name) for each in email.attachments
        )
        zone = self._details.timezone if email.date else ""
        head = _head(fields | {"DATESENT": f"{fields['DATESENT']} {zone}".strip()}, attached)
        text = "".join(f"{name}: {value}\n" for name, value in head) + f"\n{body}"
        # The email's file holds all that was kept back of any member of the family.
        native = None if self._own else Native(".eml", family.message)
        fields |= {"TIMEZONE": zone, **_hash(native)}
        if not email.date:
            del fields["DATESENT"]
        if native and self._details.format is Format.NATIVE:
            return self._native(text, fields, native)
        if native and email.status != "ok" and not (any(given.values()) or body or attached):
            return self._unrendered("none of it was read", text, fields, native)
        try:
            made, lack = self._email_pages(blocks.fields(head), body, finder)
        except UnreadableError as error:
            return self._unrendered(str(error), text, fields, native)
        treatment = Treatment.REDACTED if is_redacted else Treatment.IMAGED
        if not lack:
            return Document(treatment, made, text, fields)
        outcome = "so its file goes too" if native else "and its file stays back"
        return Document(treatment, made, text, fields, native, f"{lack}, {outcome}")

    def _email_pages(self, head: blocks.Block, body: str, finder: Finder) -> tuple[Pages, str]:
        """The pages, and why they may lack something, if they may."""
        message, lack = self._family.message, _lack(self._family)
        if has_html := bool(_HTML.search(message)):
            try:
                return self._renderer.formatted(head, body, message, finder), lack
            except UnreadableError:
                lack = lack or "its colours and emphasis could not be kept"
        return self._renderer.typeset(head, *blocks.body(body, has_html)), lack

    def _attachment(self, attachment: Attachment, digest: bytes) -> Document:
        if withheld := self._own.withheld(digest):
            return self._withheld(labels.withheld_as(withheld.reason))
        kind = kind_of(attachment)
        try:
            if self._own and (redacted := self._redacted(attachment, digest, kind)):
                return redacted
        except UnreadableError as error:
            return self._withheld(labels.UNREDACTABLE, f"it cannot be redacted: {error}")
        native = _native_of(attachment)
        text, fields = attachment.text, {"FILENAME": attachment.name, **_hash(native)}
        has_no_pages = kind in (Kind.SPREADSHEET, Kind.OTHER)
        if native and (has_no_pages or self._details.format is Format.NATIVE):
            return self._native(text, fields, native)
        if not (native or text):
            empty = self._renderer.slip_sheet(labels.NO_CONTENT)
            return Document(
                Treatment.IMAGED, empty, labels.NO_CONTENT, fields, problem="it has no content"
            )
        try:
            made = self._renderer.pages(attachment, kind)
            if kind not in _SET_FROM_TEXT:
                made = self._renderer.completed(made, attachment, kind)
            is_lacking = kind is Kind.RICH_TEXT or self._renderer.may_lack(attachment, kind)
        except UnreadableError as error:
            return self._unrendered(str(error), text, fields, native)
        return Document(Treatment.IMAGED, made, text, fields, native if is_lacking else None)

    def _redacted(self, attachment: Attachment, digest: bytes, kind: Kind) -> Document | None:
        """None if it has nothing to redact. Raises UnreadableError if it cannot be redacted."""
        own, finder, process = self._own, self._own.finder, self._renderer.process
        if own.needs_a_look(attachment, digest):
            raise UnreadableError("it was not read whole, so someone must look at it for the words")
        drawn: dict[int, list[BlackBox]] = defaultdict(list)
        for each in own.boxes(digest):
            drawn[each.page - 1] += [BlackBox(each.box, each.reason.label)] if each.box else []
        is_touched = bool(drawn) or detection.in_attachment(attachment, finder)
        # On the pages of any other kind of file, OCR may still find the words.
        if not is_touched and (not finder or kind in (*_SET_FROM_TEXT, Kind.OTHER)):
            return None
        fields = {"FILENAME": finder.redacted(attachment.name)}
        text = finder.redacted(attachment.text)
        if kind in _SET_FROM_TEXT and not drawn:
            made = self._renderer.pages(replace(attachment, text=text), kind)
            problem = "" if kind is Kind.TEXT else "it goes as its redacted text alone"
            return Document(Treatment.REDACTED, made, text, fields, problem=problem)
        try:
            made = self._family.renditions.get(digest) or self._renderer.pages(attachment, kind)
        except UnreadableError:
            if is_touched:
                raise
            return None
        markup = page_redaction.markup(process, made, finder, drawn)
        if not (is_touched or any(markup.boxes)):
            return None
        # A PDF's notes and filled-in fields were drawn as pixels when its pages were made.
        is_pictured = attachment.ocr or (
            kind is Kind.PDF and process.call(importing.has_notes, attachment.original)
        )
        if not own.is_cleared(digest) and markup.may_miss(finder, attachment.text, is_pictured):
            raise UnreadableError("not all of the words could be found on its pages; draw boxes")
        made = page_redaction.redacted(process, made, markup)
        left = finder.redacted("\n".join(markup.texts))
        # A file with a drawn box gets no appendix, which could repeat what the box hides.
        if not drawn and kind is not Kind.PICTURE and (lacking := unshown(text, left)):
            made, left = self._renderer.with_appendix(made, lacking), f"{left}\n{lacking}"
        is_cut = drawn and kind is Kind.OFFICE
        problem = "with boxes, only what its pages show goes" if is_cut else ""
        return Document(Treatment.REDACTED, made, left, fields, problem=problem)

    def _native(self, text: str, fields: dict[str, str], native: Native) -> Document:
        slip_sheet = self._renderer.slip_sheet(labels.AS_NATIVE)
        return Document(Treatment.NATIVE, slip_sheet, text, fields, native)

    def _unrendered(
        self, why: str, text: str, fields: dict[str, str], native: Native | None
    ) -> Document:
        """Its file goes in place of its pages, or else its text, unless the family is redacted."""
        problem = f"it could not be rendered: {why}"
        if self._own and not native:
            return self._withheld(labels.UNREDACTABLE, problem)
        native = native or Native(".txt", text.encode(errors="replace"))
        return replace(self._native(text, fields, native), problem=problem)

    def _undrawn(self, document: Document, position: int, why: str) -> Document:
        """What goes for an attachment whose pages could be counted but not stamped."""
        if document.treatment is Treatment.WITHHELD:
            return document
        attachment = self._family.email.attachments[position - 1]
        native = _native_of(attachment) if document.treatment in _GO_WHOLE else None
        return self._unrendered(why, document.text, document.fields, native)

    def _withheld(self, said: str, problem: str = "") -> Document:
        return Document(Treatment.WITHHELD, self._renderer.slip_sheet(said), said, problem=problem)

    def _with_details(self, document: Document) -> Document:
        custodians = list(map(self._own.finder.redacted, self._details.custodians))
        details = {
            "CUSTODIAN": custodians[0] if custodians else "",
            "ALLCUSTODIANS": "; ".join(custodians),
            "REQUESTS": "; ".join(self._details.requests),
        }
        return replace(document, fields=document.fields | details)

    def _padded(self, document: Document, count: int) -> Document:
        """A replacement needs a page for every number that the original had."""
        if (lacking := count - document.pages.count) <= 0:
            return document
        is_slip_sheet = document.treatment in (Treatment.WITHHELD, Treatment.NATIVE)
        filler = document.pages if is_slip_sheet else self._renderer.slip_sheet(labels.BLANK)
        whole = self._renderer.process.call(pages.joined, [document.pages, *[filler] * lacking])
        return replace(document, pages=whole)


def _head(fields: dict[str, str], attached: list[Document]) -> list[tuple[str, str]]:
    """The lines above an email's body, as names and values."""
    head = [
        (labels.HEADERS[name], value)
        for name, value in fields.items()
        if value or name == "SUBJECT"
    ]
    names = [
        each.fields.get("FILENAME", labels.WITHHELD_NAME) or labels.NO_NAME for each in attached
    ]
    return [*head, (labels.ATTACHMENTS, "; ".join(names))] if names else head


def _lack(family: Family) -> str:
    """Why the email's pages may lack something, if they may."""
    if is_body_unread(family.email):
        return "it was not read whole"
    return "its body has pictures" if _has_pictures(family.message) else ""


def _has_pictures(message: bytes) -> bool:
    """Whether any are written into its HTML or RTF. Other pictures go as attachments."""
    if not _FORMATTED.search(message):
        return False
    with suppress(unpacking.TooLargeError):
        bodies = (part.data for part in unpacking.parts("", message, lambda _: True))
        return any(_PICTURE.search(body) for body in bodies)
    return True


def _native_of(attachment: Attachment) -> Native | None:
    return Native(suffix_of(attachment.name), attachment.original) if attachment.original else None


def _hash(native: Native | None) -> dict[str, str]:
    """A redacted file has no hash, since a short secret could be guessed and tested against it."""
    return {"MD5HASH": native.md5 if native else ""}
