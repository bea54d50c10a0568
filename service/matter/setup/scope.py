"""The scope and the time zone, which a lead sets."""

from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.responses import RedirectResponse

from review.errors import ConflictError
from review.reporting import scope_wording
from review.search import hits, scope
from review.storage import log, samples, timezone
from review.validation import elusion
from service.matter.handling import notices
from service.matter.handling.context import Caller, Opened, Visitor, page
from service.matter.handling.fields import BlankIsNone, Closed
from service.matter.search.terms import Terms
from sources.errors import InputError

api = APIRouter(prefix="/v1/review", tags=["review"])
pages = APIRouter(prefix="/review", include_in_schema=False)


class ScopeRequest(Closed):
    """The whole scope, in place of the old one. A rule that is left out is dropped."""

    since: Annotated[date | None, BlankIsNone] = Field(default=None, description="The first day.")
    until: Annotated[date | None, BlankIsNone] = Field(default=None, description="The last day.")
    custodians: list[str] = Field(default=[], max_length=10_000)
    terms: Terms = Field(default=[])
    timezone: str | None = Field(default=None, description="Left out, it stays as it is.")

    def scope(self) -> scope.Scope:
        since, until = (str(day) if day else None for day in (self.since, self.until))
        return scope.Scope(since, until, tuple(self.custodians), tuple(self.terms))


class ScopeForm(ScopeRequest):
    version: int = 0


class ScopeReply(BaseModel):
    timezone: str
    scope: scope.Standing | None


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
        request,
        "scope",
        422 if "problem" in context else 200,
        now=now,
        form=form,
        custodians=dict.fromkeys(form.custodians, 0) | hits.custodians(matter),
        zones=timezone.names(),
        validated=elusion.standing(matter),
        sample=samples.current(matter),
        wording=scope_wording,
        **context,
    )


@pages.post("/scope/draft")
def draft_form(matter: Opened, reviewer: Visitor, form: Annotated[ScopeForm, Form()]) -> Response:
    # The draft is kept in the matter, because a list of terms is too long for an address.
    with matter.writing(durable=False):
        matter.set(f"scope draft of {reviewer}", form.model_dump(mode="json"))
    return RedirectResponse("/review/scope?draft=preview", 303)


@pages.post("/scope")
def scope_form(matter: Opened, reviewer: Visitor, form: Annotated[ScopeForm, Form()]) -> Response:
    if any(log.changed_since(matter, form.version, None, name) for name in ("scope", "timezone")):
        raise ConflictError(
            "The scope has changed since you opened its page, so nothing was saved."
        )
    scope.change(matter, reviewer, form.scope(), form.timezone)
    return notices.redirect("/review/scope", "The scope is set, and on record.")
