"""The content of an Outlook item, whichever file it came from."""

from sources.content import UNKNOWN_TYPE, Budget, Content
from sources.documents.html import html_text
from sources.documents.rtf import rtf_text
from sources.messages import stubs
from sources.messages.bodies import add_versions, check_letters
from sources.messages.journals import is_journal, unwrap_journal
from sources.outlook import people
from sources.outlook.details import details, notes
from sources.outlook.eml import NO_FILE, item_as_eml
from sources.outlook.properties import (
    BODY,
    CLASS,
    DATA,
    FLAGS,
    HAS_ATTACHMENTS,
    MEDIA_TYPE,
    NAMED,
    Item,
    Properties,
    file_name,
    is_shown,
)

_HEADER_ONLY, _PREVIEW = NAMED + 0x8578, 0x3FD9


def add_item(content: Content, item: Item) -> None:
    own = item.properties
    with content.guarded():
        content.fields = people.fields(item)
        check_letters(content, content.fields["subject"])
    content.check_depth()
    content.faults += stubs.in_class(own.text(CLASS))
    if own.integer(_HEADER_ONLY):
        content.faults.append(stubs.NOT_DOWNLOADED)
    versions, (html, rtf) = [own.text(BODY)], item.formatted_body(content)
    with content.guarded():
        if html or rtf:
            versions.append(html_text(content, html) if html else rtf_text(content, rtf))
    with content.guarded():
        content.add_text(details(item))
        for label, text in notes(item):
            content.add_note(text, label)
    if not any(versions) and own.text(_PREVIEW).strip():
        versions.append(own.text(_PREVIEW))
        content.faults.append(stubs.NOT_DOWNLOADED)
    add_versions(content, versions)
    for file, message in item.attachments:
        content.check_time()
        with content.guarded():
            _attach(content, file, message, html)
    headers = people.headers_by_name(item)
    has_files = stubs.promises_files(headers) or own.integer(FLAGS) & HAS_ATTACHMENTS
    if has_files and not item.attachments:
        content.faults.append(stubs.DETACHED)
    if is_journal(headers):
        unwrap_journal(content)


def _attach(content: Content, file: Properties, message: Item | None, html: str) -> None:
    name = file_name(file, message)
    if message is None and DATA not in file:
        content.attach_unread(name, NO_FILE)
    elif message is None:
        media_type = file.text(MEDIA_TYPE).lower() or UNKNOWN_TYPE
        content.add_file(name, file.data(DATA), media_type, inline=is_shown(file, html))
    else:
        inner, original = content.inner(), None
        with inner.guarded():
            add_item(inner, message)
            if content.budget.options.originals:
                original = item_as_eml(Content(Budget(content.budget.options)), message)
        content.attach(name, inner, "message/rfc822", original)
