"""Similar emails over HTTP."""

from fastapi import APIRouter, Request, Response

from review.search.similar import Similar, similar
from review.storage import store
from review.storage.control_numbers import number_of
from service.matter.handling.context import Opened, Visitor, page
from service.matter.handling.fields import EmailName
from service.matter.handling.roles import for_reviewers

api = APIRouter(prefix="/v1/review", tags=["review"])
pages = APIRouter(prefix="/review", include_in_schema=False)


@api.get("/emails/{name}/similar", summary="The emails nearest in meaning to this one")
@for_reviewers
def nearest(matter: Opened, name: EmailName) -> Similar:
    """Mail outside the scope or in the open sample is left out. A sampled email gets 409."""
    return similar(matter, number_of(matter, name))


@pages.get("/emails/{name}/similar")
@for_reviewers
def similar_page(request: Request, matter: Opened, _: Visitor, name: EmailName) -> Response:
    number = number_of(matter, name)
    found = similar(matter, number)
    return page(request, "similar", found=found, email=store.email(matter, number))
