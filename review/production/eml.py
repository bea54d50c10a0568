"""An email with its whole family as an .eml file: its original, or one made from what came."""

import re
from dataclasses import replace
from email.utils import format_datetime

from review.storage.keys import file_of
from sources.messages import composing
from sources.outlook.conversion import as_eml
from sources.record import Attachment, Email

_SUFFIX = re.compile(r"(\.tar)?\.[A-Za-z0-9]{1,8}$")


def eml(email: Email) -> bytes:
    """The email must come from `store.with_originals`, so that it has its files."""
    message = email.original
    if message is not None and email.form == "file":
        message = as_eml(message)
    if message is not None:
        apart = [each for each in email.attachments if each.apart]
        return _with_attachments(message, apart) if apart else message
    if email.original is not None and all(a.original != email.original for a in email.attachments):
        file = Attachment(original_name(email), original=email.original)
        email = replace(email, attachments=(*email.attachments, file))
    return _composed(email)


def is_body_unread(email: Email) -> bool:
    """Whether some of the email itself was not read, and not merely some of an attachment."""
    return email.status != "ok" and not re.match(r"(an )?attachment", email.reason or "")


def original_name(email: Email) -> str:
    """The original is named by its control number, since the user may have named the file."""
    suffix = _SUFFIX.search(email.original_name) if email.form == "file" else [".eml"]
    return email.id + (suffix[0] if suffix else "")


def _with_attachments(message: bytes, attachments: list[Attachment]) -> bytes:
    """The message's own content, byte for byte, becomes the first of several parts."""
    end = re.search(rb"(?:\A|\n)(\r?\n)", message)
    head, body = (message[: end.start(1)], message[end.end() :]) if end else (message + b"\n", b"")
    fields = re.findall(rb"[^\n]*\n(?:[ \t][^\n]*\n)*", head)
    inner = [field for field in fields if field.lower().startswith(b"content-")]
    outer = [f for f in fields if not f.lower().startswith((b"content-", b"mime-version:"))]
    parts = [b"".join([*inner, b"\r\n", body]), *map(_attached, attachments)]
    return b"".join([*outer, b"MIME-Version: 1.0\r\n", composing.multipart("mixed", parts)])


def _composed(email: Email) -> bytes:
    headers = {
        "From": composing.people([email.sender]),
        "To": composing.people(email.to),
        "Cc": composing.people(email.cc),
        "Bcc": composing.people(email.bcc),
        "Date": format_datetime(email.date) if email.date else composing.text(email.raw_date),
        "Subject": composing.text(email.subject) or " ",
        "Message-ID": composing.text(email.message_id),
        "References": "\r\n ".join(map(composing.text, email.references)),
        "MIME-Version": "1.0",
    }
    parts = [composing.text_part("plain", email.text), *map(_attached, email.attachments)]
    return composing.head(headers.items()) + composing.multipart("mixed", parts)


def file_name(attachment: Attachment) -> str:
    """The attachment's name, made safe, and ending in .txt if only its text was kept."""
    name = "".join(c if c.isprintable() and c not in "/\\" else "_" for c in attachment.name)
    return (name or "attachment") + (".txt" if attachment.original is None else "")


def _attached(attachment: Attachment) -> bytes:
    kind = composing.PLAIN_TEXT if attachment.original is None else attachment.media_type
    return composing.file_part(file_name(attachment), kind, file_of(attachment))
