"""Threads and near-duplicates in full, and the coding of many emails at once."""

from typing import Annotated, Self
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import Field, model_validator

from review.coding import bulk, related_mail
from review.errors import ConflictError
from review.search.selection import Selection
from review.storage import requests, samples
from review.storage.control_numbers import control_number, number_of
from review.storage.matter import Matter
from review.validation import elusion
from service.matter.handling import notices
from service.matter.handling.context import Caller, Opened, Visitor, page
from service.matter.handling.fields import (
    LARGEST_ORDINAL,
    BlankIsNone,
    Closed,
    EmailName,
    RequestNumbers,
    Tags,
)
from service.matter.handling.roles import for_reviewers
from service.matter.search.searches import Search
from sources.errors import InputError

api = APIRouter(prefix="/v1/review", tags=["review"])
pages = APIRouter(prefix="/review", include_in_schema=False)


class RelatedQuery(Closed):
    kind: related_mail.Kind = "thread"
    page: int = Field(
        default=1, ge=1, le=LARGEST_ORDINAL, description=f"Of {related_mail.PAGE} emails each."
    )


class _Coding(Closed):
    thread: str | None = Field(default=None, description="An email that you have read.")
    near_duplicates: str | None = Field(default=None, description="An email that you have read.")
    decision: Annotated[bulk.Verdict | None, BlankIsNone] = Field(
        default=None, description="`undecided` returns mail that was coded unread to the queue."
    )
    requests: RequestNumbers = Field(default=[], description="These make the mail responsive.")
    tags: Tags = Field(default=[])
    remove: bool = Field(default=False, description="Take the requests and tags off instead.")

    def coding(self) -> bulk.Coding:
        tags = requests.checked_tags(self.tags)
        return bulk.Coding(self.decision, sorted(set(self.requests)), tags, self.remove)

    def group(self, matter: Matter) -> bulk.Group | None:
        if self.thread:
            return bulk.Group("thread", number_of(matter, self.thread))
        if self.near_duplicates:
            return bulk.Group("near-duplicates", number_of(matter, self.near_duplicates))
        return None


class BulkPlanRequest(_Coding):
    search: Search | None = None

    @model_validator(mode="after")
    def _one_choice(self) -> Self:
        if sum(map(bool, (self.thread, self.near_duplicates, self.search))) != 1:
            raise ValueError("give one of thread, near_duplicates and search")
        return self

    def chosen(self, matter: Matter) -> bulk.Group | Selection:
        return self.group(matter) or (self.search or Search()).selection()


class BulkRequest(BulkPlanRequest):
    emails: int = Field(ge=0, description="The count that the plan gave. Any other gives 409.")


class BulkQuery(_Coding, Search):
    def chosen(self, matter: Matter) -> bulk.Group | Selection:
        return self.group(matter) or self.selection()


class BulkForm(BulkQuery):
    emails: int


@api.get("/emails/{name}/related", summary="List an email's thread or near-duplicates")
@for_reviewers
def related(
    matter: Opened, name: EmailName, query: Annotated[RelatedQuery, Query()]
) -> related_mail.Relatives:
    return related_mail.page_of(matter, number_of(matter, name), query.kind, query.page)


@api.post("/bulk/plan", summary="What coding many emails at once would do")
@for_reviewers
def plan(matter: Opened, body: BulkPlanRequest) -> bulk.Plan:
    """It changes nothing."""
    return bulk.plan(matter, body.chosen(matter), body.coding())


@api.post("/bulk", summary="Code a thread, near-duplicates or a search's hits")
@for_reviewers
def code(matter: Opened, reviewer: Caller, body: BulkRequest) -> bulk.Plan:
    """It is one step, which one undo reverses."""
    return bulk.code(matter, reviewer, body.chosen(matter), body.coding(), body.emails)


@pages.get("/emails/{name}/related")
@for_reviewers
def related_page(
    request: Request,
    matter: Opened,
    _: Visitor,
    name: EmailName,
    query: Annotated[RelatedQuery, Query()],
) -> Response:
    own = control_number(number_of(matter, name))
    listed = related(matter, own, query)
    return page(request, "related", own=own, query=query, listed=listed, per_page=related_mail.PAGE)


@pages.get("/bulk")
@for_reviewers
def bulk_page(
    request: Request, matter: Opened, _: Visitor, query: Annotated[BulkQuery, Query()]
) -> Response:
    """Offer the choices or, once some are made, show what they would change."""
    chosen = query.chosen(matter)
    coding = planned = problem = None
    if "decision" in query.model_fields_set or query.requests or query.tags:
        try:
            coding = query.coding()
            planned = bulk.plan(matter, chosen, coding)
        except InputError as error:
            problem = str(error)
    return page(
        request,
        "bulk",
        query=query,
        total=planned.emails if planned else len(bulk.members(matter, chosen)),
        plan=planned,
        coding=coding,
        problem=problem,
        requests=requests.every(matter),
        scoped=bool(matter.setting("scope")),
        sampling=samples.current(matter) is not None,
        standing=elusion.at_stake(matter),
    )


@pages.post("/bulk")
@for_reviewers
def bulk_form(matter: Opened, reviewer: Visitor, form: Annotated[BulkForm, Form()]) -> Response:
    try:
        done = bulk.code(matter, reviewer, form.chosen(matter), form.coding(), form.emails)
    except ConflictError as error:
        asked = form.model_dump(mode="json", exclude={"emails"}, exclude_defaults=True)
        return notices.redirect(f"/review/bulk?{urlencode(asked, doseq=True)}", str(error), "bad")
    coded = done.emails - done.read_otherwise - done.not_read_whole
    said = f"Coded {coded:,} at once: {form.coding()}. One undo takes it all back."
    return notices.redirect("/review", said)
