"""What an email is recognised by: as a duplicate, as part of a thread, as a near-duplicate.

Keys are saved in the matter, so changing one takes a migration.
"""

import hashlib
import json
import re
import string
import zlib
from dataclasses import replace

import numpy as np

from review.storage import footers
from sources.record import Attachment, Email

_REPLY = re.compile(r"(?:\s*(?:(?:re|fwd?|aw|wg|sv|vs|tr|rv|antw)(?:\[\d+\])?\s*:|\[ext\w*\]))*")
_ADDRESS = re.compile(r"(?<![^\s<\"'])[^\s<>\"'@]+@[^\s<>\"']+")
_PUNCTUATION = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
SKETCH = 128
"""The values in a sketch. With so many, an overlap near 80% is known to about four points."""
_MIXERS = np.frombuffer(hashlib.shake_128(b"mailsift").digest(4 * SKETCH), "<u4") | 1
_MOST_RUNS = 4_000


def fingerprint(email: Email) -> bytes:
    """Equal for exact duplicates: sender, recipients, date, subject, body and attachment bytes."""
    date = email.date
    parts: list[object] = [
        email.sender,
        *(sorted(people) for people in (email.to, email.cc, email.bcc)),
        (date.timestamp() if date.tzinfo else date.isoformat()) if date else email.raw_date,
        email.subject,
        email.text,
        [(each.name, digest(each).hex()) for each in email.attachments],
    ]
    # Mail that was not read whole may differ in just the part that was not read.
    faulty = [each for each in email.attachments if each.status != "ok"]
    compared = date and faulty and all(each.original for each in faulty)
    if email.status != "ok" and not compared:
        original = email.original
        parts.append(hashlib.sha256(original).hexdigest() if original else [email.id, email.source])
    return hashlib.sha256(json.dumps(parts).encode()).digest()


def digest(attachment: Attachment) -> bytes:
    return hashlib.sha256(file_of(attachment)).digest()


def file_of(attachment: Attachment) -> bytes:
    """The attachment as it was sent or, where its source kept no file, its text."""
    original = attachment.original
    return attachment.text.encode(errors="replace") if original is None else original


def thread_keys(email: Email) -> bytes:
    """Emails are of one thread if linked by Message-IDs, or by a subject and a person in common."""
    keys = {name.strip("<> ") for name in (email.message_id, *email.references)} - {""}
    subject = " ".join(_REPLY.sub("", email.subject.casefold(), count=1).split())
    if subject:
        people = (each.casefold() for each in (email.sender, *email.to, *email.cc, *email.bcc))
        addresses = (found[0] if (found := _ADDRESS.search(each)) else each for each in people)
        keys |= {f"{subject}\n{address}" for address in addresses}
    return b"".join(
        hashlib.blake2b(key.encode(errors="replace"), digest_size=8).digest()
        for key in sorted(keys)
    )


def sketch(email: Email) -> bytes:
    """A MinHash of the text's three-word runs. Two sketches agree as far as the runs overlap."""
    text = replace(email, text=footers.without(email.text)).content
    words = text.lower().encode(errors="replace").translate(_PUNCTUATION).split()
    if len(words) < 3:
        return b""
    hashes = np.fromiter(map(zlib.crc32, words), np.uint32, len(words))
    runs = hashes[:-2] * _MIXERS[0] + hashes[1:-1] * _MIXERS[1] + hashes[2:] * _MIXERS[2]
    runs ^= runs >> 16
    if len(runs) > _MOST_RUNS:
        runs = np.unique(runs)[:_MOST_RUNS]
    return bytes((_MIXERS[:, None] * runs).min(axis=1).astype("<u2").tobytes())
