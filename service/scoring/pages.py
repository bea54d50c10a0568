"""The pages: check some mail, and the model's report."""

from functools import partial

from fastapi import APIRouter, Request, Response
from starlette.responses import RedirectResponse

from reports.page import render_served_report
from service.operations import metrics
from service.rendering import render
from service.scoring import uploads, verdicts
from service.scoring.api import executor_of, scorer_of
from service.scoring.page_form import MOST_PERCENT
from service.scoring.scorer import Scorer

router = APIRouter(include_in_schema=False)


@router.get("/")
async def front(request: Request) -> Response:
    if request.app.state.settings.model is None:
        return RedirectResponse("/review/overview", 303)
    return _form(request, scorer_of(request))


@router.post("/")
async def judge(request: Request) -> Response:
    scorer = scorer_of(request)
    read = partial(uploads.read_page, request.headers.get("content-type", ""), await request.body())
    found = await executor_of(request).upload(read, partial(verdicts.judge, scorer))
    metrics.count_emails(found.observed)
    return _form(request, scorer, found)


@router.get("/report")
def report_page(request: Request) -> Response:
    scorer = scorer_of(request)
    report = render_served_report(scorer.model, scorer.defaults)
    return render(request, "report.html", report=report)


def _form(request: Request, scorer: Scorer, found: verdicts.Verdicts | None = None) -> Response:
    rate = scorer.rate(scorer.defaults)
    return render(
        request, "score.html", scorer=scorer, verdicts=found, rate=rate, most=MOST_PERCENT
    )
