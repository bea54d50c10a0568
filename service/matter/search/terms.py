"""The term report, which counts what each of a list of queries hits."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import Field
from starlette.responses import RedirectResponse

from review.reporting import term_wording
from review.search import scope, term_list, term_report
from review.storage.matter import Matter
from service.matter.handling.context import Opened, Visitor, page
from service.matter.handling.downloads import csv_download, file_reply
from service.matter.handling.fields import Closed
from sources.errors import InputError

api = APIRouter(prefix="/v1/review", tags=["review"])
pages = APIRouter(prefix="/review", include_in_schema=False)

Terms = Annotated[
    list[Annotated[str, Field(max_length=term_list.MOST_BYTES)]],
    Field(max_length=term_list.MOST_TERMS, description="One query in each."),
]


class TermsRequest(Closed):
    terms: Terms


@api.post("/terms", summary="Count what each search term hits")
def count_terms(matter: Opened, body: TermsRequest) -> term_report.Report:
    return term_report.report(matter, term_list.terms_of("\n".join(body.terms)))


@api.post("/terms/download", summary="The term report as CSV", **file_reply("text/csv"))
def download_terms(matter: Opened, body: TermsRequest) -> Response:
    return csv_download("term-report.csv", term_report.table(count_terms(matter, body)))


@pages.get("/terms")
def terms_page(request: Request, matter: Opened, reviewer: Visitor) -> Response:
    typed = _typed_terms(matter, reviewer)
    show = partial(page, request, "terms", typed=typed, wording=term_wording)
    try:
        report = term_report.report(matter, term_list.terms_of(typed)) if typed.strip() else None
    except InputError as error:
        return show(422, problem=str(error))
    return show(report=report)


@pages.post("/terms")
def terms_form(
    matter: Opened,
    reviewer: Visitor,
    typed: Annotated[str, Form(alias="terms", max_length=term_list.MOST_BYTES)] = "",
    file: UploadFile | None = None,
) -> Response:
    if file and file.filename:
        typed = term_list.text_of(file.file.read(term_list.MOST_BYTES + 1), "That file")
    with matter.writing(durable=False):
        matter.set(f"terms of {reviewer}", typed)
    return RedirectResponse("/review/terms", 303)


@pages.post("/terms/download")
def download_form(matter: Opened, _: Visitor, form: Annotated[TermsRequest, Form()]) -> Response:
    return download_terms(matter, form)


def _typed_terms(matter: Matter, reviewer: str) -> str:
    return str(matter.setting(f"terms of {reviewer}", "\n".join(scope.current(matter).terms)))
