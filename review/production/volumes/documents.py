"""Decides what of a family leaves, and in what form. Nothing redacted gets past this module."""

import hashlib
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from zoneinfo import ZoneInfo

from review.privilege import unpacking
from review.production.inspection import Lookout
from review.production.rendering import blocks, page_redaction, pages
from review.production.rendering.black_boxes import BlackBox
from review.production.rendering.kinds import Kind, kind_of
from review.production.rendering.pages import Pages
from review.production.rendering.renderer import Renderer, unshown
from review.production.volumes import labels
from review.production.volumes.family import Document, Family, Treatment
from review.production.volumes.formats import Format
from review.redaction import traces
from review.redaction.detection import Detector
from review.redaction.reasons import Reason
from review.storage import timezone
from sources.errors import UnreadableError
from sources.files.origin import suffix_of
from sources.record import Attachment

_FORMATTED = re.compile(rb"(?i)text/html|/rtf")
_PICTURE = re.compile(rb"(?i)data:image/|\\pict\b")
_TYPESET = (Kind.TEXT, Kind.RICH_TEXT, Kind.SPREADSHEET)


def date_of(family: Family) -> str:
    if not (sent := family.email.date):
        return family.email.raw_date
    local = timezone.local(sent, ZoneInfo(family.details.timezone))
    return f"{local:%m/%d}/{local.year:04d} {local:%H:%M:%S}"


