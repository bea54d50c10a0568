"""An Outlook item as a MIME message. The same item always gives the same bytes."""

import re
from collections.abc import Iterator
from email.utils import format_datetime
from typing import Any

from sources.content import Budget, Content
from sources.documents.html import html_text
from sources.documents.rtf import rtf_text
from sources.messages import composing
from sources.messages.stubs import CLASS_HEADER, INCOMPLETE_HEADER
from sources.outlook import people
from sources.outlook.details import details, notes
from sources.outlook.properties import (
    BODY,
    CLASS,
    CONTENT_ID,
    CONTENT_LOCATION,
    DATA,
    MEDIA_TYPE,
    Item,
    Properties,
    file_name,
    is_shown,
)
from sources.text.headers import decode_words
from sources.text.words import words

NO_FILE = "a link or an embedded object, with no file to read"

_LABEL = ("X-Mailsift-Converted", "from an Outlook item; these are not the bytes that were sent")
# They describe the body as it travelled, which Outlook did not keep.
_OF_THE_BODY = re.compile(r"(?i)mime-version|content-(type|transfer-encoding|disposition|length)")
_IMPORTANCE, _SENSITIVITY = 0x0017, 0x0036
_IMPORTANCES = {0: "low", 2: "high"}
_SENSITIVITIES = {1: "Personal", 2: "Private", 3: "Company-Confidential"}


def item_as_eml(content: Content, item: Item) -> bytes:
    """What cannot be carried over is added to the content's faults, and named in a header."""
    content.check_depth()
    own = item.properties
    versions, html = _bodies(content, item)
    shown, attached = [], []
    for file, message in item.attachments:
        if message:
            inner = content.inner()
            with inner.guarded():
                eml = item_as_eml(inner, message)
                attached.append(composing.message_part(file_name(file, message), eml))
            content.faults += inner.faults
        elif DATA not in file:
            content.faults.append(NO_FILE)
        elif html and is_shown(file, html):
            shown.append(_file_part(file, "inline"))
        else:
            attached.append(_file_part(file, "attachment"))
    if html:
        versions.append(composing.multipart("related", [composing.text_part("html", html), *shown]))
    parts = [composing.multipart("alternative", versions), *attached]
    if fields := details(item):
        parts.insert(0, composing.text_part("plain", fields))
    headers = [*_headers(item), (CLASS_HEADER, composing.text(own.text(CLASS)))]
    headers += [(INCOMPLETE_HEADER, composing.text(each)) for each in dict.fromkeys(content.faults)]
    head = composing.head([*headers, _LABEL, ("MIME-Version", "1.0")])
    return head + composing.multipart("mixed", parts)


def _bodies(content: Content, item: Item) -> tuple[list[bytes], str]:
    """The parts for the plain and RTF bodies, and the HTML body as text."""
    plain, (html, rtf) = item.properties.text(BODY), item.formatted_body(content)
    # What these parsers find besides the text stays in the body, and is not wanted twice.
    scratch = Content(Budget(content.budget.options))
    with content.guarded():
        plain = plain or (html_text(scratch, html) if html else rtf_text(scratch, rtf))
    rich = [composing.part("text/rtf", rtf)] if rtf else []
    return [composing.text_part("plain", plain), *rich], html


def _file_part(file: Properties, disposition: str) -> bytes:
    id, location = file.text(CONTENT_ID).strip("<>"), file.text(CONTENT_LOCATION)
    headers = [("Content-ID", id and f"<{id}>"), ("Content-Location", location)]
    head = composing.head((name, composing.text(value)) for name, value in headers)
    name, media_type = file_name(file, None), file.text(MEDIA_TYPE)
    return head + composing.file_part(name, media_type, file.data(DATA), disposition)


def _headers(item: Item) -> Iterator[tuple[str, str]]:
    """The headers that the item arrived with, then those that only its properties give."""
    own, fields = item.properties, people.fields(item)
    built = {
        "From": composing.people([fields["sender"]]),
        "Sender": composing.people([people.sent_by(item)]),
        **{name.title(): composing.people(fields[name]) for name in ("to", "cc", "bcc")},
        "Date": format_datetime(fields["date"]) if fields["date"] else "",
        "Subject": composing.text(fields["subject"]),
        "Message-ID": composing.text(fields["message_id"]),
        "In-Reply-To": composing.text(own.text(people.IN_REPLY_TO)),
        "References": "\r\n ".join(map(composing.text, fields["references"])),
        "Importance": _IMPORTANCES.get(own.integer(_IMPORTANCE), "") if _IMPORTANCE in own else "",
        "Sensitivity": _SENSITIVITIES.get(own.integer(_SENSITIVITY), ""),
    }
    missing = {name.lower(): name for name in built}
    for name, value in people.transport_headers(item):
        if _OF_THE_BODY.fullmatch(name) or not _is_current(name.lower(), value, fields):
            name = f"X-Original-{name}"
        missing.pop(name.lower(), None)
        yield name, composing.as_received(value)
    yield from ((name, built[name]) for name in missing.values())
    for label, text in notes(item):
        yield composing.FIELD_HEADER, composing.text(f"{label}: {text}") if text.strip() else ""


def _is_current(name: str, value: str, fields: dict[str, Any]) -> bool:
    """Whether a header says all that the item does. Any other is kept under a new name."""
    if name == "subject":
        return words(decode_words(value)) == words(fields["subject"])
    if name not in ("from", "to", "cc", "bcc"):
        return True
    listed = [fields["sender"]] if name == "from" else fields[name]
    known = set(words(decode_words(value)))
    # An address is enough, and a person who has none is known by name.
    own = (each.rpartition("<")[2] if "@" in each else each.partition("<")[0] for each in listed)
    return value.isascii() and all(known.issuperset(words(each)) for each in own)
