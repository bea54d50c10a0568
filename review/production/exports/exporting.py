"""Writes an export: one new folder, from one moment of the matter, whole or not at all."""

import json
from collections import Counter
from collections.abc import Collection, Container, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from review.production import gate, staging
from review.production.exports import emails, methods, tables
from review.production.exports.parts import Part
from review.production.privilege_log import entries as log_entries
from review.production.privilege_log import files as log_files
from review.production.provenance import Provenance
from review.redaction import propagation
from review.reporting import progress
from review.storage import log
from review.storage.matter import Matter
from sources.errors import InputError
from sources.writing import write_files


@dataclass(frozen=True)
class Exported:
    status: progress.Status
    ambiguous_ids: int
    unnamed_custodians: list[str]
    """Made from local paths, and so left out of the production."""
    sent: emails.Sent


def export(
    matter: Matter,
    reviewer: str,
    out: Path,
    parts: Collection[Part],
    waive: bool = False,
    name: str | None = None,
) -> Exported:
    """`name` is what the record of disclosures calls it, if not its path."""
    produces = Part.PRODUCTION in parts
    waived = gate.require_counsel(matter, waive) if produces else None
    gate.require_no_second_look(matter)
    with drafting(matter, out) as folder:
        with gate.screened(matter):
            provenance = Provenance(matter)
            sent = emails.Sent()
            if produces:
                sent = emails.write(matter, folder / "production", provenance)
            status = progress.status(matter)
            held = status.held | Counter(sent.held.values())
            written = replace(status, held=held, to_produce=status.to_produce - len(sent.held))
            waived_by = reviewer if waived else None
            ambiguous = _write(matter, folder, parts, written, sent.held, waived_by)
        with gate.screened(matter, writing=True):
            propagation.note_sightings(matter, sent.sighted)
            if produces:
                called = name or str(out.resolve())
                gate.record(matter, reviewer, "export", called, sent.numbers, waived, as_files=True)
            done = "; ".join(part for part in Part if part in parts)
            log.begin(matter, reviewer, "setup").record(None, "export", None, done)
    return Exported(status, ambiguous, list(provenance.left_out), sent)


def _write(
    matter: Matter,
    folder: Path,
    parts: Collection[Part],
    status: progress.Status,
    held: Container[int],
    waived_by: str | None,
) -> int:
    if Part.REPORT in parts:
        page, figures = (
            methods.render(matter, status, waived_by),
            json.dumps(asdict(status), indent=1),
        )
        write_files({"methods.html": page, "methods.json": figures}, folder)
    if Part.CSV in parts:
        tables.decisions(matter, folder, held)
    for part, write in (
        (Part.PRIVILEGE_LOG, tables.privilege_log),
        (Part.PRIVILEGE_LOG, tables.clawback),
        (Part.TRAINING, tables.training),
        (Part.AUDIT_LOG, tables.audit_log),
    ):
        if part in parts:
            write(matter, folder)
    if Part.SERVED_LOG in parts:
        log_files.write(log_entries.compiled(matter), folder / "served-log")
    return tables.overlay(matter, folder, held) if Part.OVERLAY in parts else 0


@contextmanager
def drafting(matter: Matter, out: Path) -> Iterator[Path]:
    """Yield a hidden folder that becomes `out` if the block ends well."""
    out = out.resolve()
    # A folder that is there already may be a mounted volume, or the shell's own.
    home = out if out.exists() else out.parent
    staging.tidy(matter, home)
    # An earlier export may hold an email that has since been found privileged.
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is in use. Each export needs a new or empty folder.")
    with staging.hidden(
        home, out.name, f"Cannot write {out}: {{}}. Nothing was exported."
    ) as draft:
        yield draft
        if home == out:
            for part in list(draft.iterdir()):
                part.rename(out / part.name)
        else:
            draft.rename(out)