class Maker:
    """Makes one family's documents."""

    def __init__(self, family: Family, renderer: Renderer, detector: Detector) -> None:
        self._family = family
        self._renderer = renderer
        self._detector = detector
        self._finder = family.redacted.finder
        self.sighted: set[tuple[int, int]] = set()
        """The redactions that its pages or files still show, each after the document's position."""

    def documents(self) -> list[Document]:
        family = self._family
        if family.withdrawn:
            made = [self._withheld(labels.withheld_as(Reason.PRIVILEGED))] * len(family.ranges)
        else:
            attached = list(map(self._attachment, family.email.attachments, family.digests))
            for position, why in family.undrawable.items():
                attached[position - 1] = self._undrawn(attached[position - 1], position, why)
            made = [self._with_custodians(each) for each in (self._email(attached), *attached)]
            if self._detector:
                self.sighted = set(Lookout(family, self._renderer, self._detector).sighted(made))
        return list(map(self._padded, made, [r.pages for r in family.ranges])) or made

    def _email(self, attached: list[Document]) -> Document:
        family, email = self._family, self._family.email
        people = {"TO": email.to, "CC": email.cc, "BCC": email.bcc}
        given = {"FROM": email.sender, **{name: "; ".join(each) for name, each in people.items()}}
        given |= {"DATESENT": date_of(family), "SUBJECT": email.subject}
        finder = family.redacted.with_names(email.attachments, family.digests)
        fields = {name: finder.redacted(value) for name, value in given.items()}
        body = finder.redacted(email.text)
        names = [
            each.fields.get("FILENAME", labels.WITHHELD_NAME) or labels.NO_NAME for each in attached
        ]
        is_redacted = (fields, body) != (given, email.text) or any(
            self._finder.matches(each.name) for each in email.attachments
        )
        zone = family.details.timezone if email.date else ""
        shown = fields | {"DATESENT": f"{fields['DATESENT']} {zone}".strip()}
        head = [
            (labels.HEADERS[name], value)
            for name, value in shown.items()
            if value or name == "SUBJECT"
        ]
        head += [("Attachments", "; ".join(names))] if names else []
        text = "".join(f"{name}: {value}\n" for name, value in head) + f"\n{body}"
        # The email's file holds all that was kept back of any member of the family.
        native = None if family.redacted else family.native
        fields |= {"TIMEZONE": zone, "MD5HASH": _md5(native)}
        if not email.date:
            del fields["DATESENT"]
        if native and family.details.format is Format.NATIVE:
            return self._native(text, fields, native)
        if native and email.status != "ok" and not (any(given.values()) or body or names):
            return self._unrendered(UnreadableError("none of it was read"), text, fields, native)
        try:
            is_tabular = b"text/html" in family.native[1]
            made = self._renderer.typeset(blocks.fields(head), *blocks.body(body, is_tabular))
        except UnreadableError as error:
            return self._unrendered(error, text, fields, native)
        treatment = Treatment.REDACTED if is_redacted else Treatment.IMAGED
        document = Document(treatment, made, text, fields)
        if not (lack := self._lack()):
            return document
        outcome = "so its file goes too" if native else "and its file stays back"
        return replace(document, native=native, problem=f"{lack}, {outcome}")

    def _lack(self) -> str:
        """What the email's pages may lack, besides its attachments."""
        email = self._family.email
        if email.status != "ok" and not re.match(r"(an )?attachment", email.reason or ""):
            return "it was not read whole"
        return "its body has pictures" if _has_pictures(self._family.native[1]) else ""

    def _attachment(self, attachment: Attachment, digest: bytes) -> Document:
        if withheld := self._family.redacted.withheld(digest):
            return self._withheld(labels.withheld_as(withheld.reason))
        kind = kind_of(attachment)
        try:
            if self._family.redacted and (redacted := self._redacted(attachment, digest, kind)):
                return redacted
        except UnreadableError as error:
            return replace(
                self._withheld(labels.UNREDACTABLE), problem=f"it cannot be redacted: {error}"
            )
        native = _file_of(attachment)
        text, fields = attachment.text, {"FILENAME": attachment.name, "MD5HASH": _md5(native)}
        is_native = (
            kind in (Kind.SPREADSHEET, Kind.OTHER) or self._family.details.format is Format.NATIVE
        )
        if native and is_native:
            return self._native(text, fields, native)
        if not (native or text):
            empty = self._renderer.slip_sheet(labels.NO_CONTENT)
            return Document(
                Treatment.IMAGED, empty, labels.NO_CONTENT, fields, problem="it has no content"
            )
        try:
            made = self._renderer.pages(attachment, kind)
            whole = made if kind in _TYPESET else self._renderer.completed(made, attachment, kind)
            is_lacking = kind is Kind.RICH_TEXT or self._renderer.may_lack(attachment, kind)
        except UnreadableError as error:
            return self._unrendered(error, text, fields, native)
        along = native if is_lacking else None
        return Document(Treatment.IMAGED, whole, text, fields, along, is_plain=kind in _TYPESET)

    def _redacted(self, attachment: Attachment, digest: bytes, kind: Kind) -> Document | None:
        """None if the attachment has nothing to redact."""
        finder, redacted = self._finder, self._family.redacted
        boxes: dict[int, list[BlackBox]] = defaultdict(list)
        for each in redacted.boxes(digest):
            boxes[each.page - 1] += [BlackBox(each.box, each.reason.label)] if each.box else []
        is_cleared, data = redacted.is_cleared(digest), attachment.original
        if redacted.needs_a_look(attachment, digest):
            raise UnreadableError("it was not read whole, so someone must look at it for the words")
        is_touched = bool(boxes) or any(map(finder.matches, (attachment.name, attachment.text)))
        is_touched = is_touched or traces.shows(data or b"", finder)
        fields = {"FILENAME": finder.redacted(attachment.name)}
        text = finder.redacted(attachment.text)
        if not is_touched and (not finder or kind in (*_TYPESET, Kind.OTHER)):
            return None
        if kind in _TYPESET and not boxes:
            made = self._renderer.pages(replace(attachment, text=text), kind)
            problem = "" if kind is Kind.TEXT else "it goes as its redacted text alone"
            return Document(Treatment.REDACTED, made, text, fields, problem=problem)
        child = self._renderer.child
        try:
            made = self._family.renditions.get(digest) or self._renderer.pages(attachment, kind)
        except UnreadableError:
            if is_touched:
                raise
            return None
        plan = page_redaction.planned(child, made, finder, boxes)
        if not (is_touched or any(plan.covers)):
            return None
        if not is_cleared and plan.may_miss(finder, attachment.text, attachment.ocr):
            raise UnreadableError("not all of the words could be found on its pages; draw boxes")
        made, left = (
            page_redaction.covered(child, made, plan),
            finder.redacted("\n".join(plan.texts)),
        )
        # Under a box there may be words that its text spells otherwise.
        if not boxes and kind is not Kind.PICTURE and (lacking := unshown(text, left)):
            made, left = self._renderer.with_appendix(made, lacking), f"{left}\n{lacking}"
        problem = (
            "with boxes, only what its pages show goes" if boxes and kind is Kind.OFFICE else ""
        )
        return Document(Treatment.REDACTED, made, left, fields, is_plain=False, problem=problem)

    def _native(self, text: str, fields: dict[str, str], native: tuple[str, bytes]) -> Document:
        return Document(
            Treatment.NATIVE, self._renderer.slip_sheet(labels.AS_NATIVE), text, fields, native
        )

    def _unrendered(
        self,
        error: UnreadableError,
        text: str,
        fields: dict[str, str],
        native: tuple[str, bytes] | None,
    ) -> Document:
        problem = f"it could not be rendered: {error}"
        if native:
            return replace(self._native(text, fields, native), problem=problem)
        if self._family.redacted:
            return replace(self._withheld(labels.UNREDACTABLE), problem=problem)
        return replace(self._native(text, fields, (".txt", text.encode())), problem=problem)

    def _undrawn(self, document: Document, position: int, why: str) -> Document:
        attachment = self._family.email.attachments[position - 1]
        native = None if document.treatment is Treatment.REDACTED else _file_of(attachment)
        return self._unrendered(UnreadableError(why), document.text, document.fields, native)

    def _withheld(self, said: str) -> Document:
        return Document(Treatment.WITHHELD, self._renderer.slip_sheet(said), said)

    def _with_custodians(self, document: Document) -> Document:
        details = self._family.details
        custodians = list(map(self._finder.redacted, details.custodians))
        held = {"CUSTODIAN": "".join(custodians[:1]), "ALLCUSTODIANS": "; ".join(custodians)}
        return replace(
            document, fields=document.fields | held | {"REQUESTS": "; ".join(details.requests)}
        )

    def _padded(self, document: Document, count: int) -> Document:
        """Every number that was sent needs a page to take its place."""
        if (lacking := count - document.pages.count) <= 0:
            return document
        is_slip_sheet = document.treatment in (Treatment.WITHHELD, Treatment.NATIVE)
        filler: Pages = document.pages if is_slip_sheet else self._renderer.slip_sheet(labels.BLANK)
        whole = self._renderer.child.call(pages.joined, [document.pages, *[filler] * lacking])
        return replace(document, pages=whole)


def _has_pictures(message: bytes) -> bool:
    """Written into its HTML or RTF. Any other picture is an attachment, with pages of its own."""
    if not _FORMATTED.search(message):
        return False
    with suppress(unpacking.TooLargeError):
        bodies = (part.data for part in unpacking.parts("", message, lambda _: True))
        return any(_PICTURE.search(body) for body in bodies)
    return True


def _file_of(attachment: Attachment) -> tuple[str, bytes] | None:
    return (suffix_of(attachment.name), attachment.original) if attachment.original else None


def _md5(native: tuple[str, bytes] | None) -> str:
    """Never of a redacted file: a short secret could be found by trying every value against it."""
    return hashlib.md5(native[1], usedforsecurity=False).hexdigest() if native else ""
