"""Writes an export: one new folder, from one moment of the matter, whole or not at all."""

import json
from collections import Counter
from collections.abc import Collection, Container, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from review.coding import holds
from review.production import gate, staging, wording
from review.production.exports import emails, methods, tables
from review.production.exports.parts import Part
from review.production.privilege_log import entries as log_entries
from review.production.privilege_log import files as log_files
from review.production.provenance import Provenance
from review.redaction import detection, propagation, redactions
from review.reporting import progress
from review.storage import log
from review.storage.matter import Matter
from sources.errors import InputError
from sources.writing import write_files


@dataclass(frozen=True)
class Exported:
    status: progress.Status
    produced: list[int]
    held: dict[int, str]
    """The responsive emails that stay back, each with its reason."""
    warnings: list[str]
    ambiguous_ids: int
    unnamed_custodians: list[str]
    """They were made from local paths, and so were left out of the production."""


def export(
    matter: Matter,
    reviewer: str,
    out: Path,
    parts: Collection[Part],
    waive: bool = False,
    name: str | None = None,
) -> Exported:
    """`name` is what the record of disclosures calls the export, in place of its path."""
    produces = Part.PRODUCTION in parts
    waived = gate.require_counsel(matter, waive) if produces else None
    gate.require_no_second_look(matter)
    with _staged(matter, out) as folder:
        with gate.screened(matter):
            detector, provenance = detection.detector_for(matter), Provenance(matter)
            reasons, sent = gate.reasons(matter, detector, as_files=produces), emails.Sent()
            if produces:
                free = [number for number, why in reasons.items() if not why]
                sent = emails.write(matter, free, folder / "production", detector, provenance)
            reasons |= dict.fromkeys(sent.hits, propagation.SHOWING)
            held = {number: why for number, why in reasons.items() if why}
            status = replace(
                progress.status(matter),
                held=dict(Counter(held.values())),
                to_produce=len(reasons) - len(held),
            )
            warnings = wording.unread_warning(matter, sent.numbers) if detector else []
            waived_by = reviewer if waived else None
            ambiguous = _write_records(matter, folder, parts, status, held, waived_by)
        with gate.inspected(matter, sent.numbers, detector, folder):
            propagation.save_hits(matter, sent.hits)
            if produces:
                called = name or str(out.resolve())
                gate.record(matter, reviewer, "export", called, sent.numbers, waived, as_files=True)
            done = "; ".join(part for part in Part if part in parts)
            log.begin(matter, reviewer, "setup").record(None, "export", None, done)
    return Exported(status, sent.numbers, held, warnings, ambiguous, list(provenance.left_out))


def forewarnings(matter: Matter) -> list[str]:
    """What an export would warn of, for a page that cannot speak once the download has begun."""
    if not detection.detector_for(matter):
        return []
    reasons = propagation.with_holds_for_counting(matter, holds.reasons(matter))
    free = (number for number, why in reasons.items() if not why)
    return wording.unread_warning(matter, (n for n in free if not redactions.of(matter, n)))


def _write_records(
    matter: Matter,
    folder: Path,
    parts: Collection[Part],
    status: progress.Status,
    held: Container[int],
    waived_by: str | None,
) -> int:
    """Write every part but the production. Gives how many ids the overlay had to set apart."""
    if Part.REPORT in parts:
        page = methods.render(matter, status, waived_by)
        figures = json.dumps(asdict(status), indent=1)
        write_files({"methods.html": page, "methods.json": figures}, folder)
    if Part.CSV in parts:
        tables.decisions(matter, folder, held)
    for part, write in (
        (Part.PRIVILEGE_LOG, tables.withheld),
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
def _staged(matter: Matter, out: Path) -> Iterator[Path]:
    """Yield a hidden folder that becomes `out` if the block ends well."""
    out = out.resolve()
    # A folder that exists cannot be replaced: it may be a mount point, or a shell may be in it.
    place = out if out.exists() else out.parent
    staging.remove_leftovers(matter, place)
    # An earlier export may hold an email that has since been found privileged.
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is in use. Each export needs a new or empty folder.")
    with staging.folder(place, out.name, f"Cannot write {out}", "Nothing was exported.") as staged:
        yield staged
        if place == out:
            for part in list(staged.iterdir()):
                part.rename(out / part.name)
        else:
            staged.rename(out)
