"""Signing in and out in a browser."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from starlette.responses import RedirectResponse

from service.auth.access import KEY_COOKIE, REVIEWER_COOKIE, Access, in_matter
from service.capacity import SESSION_SECONDS
from service.rendering import render

router = APIRouter(include_in_schema=False)

_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


@router.get("/sign-in")
async def sign_in_page(request: Request) -> Response:
    if not request.app.state.settings.api_key:
        return RedirectResponse("/", 303)
    return render(request, "sign-in.html", next="/")


@router.post("/sign-in")
async def sign_in(
    request: Request, key: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    access: Access = request.app.state.access
    cookie = access.sign_in(request.scope, key.strip()) if key.strip() else None
    if cookie is None:
        return render(request, "sign-in.html", 401, next=next, refused=True)
    name, value = cookie
    reviewing = name == REVIEWER_COOKIE
    if not _OWN_PATH.fullmatch(next) or in_matter(next.partition("?")[0]) != reviewing:
        next = "/review/overview" if reviewing else "/"
    response = RedirectResponse(next, 303)
    # Behind a proxy that ends TLS, only the browser knows that the page came over HTTPS.
    secure = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(name, value, SESSION_SECONDS, httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/sign-out")
async def sign_out(request: Request) -> Response:
    access: Access = request.app.state.access
    response = RedirectResponse("/sign-in", 303)
    for name in KEY_COOKIE, REVIEWER_COOKIE:
        access.sign_out(request.scope, name)
        response.delete_cookie(name)
    return response
