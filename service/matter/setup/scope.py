"""The scope and the term report over HTTP. Both are a lead's."""

from datetime import date
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response, UploadFile
from pydantic import BaseModel, Field
from starlette.responses import RedirectResponse

from review.errors import ConflictError
from review.reporting import scope_wording, term_wording
from review.search import hits, scope, term_list, term_report
from review.storage import log, timezone
from review.storage.matter import Matter
from review.validation import elusion
from service.matter.coding.schemas import BlankIsNone, Closed
from service.matter.handling import notices
from service.matter.handling.context import Caller, Opened, Visitor, page
from service.matter.handling.downloads import csv_download, file_reply
from sources.errors import InputError

api = APIRouter(prefix="/v1/review", tags=["review"])
pages = APIRouter(prefix="/review", include_in_schema=False)

Lines = Annotated[
    list[Annotated[str, Field(max_length=term_list.MOST_BYTES)]],
    Field(max_length=term_list.MOST_TERMS, description="One query in each."),
]


class ScopeRequest(Closed):
    """The whole scope, in place of the old one. A rule that is left out is dropped."""

    since: Annotated[date | None, BlankIsNone] = Field(default=None, description="The first day.")
    until: Annotated[date | None, BlankIsNone] = Field(default=None, description="The last day.")
    custodians: list[str] = Field(default=[], max_length=10_000)
    terms: Lines = Field(default=[])
    timezone: str | None = Field(default=None, description="Left out, it stays as it is.")

    def scope(self) -> scope.Scope:
        since, until = (str(day) if day else None for day in (self.since, self.until))
        return scope.Scope(since, until, tuple(self.custodians), tuple(self.terms))


class ScopeForm(ScopeRequest):
    version: int = 0


class ScopeReply(BaseModel):
    timezone: str
    scope: scope.Standing | None


class TermsRequest(Closed):
    terms: Lines


@api.get("/scope", summary="The scope, what each rule leaves out, and the time zone")
def read_scope(matter: Opened) -> ScopeReply:
    scope.catch_up(matter)
    with matter.snapshot():
        return ScopeReply(timezone=timezone.of(matter).key, scope=scope.standing(matter))


@api.put("/scope", summary="Set the scope and the time zone")
def set_scope(matter: Opened, reviewer: Caller, body: ScopeRequest) -> ScopeReply:
    """It goes on record, and a new scope makes a validation stale."""
    scope.change(matter, reviewer, body.scope(), body.timezone)
    return read_scope(matter)


@api.post("/terms", summary="Count what each search term hits")
def count_terms(matter: Opened, body: TermsRequest) -> term_report.Report:
    return term_report.report(matter, term_list.terms_of("\n".join(body.terms)))


@api.post("/terms/download", summary="The term report as CSV", **file_reply("text/csv"))
def download_terms(matter: Opened, body: TermsRequest) -> Response:
    return csv_download("term-report.csv", term_report.table(count_terms(matter, body)))


@pages.get("/scope")
def scope_page(
    request: Request, matter: Opened, reviewer: Visitor, draft: Annotated[str, Query()] = ""
) -> Response:
    """With a draft, the page shows what that would leave out, and asks before setting it."""
    now = read_scope(matter)
    form = ScopeForm(**vars(scope.current(matter)), timezone=now.timezone, version=log.last(matter))
    context: dict[str, Any] = {}
    if draft and (typed := matter.setting(f"scope draft of {reviewer}")):
        form = ScopeForm.model_validate(typed)
    if draft == "preview":
        try:
            proposed = scope.checked(matter, form.scope())
            effect = scope.preview(matter, proposed, form.timezone)
            context = {"proposed": proposed, "effect": effect}
        except InputError as error:
            context = {"problem": str(error)}
    return page(
        *(request, "scope", 422 if "problem" in context else 200),
        now=now,
        form=form,
        custodians=dict.fromkeys(form.custodians, 0) | hits.custodians(matter),
        zones=timezone.names(),
        validated=elusion.standing(matter),
        wording=scope_wording,
        **context,
    )


@pages.post("/scope/draft")
def draft_scope(matter: Opened, reviewer: Visitor, form: Annotated[ScopeForm, Form()]) -> Response:
    # A list of terms is too long for an address, and a page in answer to a form would break Back.
    with matter.writing(durable=False):
        matter.set(f"scope draft of {reviewer}", form.model_dump(mode="json"))
    return RedirectResponse("/review/scope?draft=preview", 303)


@pages.post("/scope")
def save_scope(matter: Opened, reviewer: Visitor, form: Annotated[ScopeForm, Form()]) -> Response:
    if any(log.changed_since(matter, form.version, None, name) for name in ("scope", "timezone")):
        raise ConflictError(
            "The scope has changed since you opened its page, so nothing was saved."
        )
    scope.change(matter, reviewer, form.scope(), form.timezone)
    return notices.redirect("/review/scope", "The scope is set, and on record.")


@pages.get("/terms")
def terms_page(request: Request, matter: Opened, reviewer: Visitor) -> Response:
    typed = _typed_terms(matter, reviewer)
    show = partial(page, request, "terms", typed=typed, wording=term_wording)
    try:
        return show(
            report=term_report.report(matter, term_list.terms_of(typed)) if typed.strip() else None
        )
    except InputError as error:
        return show(422, problem=str(error))


@pages.post("/terms")
def type_terms(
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
