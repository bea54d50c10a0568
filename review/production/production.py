"""The production: each responsive email that is not withheld, and a load file for them all."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from review.privilege import marks as privilege
from review.production.eml import eml
from review.storage import store
from review.storage.matter import Matter
from sources import loadfile

_HEADER = (*loadfile.HEADER, "ORIGINALIDS", "ATTACHMENTNAMES", "SHA256", "NATIVEPATH")


def write(matter: Matter, folder: Path) -> None:
    (folder / "emails").mkdir(mode=0o700, parents=True)
    loadfile.write_load_file(folder / "production.dat", _HEADER, _produce(matter, folder))
    # Once for them all, since waiting for the disk after each file would take most of the time.
    if hasattr(os, "sync"):
        os.sync()


def _produce(matter: Matter, folder: Path) -> Iterator[list[str]]:
    for number in matter.column(
        "SELECT number FROM emails e WHERE responsive = 1 AND privileged IS NOT 1 "
        f"AND NOT {privilege.AWAITING} ORDER BY number"
    ):
        email, copies = store.with_originals(matter, number), store.copies(matter, number)
        content = eml(email)
        (file := folder / "emails" / f"{email.id}.eml").touch(0o600)
        file.write_bytes(content)
        yield [
            *loadfile.fields(replace(email, custodian="; ".join(store.custodians(copies)))),
            "; ".join(dict.fromkeys(copy.id for copy in copies)),
            "; ".join(each.name for each in email.attachments),
            hashlib.sha256(content).hexdigest(),
            f"emails\\{email.id}.eml",
        ]
