"""The production: each responsive email that is not withheld, and a load file for them all."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from review.coding import holds
from review.production.eml import eml
from review.production.provenance import Provenance
from review.storage import copies, store
from review.storage.matter import Matter
from sources import loadfile

_HEADER = (*loadfile.HEADER, "ORIGINALIDS", "ATTACHMENTNAMES", "SHA256", "NATIVEPATH")


def write(matter: Matter, folder: Path, provenance: Provenance) -> list[int]:
    """Gives the emails that it holds."""
    (folder / "emails").mkdir(mode=0o700, parents=True)
    numbers = [number for number, hold in holds.reasons(matter).items() if hold is None]
    rows = (_produce(matter, number, folder, provenance) for number in numbers)
    loadfile.write_load_file(folder / "production.dat", _HEADER, rows)
    # Once for them all, since waiting for the disk after each file would take most of the time.
    if hasattr(os, "sync"):
        os.sync()
    return numbers


def _produce(matter: Matter, number: int, folder: Path, provenance: Provenance) -> list[str]:
    email, public = store.with_originals(matter, number), provenance.of(number)
    content = eml(email)
    (file := folder / "emails" / f"{email.id}.eml").touch(0o600)
    file.write_bytes(content)
    # Why an archive or a table could not be listed may name its path.
    if any(copy.unlisted for copy in copies.of(matter, number)):
        email = replace(email, reason="it could not be read")
    return [
        *loadfile.fields(replace(email, custodian="; ".join(public.custodians))),
        "; ".join(public.ids),
        "; ".join(each.name for each in email.attachments),
        hashlib.sha256(content).hexdigest(),
        f"emails\\{email.id}.eml",
    ]
