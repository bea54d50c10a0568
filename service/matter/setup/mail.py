"""The routes through which a lead uploads mail."""

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.responses import RedirectResponse

from review.errors import NotFoundError
from review.storage.matter import open_matter
from service.matter.handling.context import Caller, Opened, Visitor
from service.matter.setup.settings import setup_page
from service.matter.uploading import record
from service.matter.uploading.adding import Uploads
from service.matter.uploading.record import Upload

api = APIRouter(prefix="/v1/review", tags=["review"])
pages = APIRouter(prefix="/review", include_in_schema=False)

STREAMED = ("/v1/review/mail", "/review/setup/mail")
"""These routes read their own bodies, which may be far too large for memory."""

_UPLOAD_FIELDS = {
    "files": {
        "type": "array",
        "items": {"type": "string", "format": "binary"},
        "description": "Messages, mailboxes, archives or tables. Repeat the field.",
    },
    "custodian": {"type": "string", "description": "Whose mail it is."},
}
_UPLOAD = {"schema": {"type": "object", "properties": _UPLOAD_FIELDS, "required": ["files"]}}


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


@pages.post("/setup/mail")
async def upload_form(request: Request, reviewer: Visitor) -> Response:
    await add_mail(request, reviewer)
    if "text/html" in request.headers.get("accept", ""):
        return RedirectResponse("/review/setup", 303)

    # The redirect keeps a browser's Back button working. A program may not follow one.
    def reply() -> Response:
        with open_matter(request.app.state.matter) as matter:
            return setup_page(request, matter, reviewer)

    return await run_in_threadpool(reply)
