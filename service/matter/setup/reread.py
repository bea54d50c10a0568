"""The page and API through which a lead has partial mail read again, with OCR or passwords."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.responses import RedirectResponse

from review.intake import rereading
from review.reporting import intake_wording
from review.storage.matter import Matter
from service.matter.handling.context import Caller, Opened, Visitor, page
from service.matter.handling.fields import Closed
from service.matter.setup import reread_job
from service.uploads import forms, ocr
from sources.files.passwords import MOST_PASSWORDS, parse_passwords
from sources.ocr import tesseract

api = APIRouter(prefix="/v1/review/reread", tags=["review"])
pages = APIRouter(prefix="/review/reread", include_in_schema=False)


class RereadRequest(Closed):
    passwords: list[Annotated[str, Field(max_length=1_000)]] = Field(
        default=[], max_length=MOST_PASSWORDS, description="They are never stored or logged."
    )
    ocr_languages: str = Field(default="", max_length=200, description="As in `eng+deu`.")


class Rereading(BaseModel):
    unread: rereading.Unread
    ocr_languages: list[str] = Field(description="Those that it can read. Empty with no OCR.")
    latest: reread_job.Run | None


@api.get("", summary="What was not read whole, and how reading it again went")
def status(matter: Opened) -> Rereading:
    return Rereading(
        latest=reread_job.latest(matter),
        unread=rereading.unread(matter),
        ocr_languages=tesseract.languages() if ocr.chosen().ocr else [],
    )


@api.post("", status_code=202, summary="Start to read the partial mail again")
def start(matter: Opened, reviewer: Caller, asked: RereadRequest) -> Rereading:
    _start(matter, reviewer, tuple(asked.passwords), asked.ocr_languages)
    return status(matter)


@pages.get("")
def reread_page(request: Request, matter: Opened, _: Visitor) -> Response:
    found = status(matter)
    lines = intake_wording.outcome(found.latest.counts) if found.latest else []
    languages = ocr.chosen().ocr_languages
    response = page(request, "reread", found=found, lines=lines, languages=languages)
    if found.latest and found.latest.state == "reading":
        response.headers["Refresh"] = "2"
    return response


@pages.post("")
async def reread_form(request: Request, matter: Opened, reviewer: Visitor) -> Response:
    # FastAPI's own form would spool a large file to disk.
    kind, body = request.headers.get("content-type", ""), await request.body()
    fields, files = await run_in_threadpool(forms.parts, kind, body)
    passwords = parse_passwords(files[0][1]) if files else ()
    await run_in_threadpool(_start, matter, reviewer, passwords, fields.get("ocr_languages", ""))
    return RedirectResponse("/review/reread", 303)


def _start(matter: Matter, reviewer: str, passwords: tuple[str, ...], languages: str) -> None:
    options = replace(ocr.chosen(), passwords=passwords)
    if languages.strip() and options.ocr:
        options = replace(options, ocr_languages=tesseract.checked_languages(languages))
    reread_job.start(matter, reviewer, options)
