"""The pages on which a review is set up, followed, validated and exported."""

from typing import Annotated

from fastapi import APIRouter, File, Form, Query, Request, Response, UploadFile
from starlette.responses import RedirectResponse

from review import counsel as counsel_list
from review import ingest, progress, samples, second_look, start, validation, wording
from review.exports import methods
from review.exports.parts import DESCRIPTIONS, Part
from service.capacity import MAX_BODY, MIB
from service.matter import api, schemas
from service.matter.context import Opened, Visitor, page
from service.matter.downloads import zipped_export
from sources.errors import InputError
from sources.options import ReadOptions
from sources.reader import read_upload
from sources.tally import Tally

router = APIRouter(prefix="/review", include_in_schema=False)

Text = Annotated[str, Form()]


@router.get("/progress")
def progress_page(request: Request, matter: Opened, _: Visitor) -> Response:
    status, curve = progress.status(matter), methods.gain_curve(matter)
    return page(request, "progress", status=status, curve=curve, wording=wording)


@router.get("/validation")
def validation_page(
    request: Request, matter: Opened, _: Visitor, query: Annotated[schemas.PlanRequest, Query()]
) -> Response:
    status, plan, problem = progress.status(matter), None, None
    if not status.open_sample:
        try:
            plan = api.plan(matter, query)
        except InputError as error:
            problem = str(error)
    return page(
        request,
        "validation",
        status=status,
        query=query,
        plan=plan,
        problem=problem,
        passed=validation.passed(matter),
        wording=wording,
    )


@router.post("/validation")
def draw(
    matter: Opened, reviewer: Visitor, form: Annotated[schemas.PlanRequest, Form()]
) -> Response:
    validation.draw(matter, reviewer, form.target, form.assumed, form.size)
    return RedirectResponse("/review?queue=sample", 303)


@router.post("/validation/second-look")
def look_again(
    matter: Opened, reviewer: Visitor, form: Annotated[schemas.SecondLookRequest, Form()]
) -> Response:
    second_look.draw(matter, reviewer, form.size)
    return RedirectResponse("/review?queue=sample", 303)


@router.post("/validation/abandon")
def abandon(matter: Opened, reviewer: Visitor) -> Response:
    samples.abandon(matter, reviewer)
    return RedirectResponse("/review/validation", 303)


@router.get("/export")
def export_page(request: Request, matter: Opened, _: Visitor) -> Response:
    status = progress.status(matter)
    return page(request, "export", status=status, parts=DESCRIPTIONS, wording=wording)


@router.post("/export")
def export(
    matter: Opened,
    reviewer: Visitor,
    parts: Annotated[list[Part] | None, Form()] = None,
    waive_privilege: Annotated[bool, Form()] = False,
) -> Response:
    if not parts:
        raise InputError("Tick at least one part to export.")
    return zipped_export(matter, reviewer, parts, waive_privilege)


@router.get("/setup")
def setup_page(request: Request, matter: Opened, _: Visitor) -> Response:
    return _setup(request, progress.status(matter), [])


@router.post("/setup")
def set_up(
    request: Request,
    matter: Opened,
    reviewer: Visitor,
    asked: Annotated[str, Form(alias="request")] = "",
    search: Text = "",
    counsel: Text = "",
    listed: Text = "",
) -> Response:
    # Only what this form changed is applied, so that an old tab cannot drop a lawyer added since.
    with matter.writing():
        start.set_words(matter, reviewer, asked, search)
        counsel_list.edit(matter, reviewer, before=[listed], after=[counsel])
    return _setup(request, progress.status(matter), ["Saved."])


@router.post("/setup/mail")
def upload(
    request: Request,
    matter: Opened,
    reviewer: Visitor,
    files: Annotated[list[UploadFile], File()],
    custodian: Text = "",
) -> Response:
    options = ReadOptions(custodian=custodian.strip() or None, labels=True, originals=True)
    lines = []
    for file in files:
        name, tally = file.filename or "upload", Tally()
        emails = read_upload(name, file.file.read(), tally, options)
        added = ingest.add_emails(matter, reviewer, name, emails, tally)
        lines.append(f"{name}: {' '.join(wording.addition(added))}")
        if tally.emails > tally.ok or tally.not_mail:
            lines[-1] += (
                f" Partial: {tally.partial:,}. Unreadable: {tally.unreadable:,}. "
                f"Not mail: {tally.not_mail:,}."
            )
    return _setup(request, progress.status(matter), lines)


def _setup(request: Request, status: progress.Status, done: list[str]) -> Response:
    return page(request, "setup", status=status, done=done, most=MAX_BODY // MIB)
