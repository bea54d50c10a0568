"""Validation over HTTP: planning, drawing and ending a sample, and the target."""

from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.responses import RedirectResponse

from review.reporting import progress, recall_wording
from review.storage import samples
from review.storage.matter import Matter
from review.validation import elusion, second_look
from service.matter.handling import notices
from service.matter.handling.context import Caller, Opened, Visitor, page
from service.matter.handling.fields import BlankIsNone, Closed
from service.matter.handling.roles import for_reviewers
from sources.errors import InputError

_HOME = "/review/validation"

api = APIRouter(prefix="/v1/review/validation", tags=["review"])
pages = APIRouter(prefix=_HOME, include_in_schema=False)


class PlanRequest(Closed):
    target: Annotated[float | None, BlankIsNone] = Field(
        default=None, description="By default the matter's, which starts at 0.8."
    )
    assumed: Annotated[float | None, BlankIsNone] = Field(
        default=None,
        description="The true recall at which the sample has an 80% chance of passing.",
    )
    size: Annotated[int | None, BlankIsNone] = Field(
        default=None, description="A size of your own, in place of the planned one."
    )


class DrawForm(PlanRequest):
    confirmed: str = ""
    """The figures that the page showed. If they have changed since, nothing is drawn."""


class Target(Closed):
    target: float


class TargetForm(Closed):
    percent: float = Field(ge=1, lt=100)


class SecondLookRequest(Closed):
    size: int = Field(ge=1)


class ValidationReply(BaseModel):
    claim: str = Field(description="What may be said of recall now, with all that limits it.")
    open_sample: progress.OpenSample | None
    validations: list[elusion.Attempt]
    second_looks: list[second_look.SecondLook]
    gaps: list[str] = Field(description="Missing mail, which blocks a claim about the whole.")


@api.get("/plan", summary="What a validation would cost")
def plan(matter: Opened, query: Annotated[PlanRequest, Query()]) -> elusion.Plan:
    return elusion.plan(matter, query.target, query.assumed, query.size)


@api.get("", summary="Every validation, and what may be claimed")
def validations(matter: Opened) -> ValidationReply:
    found = progress.status(matter)
    claim = recall_wording.claim(found)
    return ValidationReply(
        claim=" ".join([claim.headline, *claim.details]),
        open_sample=found.open_sample,
        validations=found.validations,
        second_looks=found.second_looks,
        gaps=found.gaps,
    )


@api.post("", summary="Draw a validation sample")
def draw(matter: Opened, reviewer: Caller, body: PlanRequest | None = None) -> ValidationReply:
    """`next` then serves it blind. It finishes with its last decision, unless that says `hold`."""
    body = body or PlanRequest()
    elusion.draw(matter, reviewer, body.target, body.assumed, body.size)
    return validations(matter)


@api.put("/target", summary="Set the target recall")
def set_target(matter: Opened, reviewer: Caller, body: Target) -> Target:
    """The guidance and the next draw use it."""
    elusion.set_target(matter, reviewer, body.target)
    return body


@api.post("/second-look", summary="Draw non-responsive decisions to check blind")
def look_again(matter: Opened, reviewer: Caller, body: SecondLookRequest) -> ValidationReply:
    second_look.draw(matter, reviewer, body.size)
    return validations(matter)


@api.post("/finish", status_code=204, summary="End a sample that is all coded")
@for_reviewers
def finish(matter: Opened, reviewer: Caller) -> None:
    """Only a sample whose last code was held, as in the pages, needs this."""
    samples.finish(matter, reviewer)


@api.post("/abandon", summary="Give up the open sample")
def abandon(matter: Opened, reviewer: Caller) -> ValidationReply:
    samples.abandon(matter, reviewer)
    return validations(matter)


@pages.get("")
def validation_page(
    request: Request, matter: Opened, _: Visitor, query: Annotated[PlanRequest, Query()]
) -> Response:
    return page(request, "validation", **_planned(matter, query))


@pages.get("/draw")
def confirmation_page(
    request: Request, matter: Opened, _: Visitor, query: Annotated[PlanRequest, Query()]
) -> Response:
    context = _planned(matter, query)
    if context["plan"] is None:
        return RedirectResponse(f"{_HOME}?{_typed(query)}", 303)
    figures = _figures(context["plan"])
    return page(request, "draw", figures=figures, typed=_typed(query), **context)


@pages.post("")
def draw_form(matter: Opened, reviewer: Visitor, form: Annotated[DrawForm, Form()]) -> Response:
    with matter.writing():
        if form.confirmed != _figures(plan(matter, form)):
            changed = "The figures have changed, so nothing was drawn. These are the new ones."
            return notices.redirect(f"{_HOME}/draw?{_typed(form)}", changed, "warn")
        elusion.draw(matter, reviewer, form.target, form.assumed, form.size)
    return _drawn(matter)


@pages.post("/target")
def target_form(matter: Opened, reviewer: Visitor, form: Annotated[TargetForm, Form()]) -> Response:
    target = round(form.percent / 100, 9)
    elusion.set_target(matter, reviewer, target)
    return notices.redirect(
        "/review/progress", f"The target is {recall_wording.target(target)} recall."
    )


@pages.post("/second-look")
def second_look_form(
    matter: Opened, reviewer: Visitor, form: Annotated[SecondLookRequest, Form()]
) -> Response:
    second_look.draw(matter, reviewer, form.size)
    return _drawn(matter)


@pages.post("/finish")
@for_reviewers
def finish_form(request: Request, matter: Opened, reviewer: Visitor) -> Response:
    samples.finish(matter, reviewer)
    return RedirectResponse(_HOME if request.state.lead else "/review/progress", 303)


@pages.post("/abandon")
def abandon_form(matter: Opened, reviewer: Visitor) -> Response:
    samples.abandon(matter, reviewer)
    return RedirectResponse(_HOME, 303)


def _drawn(matter: Matter) -> Response:
    """Stay off the queue, which would hold an email for a lead who may not mean to code it."""
    if not samples.current(matter):
        return RedirectResponse(_HOME, 303)
    return notices.redirect(_HOME, "The sample is drawn. It is now in everyone's review queue.")


def _planned(matter: Matter, query: PlanRequest) -> dict[str, Any]:
    status = progress.status(matter)
    planned = problem = None
    if not status.open_sample:
        try:
            planned = plan(matter, query)
        except InputError as error:
            problem = str(error)
    return {
        "status": status,
        "query": query,
        "plan": planned,
        "problem": problem,
        "wording": recall_wording,
    }


def _typed(query: PlanRequest) -> str:
    return urlencode(query.model_dump(include=set(PlanRequest.model_fields), exclude_none=True))


def _figures(planned: elusion.Plan) -> str:
    return f"{planned.attempt} {planned.target} {planned.found} {planned.undecided} {planned.size}"
