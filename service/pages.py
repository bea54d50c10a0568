"""The pages: try an email, the report, the API's description, and signing in."""

import base64
import hashlib
import re
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse

from reports.page import render_report
from service import capacity, metrics, openapi, reference, uploads, verdicts
from service.access import KEY_COOKIE, REVIEWER_COOKIE, Access, in_matter
from service.api import scorer_of, work_of
from service.guard import POLICY
from service.rendering import render

router = APIRouter(include_in_schema=False)

_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


@router.get("/")
async def front(request: Request) -> Response:
    if request.app.state.settings.model is None:
        return RedirectResponse("/review", 303)
    return render(request, "score.html", scorer=scorer_of(request))


@router.post("/")
async def judge(request: Request) -> Response:
    scorer = scorer_of(request)
    read = partial(uploads.read_page, request.headers.get("content-type", ""), await request.body())
    found = await work_of(request).upload(read, partial(verdicts.judge, scorer))
    metrics.count_emails(found.scored, found.flagged)
    return render(request, "score.html", scorer=scorer, verdicts=found)


@router.get("/report")
def report_page(request: Request) -> Response:
    page = render_report(scorer_of(request).model.report)
    # The report is one self-contained file, so its stylesheet is allowed by its hash.
    sheets = re.findall(r"<style>(.*?)</style>", page, re.DOTALL)
    hashes = [base64.b64encode(hashlib.sha256(sheet.encode()).digest()) for sheet in sheets]
    allowed = " ".join(f"'sha256-{digest.decode()}'" for digest in hashes)
    policy = POLICY.replace("style-src 'self'", f"style-src {allowed}")
    return HTMLResponse(page, headers={"Content-Security-Policy": policy})


@router.get("/openapi.json")
async def openapi_document(request: Request) -> Response:
    return JSONResponse(openapi.document(request.app))


@router.get("/docs")
async def docs(request: Request) -> Response:
    address = str(request.base_url).rstrip("/")
    operations = list(reference.operations(openapi.document(request.app), address))
    return render(request, "docs.html", operations=operations, capacity=capacity)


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
    cookie = access.cookie_for(request.scope, key.strip()) if key.strip() else None
    if cookie is None:
        return render(request, "sign-in.html", 401, next=next, refused=True)
    name, value = cookie
    reviewing = name == REVIEWER_COOKIE
    if not _OWN_PATH.fullmatch(next) or in_matter(next.partition("?")[0]) != reviewing:
        next = "/review" if reviewing else "/"
    response = RedirectResponse(next, 303)
    # Behind a proxy that ends TLS, only the browser knows that the page came over HTTPS.
    secure = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(name, value, httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/sign-out")
async def sign_out() -> Response:
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(KEY_COOKIE)
    response.delete_cookie(REVIEWER_COOKIE)
    return response
