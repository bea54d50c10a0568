"""The page on which a lead previews, produces and downloads volumes, and the privilege log."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response, UploadFile
from starlette.responses import RedirectResponse

from review.errors import NotFoundError
from review.production import gate
from review.production.privilege_log import entries as log_entries
from review.production.privilege_log import files as log_files
from review.production.volumes import notes, producing, protocol, records
from review.production.volumes.formats import Format
from review.reporting import progress, recall_wording
from review.storage.matter import Matter
from service.matter.handling import notices
from service.matter.handling.context import Opened, Visitor, page
from service.matter.handling.downloads import download, writing_in, zip_download
from service.matter.production import volume_jobs as jobs
from service.matter.production.volume_jobs import Job, Progress
from sources.errors import InputError

pages = APIRouter(prefix="/review", include_in_schema=False)

_HOME = "/review/volumes"

Flag = Annotated[bool, Form()]


@pages.get("/volumes")
def volumes_page(request: Request, matter: Opened, _: Visitor) -> Response:
    job = jobs.latest(matter)
    return page(
        request,
        "volumes",
        job=job,
        # While a job runs, the page reloads itself too often to work this out.
        status=None if job.doing else progress.status(matter),
        wording=recall_wording,
        protocol=protocol.of(matter),
        formats=list(Format),
        volumes=[(each, _folder(matter, each)) for each in records.every(matter)],
        lack=gate.lacks_counsel(matter),
        incomplete=log_entries.incomplete(matter),
        to_claw_back=records.to_claw_back(matter),
    )


@pages.post("/volumes/preview")
def preview_form(
    matter: Opened,
    reviewer: Visitor,
    prefix: Annotated[str, Form()] = "",
    format: Annotated[Format | None, Form()] = None,
    waive_privilege: Flag = False,
) -> Response:
    try:
        chosen = protocol.of(matter).changed(prefix=prefix.strip() or None, format=format)
    except InputError as error:
        return notices.redirect(_HOME, str(error), "bad")
    protocol.remember(matter, reviewer, chosen)
    return _start(matter, "Previewing", producing.Run(reviewer, chosen, None, waive_privilege))


@pages.post("/volumes")
def produce_form(
    matter: Opened, reviewer: Visitor, seal: Annotated[str, Form()], waive_privilege: Flag = False
) -> Response:
    run = producing.Run(
        reviewer, protocol.of(matter), jobs.folder_of(matter), waive_privilege, seal
    )
    return _start(matter, "Producing", run)


@pages.post("/volumes/protocol")
def protocol_form(matter: Opened, reviewer: Visitor, file: UploadFile) -> Response:
    try:
        given = protocol.parsed(file.file.read(protocol.LONGEST_FILE + 1))
    except InputError as error:
        return notices.redirect(_HOME, str(error), "bad")
    protocol.remember(matter, reviewer, given.after(protocol.of(matter)))
    jobs.forget(matter)
    return notices.redirect(_HOME, "The protocol is saved.")


@pages.get("/volumes/{name}")
def download_volume(matter: Opened, _: Visitor, name: str) -> Response:
    volume = records.named(matter, name)
    if not (folder := _folder(matter, volume)):
        raise NotFoundError("That volume is no longer on the server. Write it again.")
    with writing_in(folder.parent):
        return zip_download(f"{matter.path.stem}-{volume.name}.zip", folder, root=folder.parent)


@pages.post("/volumes/{name}")
def again_form(matter: Opened, reviewer: Visitor, name: str) -> Response:
    volume = records.named(matter, name)

    def work(matter: Matter, report: Progress) -> Job:
        _, changed = producing.again(matter, reviewer, volume.name, jobs.folder_of(matter), report)
        return Job(said=f"{volume.name} is written again. {notes.differing(changed)}")

    jobs.start(matter.path, f"Writing {volume.name} again", work)
    return RedirectResponse(_HOME, 303)


@pages.post("/privilege-log")
def download_log(
    matter: Opened,
    reviewer: Visitor,
    kind: Annotated[Literal["xlsx", "pdf"], Form()],
    subjects: Flag = False,
) -> Response:
    log = log_entries.requested(matter, reviewer, subjects)
    write = log_files.workbook if kind == "xlsx" else log_files.pdf
    return download(f"{log_files.NAME}.{kind}", write(log))


def _start(matter: Matter, doing: str, run: producing.Run) -> Response:
    def work(matter: Matter, report: Progress) -> Job:
        done = producing.produce(matter, replace(run, progress=report))
        return Job(preview=done, is_written=run.out is not None, waive=run.waive)

    jobs.start(matter.path, doing, work)
    return RedirectResponse(_HOME, 303)


def _folder(matter: Matter, volume: records.Volume) -> Path | None:
    """The volume in the server's own folder. Where a command wrote one, anything may be now."""
    folder = jobs.folder_of(matter) / volume.name
    return folder if folder.is_dir() else None
