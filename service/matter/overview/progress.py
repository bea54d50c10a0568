"""The pages on which a review is followed and exported."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from review.production import gate
from review.production.exports import methods
from review.production.exports.parts import DESCRIPTIONS, USUAL, Part
from review.production.provenance import Provenance
from review.reporting import progress, recall_wording
from review.reporting.advice import advice
from service.matter.handling.context import Opened, Visitor, page
from service.matter.handling.downloads import zipped_export
from service.matter.handling.roles import for_reviewers
from sources.errors import InputError

router = APIRouter(prefix="/review", include_in_schema=False)


@router.get("/progress")
@for_reviewers
def progress_page(request: Request, matter: Opened, _: Visitor) -> Response:
    status, curve = progress.status(matter), methods.gain_curve(matter)
    return page(
        request,
        "progress",
        status=status,
        curve=curve,
        advice=advice(status),
        wording=recall_wording,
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
        wording=recall_wording,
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
