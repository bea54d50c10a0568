"""The pages: check some mail, and the model's report."""

import base64
import hashlib
import re
from functools import partial

from fastapi import APIRouter, Request, Response
from starlette.responses import HTMLResponse, RedirectResponse

from reports.page import render_report
from service import metrics
from service.rendering import POLICY, render
from service.scoring import uploads, verdicts
from service.scoring.api import executor_of, scorer_of

router = APIRouter(include_in_schema=False)


@router.get("/")
async def front(request: Request) -> Response:
    if request.app.state.settings.model is None:
        return RedirectResponse("/review", 303)
    return render(request, "score.html", scorer=scorer_of(request))


@router.post("/")
async def judge(request: Request) -> Response:
    scorer = scorer_of(request)
    read = partial(uploads.read_page, request.headers.get("content-type", ""), await request.body())
    found = await executor_of(request).upload(read, partial(verdicts.judge, scorer))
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
