"""Content whose children have all been read, as an Email or an Attachment with its status."""

import re

from sources.content import LINK, SCANNED, Child, Content
from sources.files.origin import Origin
from sources.record import Attachment, Email, Status
from sources.text.charsets import valid

ONLY_A_PICTURE = "the body is only a picture"

_REASONS_SHOWN = 3
_BLANK_CORNER = re.compile(r"\t+[^\s][^\n]*\n[^\t\n]+\t")
_LINK_START = re.compile(rf"^{LINK}: (mailto:|https?://)?")
_COMPARISONS = 1_000_000_000
"""Past this many notes times characters, looking for each note in the text takes too long."""
_LONGEST_REASON = 500


def as_email(content: Content, origin: Origin, original: bytes | None) -> Email:
    status, reason = status_and_reason(content)
    return Email(
        id=origin.id,
        text=_own_text(content),
        source=origin.source,
        status=status,
        reason=reason,
        custodian=origin.custodian,
        custodian_given=origin.custodian_given,
        attachments=tuple(content.attachments),
        original=original if content.budget.options.originals else None,
        **content.fields,
    )


def as_attachment(child: Child, content: Content) -> Attachment:
    """An attachment's text includes that of all the files inside it."""
    status, reason = status_and_reason(content)
    inside = (f"{file.name}\n{file.text}".lstrip("\n") for file in content.attachments)
    text = "\n".join(filter(None, [_heading(content), _own_text(content), *inside]))
    kept = child.data if content.budget.options.originals else None
    ocr = content.ocr or any(file.ocr for file in content.attachments)
    return Attachment(valid(child.name), text.rstrip(), status, reason, child.media_type, kept, ocr)


def _own_text(content: Content) -> str:
    """The running text, then the notes that say something more."""
    text = "\n".join(content.texts)
    # A table may start with a blank cell, and its headings must stay over their columns.
    text = text.rstrip() if _BLANK_CORNER.match(text) else text.strip()
    if not content.notes:
        return text
    notes = list(content.notes)
    if len(notes) * len(text) < _COMPARISONS:
        notes = [note for note in notes if not _stands_in(note, text)]
    return "\n".join(filter(None, [text, *notes]))


def _stands_in(note: str, text: str) -> bool:
    """Whether the text shows it already, as it often does a link's address."""
    words = _LINK_START.sub("", note).rstrip("/")
    start = text.find(words)
    around = text[max(0, start - 1) : start] + text[start + len(words) : start + len(words) + 1]
    return start >= 0 and not any(map(str.isalnum, around))


def status_and_reason(content: Content) -> tuple[Status, str | None]:
    if not (content.faults or content.attachments or content.has_logos):
        return "ok", None
    has_text = bool(content.texts) or any(attachment.text for attachment in content.attachments)
    reasons = list(dict.fromkeys(content.faults))
    if content.has_logos and not has_text:
        reasons.append(ONLY_A_PICTURE)
    reasons += [
        f"attachment {number}: {attachment.reason}"
        for number, attachment in enumerate(content.attachments, 1)
        if attachment.reason and attachment.reason not in content.faults
    ]
    if not reasons:
        return "ok", None
    if len(reasons) > _REASONS_SHOWN:
        reasons[_REASONS_SHOWN:] = [f"and {len(reasons) - _REASONS_SHOWN:,} more"]
    is_lost = not has_text and not all(fault.startswith(SCANNED) for fault in content.faults)
    return "unreadable" if is_lost else "partial", "; ".join(reasons)[:_LONGEST_REASON]


def _heading(content: Content) -> str:
    """An attached message's people count too: a lawyer may appear only there."""
    fields = content.fields
    lines = {
        "From": fields.get("sender"),
        **{name.title(): "; ".join(fields.get(name, ())) for name in ("to", "cc", "bcc")},
        "Date": fields.get("raw_date"),
        "Subject": fields.get("subject"),
    }
    return "".join(f"{name}: {value}\n" for name, value in lines.items() if value)
