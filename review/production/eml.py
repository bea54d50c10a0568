"""An email with its whole family as an .eml file: its original, or one made from what came."""

import re
from base64 import b64encode, encodebytes
from dataclasses import replace
from email.utils import encode_rfc2231, format_datetime
from hashlib import sha256

from review.storage.keys import file_of
from sources.record import Attachment, Email

_MEDIA_TYPE = re.compile(r"(?!multipart/|message/)[\w.+-]+/[\w.+-]+", re.ASCII)
_SUFFIX = re.compile(r"(\.tar)?\.[A-Za-z0-9]{1,8}$")
_NAMED_ADDRESS = re.compile(r'"?(.*?)"?\s*(<[ -;=?-~]+>)')


def eml(email: Email) -> bytes:
    """Of an email that `store.with_originals` gave."""
    message = email.original if email.form != "file" else None
    if message is not None:
        apart = [each for each in email.attachments if each.apart]
        return _with_attachments(message, apart) if apart else message
    if email.original is not None and all(a.original != email.original for a in email.attachments):
        file = Attachment(original_name(email), original=email.original)
        email = replace(email, attachments=(*email.attachments, file))
    return _composed(email)


def original_name(email: Email) -> str:
    """By its control number, since its own name may be the user's."""
    suffix = _SUFFIX.search(email.original_name) if email.form == "file" else [".eml"]
    return email.id + (suffix[0] if suffix else "")


def _with_attachments(message: bytes, attachments: list[Attachment]) -> bytes:
    """The message's own content, byte for byte, becomes the first of several parts."""
    end = re.search(rb"(?:\A|\n)(\r?\n)", message)
    head, body = (message[: end.start(1)], message[end.end() :]) if end else (message + b"\n", b"")
    fields = re.findall(rb"[^\n]*\n(?:[ \t][^\n]*\n)*", head)
    inner = [field for field in fields if field.lower().startswith(b"content-")]
    outer = [f for f in fields if not f.lower().startswith((b"content-", b"mime-version:"))]
    boundary = f"mailsift-{sha256(message).hexdigest()[:32]}"
    opening = f'MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary="{boundary}"\r\n\r\n'
    others = "".join(f"--{boundary}\r\n{_attached(each)}" for each in attachments)
    return b"".join(
        [
            *(*outer, f"{opening}--{boundary}\r\n".encode()),
            *(*inner, b"\r\n", body, f"\r\n{others}--{boundary}--\r\n".encode()),
        ]
    )


def _composed(email: Email) -> bytes:
    # The email package refuses or rewrites the odd addresses and ids that Exchange and tables hold.
    headers = {
        "From": _person(email.sender),
        "To": ",\r\n ".join(map(_person, email.to)),
        "Cc": ",\r\n ".join(map(_person, email.cc)),
        "Bcc": ",\r\n ".join(map(_person, email.bcc)),
        "Date": format_datetime(email.date) if email.date else _text(email.raw_date),
        "Subject": _text(email.subject),
        "Message-ID": _text(email.message_id),
        "References": "\r\n ".join(map(_text, email.references)),
    }
    head = "".join(
        f"{name}: {value}\r\n" for name, value in headers.items() if value or name == "Subject"
    )
    body = _part("text/plain; charset=utf-8", email.text.encode(errors="replace"))
    if email.attachments:
        # No line of base64 starts with a hyphen, so no content can be taken for the boundary.
        boundary = "mailsift-part"
        parts = "".join(f"--{boundary}\r\n{p}" for p in [body, *map(_attached, email.attachments)])
        body = (
            f'Content-Type: multipart/mixed; boundary="{boundary}"\r\n\r\n{parts}--{boundary}--\r\n'
        )
    return f"{head}MIME-Version: 1.0\r\n{body}".encode("ascii")


def file_name(attachment: Attachment) -> str:
    """Its own name, which says so if only its text was kept."""
    name = "".join(c if c.isprintable() and c not in "/\\" else "_" for c in attachment.name)
    return (name or "attachment") + (".txt" if attachment.original is None else "")


def _attached(attachment: Attachment) -> str:
    kind = "text/plain; charset=utf-8" if attachment.original is None else attachment.media_type
    if attachment.original is not None and not _MEDIA_TYPE.fullmatch(kind):
        kind = "application/octet-stream"
    name = encode_rfc2231(file_name(attachment), "utf-8")
    return (
        f"Content-Disposition: attachment; filename*={name}\r\n{_part(kind, file_of(attachment))}"
    )


def _part(kind: str, content: bytes) -> str:
    lines = encodebytes(content).decode().replace("\n", "\r\n")
    return f"Content-Type: {kind}\r\nContent-Transfer-Encoding: base64\r\n\r\n{lines}"


def _person(person: str) -> str:
    named = _NAMED_ADDRESS.fullmatch(person)
    name, address = named.groups() if named else (person, "")
    if _is_plain(name) and re.search(r'[,;:()"\\]', name):
        name = '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"'
    return f"{_text(name)} {address}".strip()


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable() and "=?" not in text and len(text) < 900


def _text(text: str) -> str:
    """A header's value, which can never start another header."""
    if _is_plain(text):
        return text
    pieces = (text[at : at + 11].encode(errors="replace") for at in range(0, len(text), 11))
    return "\r\n ".join(f"=?utf-8?b?{b64encode(piece).decode()}?=" for piece in pieces)
