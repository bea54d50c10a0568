"""The production: each responsive email that is not withheld, and a load file for them all."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from review.production import gate, staging
from review.production.eml import eml
from review.production.provenance import Provenance
from review.redaction import detection, propagation
from review.storage import copies, store, timezone
from review.storage.matter import Matter
from sources.record import Email
from sources.writing import loadfile

_HEADER = (*loadfile.HEADER, "ORIGINALIDS", "ATTACHMENTNAMES", "SHA256", "NATIVEPATH")


@dataclass
class Sent:
    numbers: list[int] = field(default_factory=list)
    held: dict[int, str] = field(default_factory=dict)
    """What stays back for a redaction, its own or another email's."""
    sighted: dict[int, set[tuple[int, int]]] = field(default_factory=dict)
    """Where only the bytes of its files showed one."""


def write(matter: Matter, folder: Path, provenance: Provenance) -> Sent:
    (folder / "emails").mkdir(mode=0o700, parents=True)
    sent, over = Sent(), detection.detector_for(matter)

    def rows() -> Iterator[list[str]]:
        for number, hold in gate.reasons(matter, over, as_files=True).items():
            if hold is None:
                email = store.with_originals(matter, number)
                content = eml(email)
                if not (sighted := propagation.in_files(matter, number, email, content, over)):
                    sent.numbers.append(number)
                    yield _produce(matter, number, email, content, folder, provenance)
                    continue
                hold, sent.sighted[number] = gate.SHOWING, sighted
            if hold in gate.FOR_REDACTION:
                sent.held[number] = hold

    loadfile.write_load_file(folder / "production.dat", _HEADER, rows())
    staging.flush()
    return sent


def _produce(
    matter: Matter, number: int, email: Email, content: bytes, folder: Path, provenance: Provenance
) -> list[str]:
    public = provenance.of(number)
    (file := folder / "emails" / f"{email.id}.eml").touch(0o600)
    file.write_bytes(content)
    # Why an archive or a table could not be listed may name its path.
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
