"""Asks visitors for their names, on a server that has no tokens."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response
from starlette.responses import RedirectResponse

from review.storage import reviewers
from service.matter.handling.context import NAME_COOKIE, page
from service.matter.handling.roles import for_reviewers

pages = APIRouter(prefix="/review", include_in_schema=False)


def ask_name(request: Request, error: Exception | None = None) -> Response:
    """Once the name is given, the visitor goes on to the page that was asked for."""
    asked = f"{quote(request.scope['path'], safe='/%')}?{request.url.query}".rstrip("?")
    return page(request, "name", next=asked if error and request.method == "GET" else "")


@pages.get("/name")
@for_reviewers
def name_page(request: Request) -> Response:
    return RedirectResponse("/review", 303) if request.state.reviewer else ask_name(request)


@pages.post("/name")
@for_reviewers
def name_form(name: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "") -> Response:
    response = RedirectResponse(next if next.startswith("/review") else "/review", 303)
    response.set_cookie(NAME_COOKIE, quote(reviewers.checked(name)), httponly=True, samesite="lax")
    return response
