"""An export's production: each responsive email that is not withheld, and their load file."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from review.production import staging
from review.production.eml import eml
from review.production.inspection import Inspector, of_whole_families
from review.production.provenance import Provenance
from review.redaction import propagation
from review.redaction.detection import Detector
from review.redaction.propagation import FileHit
from review.storage import copies, store, timezone
from review.storage.matter import Matter
from sources.record import Email
from sources.writing import loadfile

_HEADER = (*loadfile.HEADER, "ORIGINALIDS", "ATTACHMENTNAMES", "SHA256", "NATIVEPATH")


@dataclass
class Sent:
    """What was written, and what the inspection of the files kept back."""

    numbers: list[int] = field(default_factory=list)
    hits: dict[int, set[FileHit]] = field(default_factory=dict)


def write(
    matter: Matter, numbers: Iterable[int], folder: Path, detector: Detector, provenance: Provenance
) -> Sent:
    """Write each of these emails, unless its files show what was redacted in other mail."""
    (folder / "emails").mkdir(mode=0o700, parents=True)
    sent = Sent()

    def rows(inspector: Inspector) -> Iterator[list[str]]:
        for number in numbers:
            email = store.with_originals(matter, number)
            message = eml(email)
            hits = inspector.in_whole_family(email, message) if detector else set()
            if hits := {h for h in hits if h.redaction not in propagation.allowed(matter, number)}:
                sent.hits[number] = hits
            else:
                sent.numbers.append(number)
                yield _write_email(matter, number, email, message, folder, provenance)

    with of_whole_families(detector, folder.parent) as inspector:
        loadfile.write_load_file(folder / "production.dat", _HEADER, rows(inspector))
    staging.flush()
    return sent


def _write_email(
    matter: Matter, number: int, email: Email, content: bytes, folder: Path, provenance: Provenance
) -> list[str]:
    """Gives its row of the load file."""
    public = provenance.of(number)
    (file := folder / "emails" / f"{email.id}.eml").touch(0o600)
    file.write_bytes(content)
    # The reason that an archive or a table could not be listed may name its path.
    if any(copy.unlisted for copy in copies.of(matter, number)):
        email = replace(email, reason="it could not be read")
    zone = timezone.of(matter)
    if email.date:
        email = replace(email, date=timezone.local(email.date, zone))
    return [
        *loadfile.fields(replace(email, custodian="; ".join(public.custodians)), zone),
        "; ".join(public.ids),
        "; ".join(each.name for each in email.attachments),
        hashlib.sha256(content).hexdigest(),
        f"emails\\{email.id}.eml",
    ]
