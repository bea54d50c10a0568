"""A matter's first page, which says where the case stands and what to do next."""

from fastapi import APIRouter, Request, Response

from review.reporting import progress
from service.matter.handling.context import Opened, Visitor, may_open, page
from service.matter.handling.roles import for_reviewers
from service.matter.overview import steps

pages = APIRouter(prefix="/review", include_in_schema=False)


@pages.get("/overview")
@for_reviewers
def overview_page(request: Request, matter: Opened, _: Visitor) -> Response:
    status = progress.status(matter)
    every = steps.steps(matter, status)
    own = [step for step in every if may_open(request, step.address)]
    return page(request, "overview", status=status, steps=every, next=steps.next_of(own))
