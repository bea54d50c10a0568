"""The Setup page: the requests, the tags and the counsel list, and adding mail."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.responses import RedirectResponse

from review.errors import NotFoundError
from review.privilege import counsel, entries, suggestions
from review.ranking import start
from review.reporting import progress
from review.storage import requests
from review.storage.matter import Matter, open_matter
from service.capacity import GIB, MAX_FILES, MAX_MAILBOXES
from service.matter.handling import notices
from service.matter.handling.context import Caller, Opened, Visitor, page
from service.matter.uploading import record
from service.matter.uploading.adding import Uploads
from service.matter.uploading.record import Upload

api = APIRouter(prefix="/v1/review", tags=["review"])
pages = APIRouter(prefix="/review", include_in_schema=False)

STREAMED = ("/v1/review/mail", "/review/setup/mail")

_UPLOAD_FIELDS = {
    "files": {
        "type": "array",
        "items": {"type": "string", "format": "binary"},
        "description": "Messages, mailboxes, archives or tables. Repeat the field.",
    },
    "custodian": {"type": "string", "description": "Whose mail it is."},
}
_UPLOAD = {"schema": {"type": "object", "properties": _UPLOAD_FIELDS, "required": ["files"]}}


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


@api.post(
    "/mail",
    summary="Add mail",
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": _UPLOAD}}},
)
async def add_mail(request: Request, reviewer: Caller) -> Upload:
    """The answer comes once all of it has been read. The reading goes on if you hang up."""
    uploads: Uploads = request.app.state.uploads
    return await uploads.add(request, reviewer)


@api.get("/mail", summary="How far your latest upload has been read")
def latest_upload(matter: Opened, reviewer: Caller) -> Upload:
    if upload := record.latest(matter, reviewer):
        return upload
    raise NotFoundError("You have no upload under way.")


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
def set_up(matter: Opened, reviewer: Visitor, form: Annotated[SetupForm, Form()]) -> Response:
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


@pages.post("/setup/mail")
async def upload(request: Request, reviewer: Visitor) -> Response:
    await add_mail(request, reviewer)
    if "text/html" in request.headers.get("accept", ""):
        return RedirectResponse("/review/setup", 303)

    # A program has no Back button to spare, and may not follow a redirect.
    def reply() -> Response:
        with open_matter(request.app.state.matter) as matter:
            return setup_page(request, matter, reviewer)

    return await run_in_threadpool(reply)


def _edit_requests(matter: Matter, reviewer: str, form: SetupForm) -> None:
    before = requests.numbered(form.requests_before.splitlines(), {})
    now = requests.every(matter)
    # A line with no number takes over neither a colleague's new request nor one that is removed.
    added = [text for number, text in now.items() if number not in before]
    lines = [line for line in form.requests.splitlines() if line.strip() not in added]
    typed = requests.numbered(lines, {}, after=max(now, default=0))
    wanted = {n: text for n, text in now.items() if n in typed or n not in before}
    wanted |= {n: text for n, text in typed.items() if before.get(n) != text}
    requests.replace(matter, reviewer, wanted)
