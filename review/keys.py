"""What an email is recognised by: as a duplicate, as part of a thread, as a near-duplicate.

Keys are saved in the matter, so changing one takes a migration.
"""

import hashlib
import json
import re
import string
import zlib

import numpy as np
from numpy.typing import NDArray

from sources.record import Attachment, Email

Hashes = NDArray[np.uint64]

_REPLY = re.compile(r"(?:\s*(?:(?:re|fwd?|aw|wg|sv|vs|tr|rv|antw)(?:\[\d+\])?\s*:|\[ext\w*\]))*")
_ADDRESS = re.compile(r"(?<![^\s<\"'])[^\s<>\"'@]+@[^\s<>\"']+")
_PUNCTUATION = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
# Eight bands of four find 98% of the pairs that share 80% of their shingles.
_BANDS, _ROWS = 8, 4
_MIXERS = np.frombuffer(hashlib.shake_128(b"mailsift").digest(8 * _BANDS * _ROWS), "<u8") | 1
_MOST_SHINGLES = 4_000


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


def shingles(text: str) -> Hashes:
    """A hash of each run of three words, sorted. Of a long text, an even sample of them."""
    words = text.lower().encode(errors="replace").translate(_PUNCTUATION).split()
    hashes = np.fromiter(map(zlib.crc32, words), np.uint64, len(words))
    runs = hashes[:-2] * _MIXERS[0] + hashes[1:-1] * _MIXERS[1] + hashes[2:] * _MIXERS[2]
    runs.sort()
    first = np.ones(len(runs), dtype=bool)
    first[1:] = runs[1:] != runs[:-1]
    kept: Hashes = runs[first][:_MOST_SHINGLES]
    return kept


def near_keys(text: str) -> bytes:
    """MinHash bands. Texts that share one are candidates for an exact comparison."""
    runs = shingles(text)
    if not len(runs):
        return b""
    least = (_MIXERS[:, None] * (runs ^ (runs >> 32))).min(axis=1)
    return bytes(least.reshape(_BANDS, _ROWS).sum(axis=1).astype("<u8").tobytes())
