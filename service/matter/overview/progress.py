"""The counts of a review, and the advice on when to stop."""

from fastapi import APIRouter, Request, Response

from review.production.exports import methods
from review.reporting import progress, recall_wording
from review.reporting.advice import advice
from service.matter.handling.context import Opened, Visitor, page
from service.matter.handling.roles import for_reviewers

api = APIRouter(prefix="/v1/review", tags=["review"])
pages = APIRouter(prefix="/review", include_in_schema=False)


@api.get("/status", summary="Counts, stopping guidance and validations")
@for_reviewers
def status(matter: Opened) -> progress.Status:
    return progress.status(matter)


@pages.get("/progress")
@for_reviewers
def progress_page(request: Request, matter: Opened, _: Visitor) -> Response:
    found = progress.status(matter)
    return page(
        request,
        "progress",
        status=found,
        curve=methods.gain_curve(matter),
        advice=advice(found),
        wording=recall_wording,
    )
