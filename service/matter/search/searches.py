"""Search over HTTP: its API, its page, saved searches and downloads."""

from datetime import date
from functools import partial
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import Field

from review.search import hit_lists, hits, saved, selection
from review.search.query import LONGEST, QueryError
from review.search.selection import Selection, State
from service.matter.handling import notices
from service.matter.handling.context import Caller, Opened, Visitor, page
from service.matter.handling.downloads import csv_download, file_reply
from service.matter.handling.fields import BlankIsNone, Closed
from service.matter.handling.roles import for_reviewers
from sources.errors import InputError

api = APIRouter(prefix="/v1/review", tags=["review"])
pages = APIRouter(prefix="/review/search", include_in_schema=False)


class Search(Closed):
    q: str = Field(default="", max_length=LONGEST, description="A query, or an id.")
    custodian: Annotated[str | None, BlankIsNone] = None
    since: Annotated[date | None, BlankIsNone] = Field(default=None, description="The first day.")
    until: Annotated[date | None, BlankIsNone] = Field(default=None, description="The last day.")
    state: Annotated[State | None, BlankIsNone] = None
    outside: bool = Field(default=False, description="Search the mail outside the scope too.")
    sort: hits.Sort = "match"

    def selection(self) -> Selection:
        return Selection(self.q, self.custodian, self.since, self.until, self.state, self.outside)

    def parameters(self) -> dict[str, str | bool]:
        return self.model_dump(mode="json", include=set(Search.model_fields), exclude_defaults=True)


class SearchQuery(Search):
    page: int = Field(default=1, ge=1, description=f"Of {hits.PAGE} emails each.")


class PageQuery(SearchQuery):
    list: str = Field(default="", max_length=40)
    """The key of a kept list of hits, which stays as it was while its emails are coded."""


class NamedSearch(Search):
    name: str = Field(max_length=saved.LONGEST_NAME)


class SavedName(Closed):
    name: str = Field(max_length=saved.LONGEST_NAME)


@api.get("/search", summary="Search the matter")
@for_reviewers
def find(matter: Opened, query: Annotated[SearchQuery, Query()]) -> hits.Hits:
    """`reading` says how the query was read. One that cannot be read gets 422, with the place."""
    chosen = query.selection()
    return hits.page_of(matter, chosen, hits.find(matter, chosen, query.sort), query.page)


@api.get("/search/download", summary="Download all of a search's hits", **file_reply("text/csv"))
def download(matter: Opened, query: Annotated[Search, Query()]) -> Response:
    found = hits.find(matter, query.selection(), query.sort)
    with matter.snapshot():
        return csv_download("hits.csv", hits.table(matter, found))


@api.get("/searches", summary="The saved searches")
@for_reviewers
def every_saved(matter: Opened) -> list[saved.Saved]:
    return saved.every(matter)


@api.post("/searches", summary="Save a search")
def save(matter: Opened, reviewer: Caller, body: NamedSearch) -> list[saved.Saved]:
    selection.read(matter, body.selection())
    saved.save(matter, reviewer, body.name, body.parameters())
    return saved.every(matter)


@api.post("/searches/remove", summary="Remove a saved search")
def remove(matter: Opened, reviewer: Caller, body: SavedName) -> list[saved.Saved]:
    saved.remove(matter, reviewer, body.name)
    return saved.every(matter)


@pages.get("")
@for_reviewers
def search_page(
    request: Request, matter: Opened, reviewer: Visitor, query: Annotated[PageQuery, Query()]
) -> Response:
    show = partial(
        page,
        request,
        "search",
        query=query,
        sorts=hits.SORTS,
        states=selection.STATES,
        custodians=hits.custodians(matter),
        saved=saved.every(matter),
        scoped=bool(matter.setting("scope")),
    )
    chosen = query.selection()
    kept = hit_lists.kept(matter, query.list, query.parameters())
    try:
        found = kept.found if kept else hits.find(matter, chosen, query.sort)
    except InputError as error:
        parts = error.parts if isinstance(error, QueryError) else None
        return show(422, problem=str(error), fault=parts)
    key = query.list if kept else hit_lists.keep(matter, reviewer, query.parameters(), found)
    return show(
        hits=hits.page_of(matter, chosen, found, query.page),
        per_page=hits.PAGE,
        listed=urlencode(query.parameters() | {"list": key}),
        listed_at=kept and kept.at,
    )


@pages.post("/saved")
def save_form(matter: Opened, reviewer: Visitor, form: Annotated[NamedSearch, Form()]) -> Response:
    back = f"/review/search?{urlencode(form.parameters())}"
    try:
        save(matter, reviewer, form)
    except InputError as error:
        return notices.redirect(back, str(error), "bad")
    return notices.redirect(back, "The search is saved.")


@pages.post("/saved/remove")
def remove_form(matter: Opened, reviewer: Visitor, form: Annotated[SavedName, Form()]) -> Response:
    saved.remove(matter, reviewer, form.name)
    return notices.redirect("/review/search", "The saved search is removed.")
