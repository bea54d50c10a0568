"""The pages on which a review is set up, followed, validated and exported."""

import sys
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from starlette.concurrency import run_in_threadpool

from review.privilege import counsel as counsel_list
from review.privilege import entries, suggestions
from review.production import gate, methods
from review.production.parts import DESCRIPTIONS, USUAL, Part
from review.production.provenance import Provenance
from review.ranking import start
from review.reporting import progress, wording
from review.reporting.advice import advice
from review.storage.matter import Matter, open_matter
from service.capacity import MAX_BODY, MIB
from service.matter.context import Opened, Visitor, page
from service.matter.downloads import zipped_export
from service.matter.uploads import Line, add_files
from service.scoring.api import executor_of
from sources.errors import InputError

router = APIRouter(prefix="/review", include_in_schema=False)

Text = Annotated[str, Form()]


@router.get("/progress")
def progress_page(request: Request, matter: Opened, _: Visitor) -> Response:
    status, curve = progress.status(matter), methods.gain_curve(matter)
    return page(
        request, "progress", status=status, curve=curve, advice=advice(status), wording=wording
    )


@router.get("/export")
def export_page(request: Request, matter: Opened, _: Visitor) -> Response:
    status = progress.status(matter)
    return page(
        request,
        "export",
        status=status,
        lack=gate.lacks_counsel(matter),
        unconfirmed=Provenance(matter).unconfirmed(),
        parts=DESCRIPTIONS,
        usual=USUAL,
        wording=wording,
    )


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
    return _setup(request, matter, [])


@router.post("/setup")
def set_up(
    request: Request,
    matter: Opened,
    reviewer: Visitor,
    asked: Annotated[str, Form(alias="request")] = "",
    search: Text = "",
    counsel: Text = "",
    request_before: Text = "",
    search_before: Text = "",
    listed: Text = "",
) -> Response:
    # Only what this form changed is applied, so that an old tab cannot undo another's work.
    with matter.writing():
        start.set_words(
            matter,
            reviewer,
            None if asked == request_before else asked,
            None if search == search_before else search,
        )
        before = listed.split(";")
        # An entry that is left as it stands is not read again, which might change it.
        kept = [line for line in counsel.splitlines() if line in before]
        typed = entries.parse(line for line in counsel.splitlines() if line not in before)
        counsel_list.edit(matter, reviewer, before, kept + typed.terms)
    left_out = [(f"Columns not taken for lawyers: {', '.join(typed.left_out)}.", False)]
    return _setup(request, matter, [("Saved.", True), *left_out * bool(typed.left_out)])


@router.post("/setup/mail")
async def upload(request: Request, reviewer: Visitor) -> Response:
    path, kind = request.app.state.matter, request.headers.get("content-type", "")
    job = partial(add_files, path, reviewer, kind, await request.body())
    # However small a file is, it may unpack to any size or crash its parser.
    lines = await executor_of(request).run(sys.maxsize, job)

    def reply() -> Response:
        with open_matter(path) as matter:
            return _setup(request, matter, lines)

    return await run_in_threadpool(reply)


def _setup(request: Request, matter: Matter, done: list[Line]) -> Response:
    status, suggested = progress.status(matter), suggestions.suggestions(matter)
    return page(
        request, "setup", status=status, suggestions=suggested, done=done, most=MAX_BODY // MIB
    )
