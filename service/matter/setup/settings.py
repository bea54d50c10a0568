"""The Setup page and its API: the requests, the tags, the starting search and counsel."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel, Field

from review.privilege import counsel, entries, suggestions
from review.ranking import start
from review.reporting import progress
from review.search import query
from review.storage import requests
from review.storage.matter import Matter
from review.storage.requests import LAST_NUMBER, LONGEST_TEXT
from service.capacity import GIB, MAX_FILES, MAX_MAILBOXES
from service.matter.handling import notices
from service.matter.handling.context import Caller, Opened, Visitor, page
from service.matter.handling.fields import Closed, Tags
from service.matter.uploading import record
from sources.errors import InputError

api = APIRouter(prefix="/v1/review", tags=["review"])
pages = APIRouter(prefix="/review", include_in_schema=False)


class NumberedRequest(Closed):
    number: int = Field(ge=1, le=LAST_NUMBER)
    text: str = Field(max_length=LONGEST_TEXT)


class Setup(Closed):
    """A field that you leave out stays as it is."""

    request: str | None = Field(default=None, max_length=start.LONGEST_REQUEST)
    requests: list[NumberedRequest] | None = Field(
        default=None, max_length=LAST_NUMBER, description="The whole list of numbered requests."
    )
    tags: Tags | None = Field(default=None, description="Those that reviewers are offered.")
    search: str | None = Field(default=None, max_length=query.LONGEST)
    counsel: list[Annotated[str, Field(max_length=500_000)]] | None = Field(
        default=None,
        max_length=entries.MOST_TERMS,
        description="The whole list, in place of the old one.",
    )


class SetupForm(BaseModel):
    """Only what differs from the page as it was shown is applied, so an old tab undoes nothing."""

    request: str = ""
    request_before: str = ""
    requests: str = ""
    requests_before: str = ""
    tags: str = ""
    tags_before: str = ""
    search: str = ""
    search_before: str = ""
    counsel: str = ""
    listed: str = ""
    """The counsel list as it was shown, with semicolons between its entries."""


@api.put("/setup", summary="Set the requests, tags, starting search or counsel list")
def set_up(matter: Opened, reviewer: Caller, body: Setup) -> Setup:
    with matter.writing():
        start.set_words(matter, reviewer, body.request, body.search)
        if body.requests is not None:
            numbered = {each.number: each.text for each in body.requests}
            if len(numbered) < len(body.requests):
                raise InputError("Two requests have the same number.")
            requests.replace(matter, reviewer, numbered)
        if body.tags is not None:
            requests.offer_tags(matter, reviewer, body.tags)
        if body.counsel is not None:
            counsel.replace(matter, reviewer, entries.parse(body.counsel).terms)
    return Setup(
        request=matter.setting("request", ""),
        requests=[
            NumberedRequest(number=number, text=text)
            for number, text in requests.every(matter).items()
        ],
        tags=requests.offered_tags(matter),
        search=matter.setting("search", ""),
        counsel=counsel.listed(matter),
    )


@api.get("/counsel/suggestions", summary="Addresses and spellings that the counsel list may lack")
def suggest(matter: Opened) -> list[suggestions.Suggestion]:
    return suggestions.suggestions(matter)


@pages.get("/setup")
def setup_page(request: Request, matter: Opened, reviewer: Visitor) -> Response:
    return page(
        request,
        "setup",
        status=progress.status(matter),
        suggestions=suggestions.suggestions(matter),
        tags=requests.offered_tags(matter),
        upload=record.take(matter, reviewer),
        most_gib=MAX_MAILBOXES // GIB,
        most_files=MAX_FILES,
    )


@pages.post("/setup")
def setup_form(matter: Opened, reviewer: Visitor, form: Annotated[SetupForm, Form()]) -> Response:
    with matter.writing():
        start.set_words(
            matter,
            reviewer,
            None if form.request == form.request_before else form.request,
            None if form.search == form.search_before else form.search,
        )
        _edit_requests(matter, reviewer, form)
        if form.tags != form.tags_before:
            requests.offer_tags(matter, reviewer, [form.tags])
        before, lines = form.listed.split(";"), form.counsel.splitlines()
        # An entry that is left as it stands is not read again, which might change it.
        typed = entries.parse(line for line in lines if line not in before)
        kept = [line for line in lines if line in before]
        counsel.edit(matter, reviewer, before, kept + typed.terms)
    if typed.left_out:
        said = f"Saved. Columns not taken for lawyers: {', '.join(typed.left_out)}."
        return notices.redirect("/review/setup", said, "warn")
    return notices.redirect("/review/setup", "Saved.")


@pages.post("/counsel")
def add_counsel(
    matter: Opened, reviewer: Visitor, entry: Annotated[list[str] | None, Form()] = None
) -> Response:
    terms = entries.parse(entry or []).terms
    counsel.add(matter, reviewer, terms)
    return notices.redirect("/review/setup", f"Entries added to the counsel list: {len(terms):,}.")


def _edit_requests(matter: Matter, reviewer: str, form: SetupForm) -> None:
    """Apply the lines that were changed, and keep what a colleague has done meanwhile."""
    before = requests.numbered(form.requests_before.splitlines(), {})
    now = requests.every(matter)
    # A line with no number must not get the number of a colleague's request, or of a removed one.
    added = [text for number, text in now.items() if number not in before]
    lines = [line for line in form.requests.splitlines() if line.strip() not in added]
    typed = requests.numbered(lines, {}, after=max(now, default=0))
    wanted = {n: text for n, text in now.items() if n in typed or n not in before}
    wanted |= {n: text for n, text in typed.items() if before.get(n) != text}
    requests.replace(matter, reviewer, wanted)
