"""Writes an export: one new folder, from one moment of the matter, whole or not at all."""

import json
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from review.errors import ConflictError
from review.privilege import counsel
from review.privilege import marks as privilege
from review.production import methods, production, tables
from review.production.parts import Part
from review.reporting import progress
from review.storage import log, samples
from review.storage.matter import Matter
from sources.errors import InputError
from sources.writing import write_files


@dataclass(frozen=True)
class Exported:
    status: progress.Status
    ambiguous_ids: int


def export(
    matter: Matter, reviewer: str, out: Path, parts: Collection[Part], waive: bool = False
) -> Exported:
    waived = Part.PRODUCTION in parts and not counsel.terms(matter)
    if waived and not waive:
        raise ConflictError(
            "Exporting the emails needs a list of counsel (--counsel), so that privileged mail is "
            "withheld, or an explicit waiver (--waive-privilege). --only exports other parts."
        )
    if (sample := samples.current(matter)) and sample.kind == "second look":
        raise ConflictError("An export would unblind the open second look. Finish or abandon it.")
    with _drafting(out) as folder:
        privilege.catch_up(matter)
        if waived:
            with matter.writing():
                log.begin(matter, reviewer, "setup").record(None, "waiver", None, "no counsel list")
        with matter.snapshot():
            if privilege.behind(matter):
                raise ConflictError("The matter is changing, as when mail is added. Try again.")
            exported = _write(matter, folder, parts)
        with matter.writing():
            done = "; ".join(part for part in Part if part in parts)
            log.begin(matter, reviewer, "setup").record(None, "export", None, done)
    return exported


def _write(matter: Matter, folder: Path, parts: Collection[Part]) -> Exported:
    status = progress.status(matter)
    if Part.PRODUCTION in parts:
        production.write(matter, folder / "production")
    if Part.REPORT in parts:
        page, figures = methods.render(matter, status), json.dumps(asdict(status), indent=1)
        write_files({"methods.html": page, "methods.json": figures}, folder)
    for part, write in (
        (Part.CSV, tables.decisions),
        (Part.PRIVILEGE_LOG, tables.privilege_log),
        (Part.TRAINING, tables.training),
        (Part.AUDIT_LOG, tables.audit_log),
    ):
        if part in parts:
            write(matter, folder)
    return Exported(status, tables.overlay(matter, folder) if Part.OVERLAY in parts else 0)


@contextmanager
def _drafting(out: Path) -> Iterator[Path]:
    out = out.resolve()
    # An earlier export may hold an email that has since been found privileged.
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is in use. Each export needs a new or empty folder.")
    draft = None
    try:
        # A folder that is there already may be a mounted volume, or the shell's own.
        home = out if out.exists() else out.parent
        home.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=f".{out.name}.", suffix=".part", dir=home))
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
    finally:
        if draft:
            shutil.rmtree(draft, ignore_errors=True)
