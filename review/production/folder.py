"""Writes an export: one new folder, from one moment of the matter, whole or not at all."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from review.errors import ConflictError
from review.production import gate, methods, production, tables
from review.production.parts import Part
from review.production.provenance import Provenance
from review.reporting import progress
from review.storage import log, samples
from review.storage.matter import Matter
from sources.drafts import draft_folder, sweep
from sources.errors import InputError
from sources.writing import write_files

_HOMES = 20


@dataclass(frozen=True)
class Exported:
    status: progress.Status
    ambiguous_ids: int
    unnamed_custodians: list[str]
    """Made from local paths, and so left out of the production."""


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
    if (sample := samples.current(matter)) and sample.kind == "second look":
        raise ConflictError("An export would unblind the open second look. Finish or abandon it.")
    with drafting(matter, out) as folder:
        with gate.screened(matter):
            provenance = Provenance(matter)
            numbers = (
                production.write(matter, folder / "production", provenance) if produces else []
            )
            status = progress.status(matter)
            ambiguous = _write(matter, folder, parts, status, reviewer if waived else None)
        with gate.screened(matter, writing=True):
            if produces:
                gate.record(matter, reviewer, "export", name or str(out.resolve()), numbers, waived)
            done = "; ".join(part for part in Part if part in parts)
            log.begin(matter, reviewer, "setup").record(None, "export", None, done)
    return Exported(status, ambiguous, list(provenance.left_out))


def _write(
    matter: Matter,
    folder: Path,
    parts: Collection[Part],
    status: progress.Status,
    waived_by: str | None,
) -> int:
    if Part.REPORT in parts:
        page, figures = (
            methods.render(matter, status, waived_by),
            json.dumps(asdict(status), indent=1),
        )
        write_files({"methods.html": page, "methods.json": figures}, folder)
    for part, write in (
        (Part.CSV, tables.decisions),
        (Part.PRIVILEGE_LOG, tables.privilege_log),
        (Part.PRIVILEGE_LOG, tables.clawback),
        (Part.TRAINING, tables.training),
        (Part.AUDIT_LOG, tables.audit_log),
    ):
        if part in parts:
            write(matter, folder)
    return tables.overlay(matter, folder) if Part.OVERLAY in parts else 0


@contextmanager
def drafting(matter: Matter, out: Path) -> Iterator[Path]:
    """Yield a hidden folder that becomes `out` if the block ends well."""
    out = out.resolve()
    # A folder that is there already may be a mounted volume, or the shell's own.
    home = out if out.exists() else out.parent
    _sweep(matter, home)
    # An earlier export may hold an email that has since been found privileged.
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is in use. Each export needs a new or empty folder.")
    try:
        home.mkdir(parents=True, exist_ok=True)
        with draft_folder(home, out.name) as draft:
            yield draft
            if home == out:
                for part in list(draft.iterdir()):
                    part.rename(out / part.name)
            else:
                draft.rename(out)
    except (OSError, InputError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__
        if not isinstance(cause, OSError):
            raise
        raise InputError(f"Cannot write {out}: {cause.strerror}. Nothing was exported.") from error


def _sweep(matter: Matter, home: Path) -> None:
    """The matter remembers where it has drafted, since a killed export may be redone elsewhere."""
    homes = [*dict.fromkeys([*matter.setting("drafted_in", []), str(home)])][-_HOMES:]
    for each in (*homes, matter.path.resolve().parent):
        sweep(Path(each))
    with matter.writing():
        matter.set("drafted_in", homes)
