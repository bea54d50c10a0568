"""A matter's sources, custodians and gaps, and a lead's corrections to them."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel, Field

from review.intake import corrections
from review.intake.corrections import LONGEST_CUSTODIAN, LONGEST_REASON, Removal
from review.production.provenance import Provenance
from review.search import hits
from review.storage import gaps
from service.matter.handling import notices
from service.matter.handling.context import Caller, Opened, Visitor, page
from service.matter.handling.fields import BlankIsNone, Closed

api = APIRouter(prefix="/v1/review/sources", tags=["review"])
pages = APIRouter(prefix="/review/sources", include_in_schema=False)

_LONGEST_PATH = 4_096

SourcePath = Annotated[str, Field(min_length=1, max_length=_LONGEST_PATH)]


class Reasoned(Closed):
    path: SourcePath
    reason: str = Field(max_length=LONGEST_REASON, description="It goes on record.")


class Correction(Closed):
    custodian: str = Field(max_length=LONGEST_CUSTODIAN, description="The right name.")
    was: Annotated[str | None, BlankIsNone] = Field(default=None, description="The wrong one.")
    path: Annotated[SourcePath | None, BlankIsNone] = Field(
        default=None, description="Only the mail from this path."
    )


class Sources(BaseModel):
    sources: list[corrections.Source]
    gaps: list[gaps.Gap]
    custodians: dict[str, int]
    unconfirmed_custodians: list[str] = Field(
        description="Made from local paths, so no production names them."
    )


@api.get("", summary="Sources, gaps and custodians")
def listing(matter: Opened) -> Sources:
    with matter.snapshot():
        return Sources(
            sources=corrections.every(matter),
            gaps=gaps.every(matter),
            custodians=hits.custodians(matter),
            unconfirmed_custodians=Provenance(matter).unconfirmed(),
        )


@api.get("/removal", summary="What removing a source would erase")
def removal(matter: Opened, path: Annotated[SourcePath, Query()]) -> Removal:
    return corrections.removal(matter, path)


@api.post("/removal", summary="Erase the mail that came only from a source")
def remove(matter: Opened, reviewer: Caller, body: Reasoned) -> Removal:
    return corrections.remove(matter, reviewer, body.path, body.reason)


@api.post("/custodian", summary="Correct or confirm a custodian")
def correct(matter: Opened, reviewer: Caller, body: Correction) -> Sources:
    corrections.correct_custodian(matter, reviewer, body.custodian, body.was, body.path)
    return listing(matter)


@api.post("/dismissal", summary="Go on without missing mail")
def dismiss(matter: Opened, reviewer: Caller, body: Reasoned) -> Sources:
    corrections.dismiss_gap(matter, reviewer, body.path, body.reason)
    return listing(matter)


@pages.get("")
def sources_page(request: Request, matter: Opened, _: Visitor) -> Response:
    return page(request, "sources", found=listing(matter))


@pages.get("/removal")
def removal_page(
    request: Request, matter: Opened, _: Visitor, path: Annotated[SourcePath, Query()]
) -> Response:
    return page(request, "removal", removal=removal(matter, path))


@pages.post("/removal")
def remove_form(matter: Opened, reviewer: Visitor, form: Annotated[Reasoned, Form()]) -> Response:
    done = remove(matter, reviewer, form)
    return notices.redirect("/review/sources", f"Emails erased: {done.emails:,}.")


@pages.post("/custodian")
def correct_form(
    matter: Opened, reviewer: Visitor, form: Annotated[Correction, Form()]
) -> Response:
    corrections.correct_custodian(matter, reviewer, form.custodian, form.was, form.path)
    return notices.redirect("/review/sources", "The custodian is saved.")


@pages.post("/dismissal")
def dismiss_form(matter: Opened, reviewer: Visitor, form: Annotated[Reasoned, Form()]) -> Response:
    corrections.dismiss_gap(matter, reviewer, form.path, form.reason)
    return notices.redirect(
        "/review/sources", "The gap is dismissed, and your reason is on record."
    )
