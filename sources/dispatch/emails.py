"""A file that is one record: a message in any format, or a document that the user named."""

from dataclasses import replace

from sources.content import Budget, Content
from sources.dispatch.children import email_from, read_children
from sources.dispatch.kinds import message_parser
from sources.files.origin import Origin, file_name
from sources.files.signatures import OLE, TNEF
from sources.messages.mime import add_message
from sources.options import ReadOptions
from sources.record import Email
from sources.text.headers import looks_like_message


def read_message(
    data: bytes, origin: Origin, options: ReadOptions, charset: str | None = None
) -> Email:
    """`charset` overrides what 8-bit parts declare, for a message that was already text."""
    content = Content(Budget(options))
    with content.guarded():
        add_message(content, data, charset)
    return email_from(content, origin, data)


def read_mail_file(data: bytes, origin: Origin, options: ReadOptions) -> Email:
    """A file that is known to be an email, by its content or its place."""
    if data.startswith((OLE, TNEF)):
        return read_any_file(data, origin, options)
    email = read_message(data, origin, options)
    return email if email.status == "ok" or looks_like_message(data) else _as_file(email, origin)


def read_any_file(data: bytes, origin: Origin, options: ReadOptions) -> Email:
    """A message in any format, or else a document as an email with one attachment."""
    content = Content(Budget(options))
    with content.guarded():
        add = message_parser(origin.name, data)
        is_mime = add is add_message or looks_like_message(data)
        if is_mime and not data.startswith((OLE, TNEF)):
            return read_mail_file(data, origin, options)
        if add:
            add(content, data)
        else:
            content.add_file(origin.name, data)
            read_children(content)
            is_unreadable = all(file.status == "unreadable" for file in content.attachments)
            if is_unreadable and not content.texts:
                content.faults.append("not an email")
    return _as_file(email_from(content, origin, data), origin)


def _as_file(email: Email, origin: Origin) -> Email:
    if email.original is None:
        return email
    return replace(email, form="file", original_name=file_name(origin))
