"""Adds the Setup page's files to a matter. It runs in a child process."""

from pathlib import Path

from review.errors import StorageError
from review.intake import ingest
from review.privilege import screening
from review.reporting import wording
from review.storage.matter import Matter, open_matter
from service import forms
from sources.errors import InputError
from sources.options import ReadOptions
from sources.reader import read_upload
from sources.tally import Tally

Line = tuple[str, bool]
"""What became of a file, and whether all of it is now there to be read."""


def add_files(path: Path, reviewer: str, content_type: str, body: bytes) -> list[Line]:
    fields, files = forms.parts(content_type, body)
    if not files:
        raise InputError("Choose a file first.")
    custodian = fields.get("custodian", "").strip()
    with open_matter(path) as matter:
        lines = [_add(matter, reviewer, custodian, *file) for file in files]
        screening.catch_up(matter)
    return lines


def _add(matter: Matter, reviewer: str, custodian: str, name: str, content: bytes) -> Line:
    # Else one custodian's `archive.pst` would pass for the repair of another's.
    source = f"{custodian}/{name}" if custodian else name
    options, tally = ReadOptions(custodian=custodian or None, labels=True, originals=True), Tally()
    try:
        emails = read_upload(source, content, tally, options)
        added = ingest.add_emails(matter, reviewer, source, emails, tally)
    except StorageError:
        raise
    except InputError as error:
        return f"{name} was refused. {error}", False
    line = f"{name}: {' '.join(wording.addition(added))}"
    if tally.emails == tally.ok and not tally.not_mail:
        return line, True
    counts = f"Partial: {tally.partial:,}. Unreadable: {tally.unreadable:,}."
    return f"{line} {counts} Not mail: {tally.not_mail:,}.", False
