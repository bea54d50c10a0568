"""Reads the files that a parser found, and the files inside those. Only this module recurses."""

import re

from sources.content import REMOVED, Child, Content, Picture
from sources.dispatch.kinds import parse
from sources.dispatch.pictures import read_pictures, with_strips_marked
from sources.dispatch.records import as_attachment, as_email
from sources.documents.metafiles import is_metafile
from sources.files.origin import Origin, suffix_of
from sources.files.signatures import APPLE_DOUBLE, APPLE_SINGLE, TNEF, is_binary, is_picture
from sources.messages.macintosh import add_apple_file
from sources.messages.smime import add_smime, is_signature
from sources.messages.stubs import stands_in
from sources.record import Email
from sources.text.words import with_new_lines, words

# The names that mail programs give to the pictures in a signature.
_LOGO_NAME = re.compile(r"(image\d{3}|att\d+|outlook-[\w-]+)\.(png|gif|jpe?g)$", re.IGNORECASE)
_SIGNATURE = re.compile(r"(pkcs7|pgp)-signature$")
_WIPED_BYTES = 100
"""A longer file of nothing but zeros has had its content taken out."""
_LABELS = {"sender": "From", "to": "To", "cc": "Cc", "bcc": "Bcc", "subject": "Subject"}


def email_from(content: Content, origin: Origin, original: bytes | None = None) -> Email:
    read_children(content)
    return as_email(content, origin, original)


def read_children(content: Content) -> None:
    """Turn the content's children into attachments, and read its pictures."""
    if len(content.children) > 1:
        content.children = with_strips_marked(content.children)
    # Each is let go once it is read, since an archive's files may be large.
    content.children.reverse()
    while content.children:
        with content.guarded():
            _read_child(content, content.children.pop())
    if content.pictures:
        read_pictures(content)


def _read_child(parent: Content, child: Child) -> None:
    parent.check_time()
    inner = child.parsed or parent.inner()
    is_wrapper = not child.parsed and _is_wrapper(child)
    if not child.parsed:
        with inner.guarded():
            inner.check_depth()
            _parse_child(inner, child, is_wrapper)
    is_picture_only = bool(inner.pictures) and inner.pictures[0].data is child.data
    read_children(inner)
    if is_picture_only and inner.has_logos:
        parent.has_logos, inner.has_logos = True, False
    if is_wrapper:
        _merge(parent, inner)
        if inner.texts or inner.attachments or not inner.faults:
            return
    parent.attachments.append(as_attachment(child, inner))


def _parse_child(inner: Content, child: Child, is_wrapper: bool) -> None:
    data, suffix = child.data or b"", suffix_of(child.name)
    may_be_empty = suffix in (".txt", ".htm", ".html") or not (
        suffix or child.media_type.startswith(("application/pdf", "application/ms", "image/"))
    )
    is_wiped = len(data) > _WIPED_BYTES and not (data.lstrip(b"\0") or _is_called_signature(child))
    if is_wiped or not (data or may_be_empty):
        # Archiving programs and Apple Mail keep the file elsewhere, and leave its name.
        inner.faults.append(REMOVED)
    elif is_wrapper:
        if data.startswith(TNEF):
            parse(inner, "", data, child.media_type, None)
        else:
            add_smime(inner, data)
    elif data.startswith((APPLE_SINGLE, APPLE_DOUBLE)):
        add_apple_file(inner, child.name, data)
    elif is_picture(data) or (
        child.media_type.startswith("image/") and is_binary(data) and not is_metafile(data)
    ):
        is_inline = (child.inline or _LOGO_NAME.match(child.name)) and not child.is_strip
        inner.pictures.append(Picture(data, "inline" if is_inline else "attached"))
    elif not (_is_called_signature(child) and is_signature(data)):
        if stands_in(child):
            inner.faults.append(REMOVED)
        parse(inner, child.name, data, child.media_type, child.charset)


def _is_called_signature(child: Child) -> bool:
    return suffix_of(child.name) == ".p7s" or bool(_SIGNATURE.search(child.media_type))


def _is_wrapper(child: Child) -> bool:
    """winmail.dat and S/MIME hold the body and the attachments of the message they come with."""
    if not child.data:
        return False
    is_smime = suffix_of(child.name) == ".p7m" or child.media_type.endswith("pkcs7-mime")
    if _is_called_signature(child) and child.data.startswith(b"0"):
        is_smime = not is_signature(child.data)
    return is_smime or child.data.startswith(TNEF)


def _merge(parent: Content, inner: Content) -> None:
    """Make what a wrapper held part of the message itself."""
    if inner.texts:
        parent.texts = [with_new_lines("\n".join(parent.texts), "\n".join(inner.texts))]
    parent.attachments += inner.attachments
    parent.notes |= inner.notes
    parent.faults += inner.faults
    parent.ocr |= inner.ocr
    parent.has_logos |= inner.has_logos
    for name, value in inner.fields.items():
        if not parent.fields.get(name):
            parent.fields[name] = value
    # The wrapped message has headers of its own, which may name more than those outside it.
    known = set(words(" ".join(_shown(parent.fields.get(name, "")) for name in _LABELS)))
    for name, label in _LABELS.items():
        if not known.issuperset(words(value := _shown(inner.fields.get(name, "")))):
            parent.add_note(value, label)


def _shown(field: str | tuple[str, ...]) -> str:
    return field if isinstance(field, str) else "; ".join(field)
