"""An email read again from the bytes that a matter keeps, with nothing of its first reading lost.

A row of a load file says things that its native file does not, and an earlier reading may have had
a password that this one lacks. So the new reading adds to the old, and never replaces it blindly.
"""

import re
from dataclasses import replace

from review.intake.revision import WHOLENESS
from sources.content import SCANNED, Budget, Content
from sources.dispatch.children import read_children
from sources.dispatch.emails import read_any_file, read_message
from sources.dispatch.records import ONLY_A_PICTURE, status_and_reason
from sources.files.origin import Origin
from sources.options import ReadOptions
from sources.record import Attachment, Email
from sources.text.words import lines_not_in

_OF_ATTACHMENTS = re.compile(r"(?:^|; )(?:attachment [\d,]+: |an attachment: |and [\d,]+ more$)")
_CURABLE = (SCANNED, ONLY_A_PICTURE, "encrypted")


def read_again(stored: Email, options: ReadOptions) -> Email:
    """`stored` has its original and its attachments' files, where the matter keeps them."""
    options = replace(options, originals=True)
    fresh = _whole(stored, options)
    files = _attachments(stored, fresh, options)
    text, faults = stored.text, _own_faults(stored)
    if fresh:
        text = _merged(stored.text, fresh.text) if faults else text
        faults = [fault for fault in faults if not fault.startswith(_CURABLE)]
        faults += _own_faults(fresh)
    content = Content(Budget(options), texts=[text] * bool(text), faults=faults, attachments=files)
    status, reason = status_and_reason(content)
    if WHOLENESS[status] < WHOLENESS[stored.status]:
        status = stored.status
    return replace(stored, text=text, attachments=tuple(files), status=status, reason=reason)


def _whole(stored: Email, options: ReadOptions) -> Email | None:
    if stored.original is None:
        return None
    read = read_any_file if stored.form == "file" else read_message
    return read(stored.original, Origin("", "", stored.original_name), options)


def _attachments(stored: Email, fresh: Email | None, options: ReadOptions) -> list[Attachment]:
    """The attachments in their old order, since redactions and volumes go by their positions."""
    inside = [file.name for file in stored.attachments if not file.apart]
    found = fresh.attachments if fresh else ()
    again = iter(found if [file.name for file in found[: len(inside)]] == inside else ())
    files = []
    for old in stored.attachments:
        new = None if old.apart else next(again, None)
        if not new and old.status != "ok" and old.original is not None:
            new = _alone(old, options)
        files.append(_better(old, new) if new else old)
    return [*files, *again]


def _alone(file: Attachment, options: ReadOptions) -> Attachment | None:
    if file.apart and not any(cause in (file.reason or "") for cause in _CURABLE):
        # The fault may be its row's, which the file cannot mend.
        return None
    content = Content(Budget(options))
    content.add_file(file.name, file.original or b"", file.media_type)
    read_children(content)
    return content.attachments[0] if len(content.attachments) == 1 else None


def _better(old: Attachment, new: Attachment) -> Attachment:
    if old.status == "ok" and new.status != "ok":
        return old
    text = _merged(old.text, new.text)
    # If both are as whole, the newer reading gives the reason, unless it has found less.
    best = max((new, old), key=lambda file: (WHOLENESS[file.status], bool(file.text), file.ocr))
    return replace(old, text=text, status=best.status, reason=best.reason, ocr=old.ocr or new.ocr)


def _merged(old: str, new: str) -> str:
    if not lines_not_in(old, new):
        return old
    return "\n".join(filter(None, [new, lines_not_in(new, old)]))


def _own_faults(email: Email) -> list[str]:
    """The faults of the message itself, which its reason gives before its attachments'."""
    own = _OF_ATTACHMENTS.split(email.reason or "")[0]
    return own.split("; ") if own else []
