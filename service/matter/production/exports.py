"""Exports over HTTP: the decisions, the logs and the mail itself, as one zip."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import Field

from review.production import gate
from review.production.exports import exporting
from review.production.exports.parts import DESCRIPTIONS, USUAL, Part
from review.production.provenance import Provenance
from review.reporting import progress, recall_wording
from review.storage.matter import Matter
from service.matter.handling.context import Caller, Opened, Visitor, page
from service.matter.handling.downloads import file_reply, writing_in, zip_download
from service.matter.handling.fields import Closed
from sources.errors import InputError
from sources.writing.temporary import temporary_folder

api = APIRouter(prefix="/v1/review", tags=["review"])
pages = APIRouter(prefix="/review", include_in_schema=False)


class ExportRequest(Closed):
    parts: list[Part] = Field(default=list(USUAL), min_length=1)
    waive_privilege: bool = False


@api.post("/export", summary="Download an export as a zip", **file_reply("application/zip"))
def export(matter: Opened, reviewer: Caller, body: ExportRequest | None = None) -> Response:
    body = body or ExportRequest()
    return _zipped_export(matter, reviewer, body.parts, body.waive_privilege)


@pages.get("/export")
def export_page(request: Request, matter: Opened, _: Visitor) -> Response:
    status = progress.status(matter)
    return page(
        request,
        "export",
        status=status,
        lack=gate.lacks_counsel(matter),
        unconfirmed=Provenance(matter).unconfirmed(),
        warnings=exporting.forewarnings(matter),
        descriptions=DESCRIPTIONS,
        usual=USUAL,
        wording=recall_wording,
    )


@pages.post("/export")
def export_form(
    matter: Opened,
    reviewer: Visitor,
    parts: Annotated[list[Part] | None, Form()] = None,
    waive_privilege: Annotated[bool, Form()] = False,
) -> Response:
    if not parts:
        raise InputError("Tick at least one part to export.")
    return _zipped_export(matter, reviewer, parts, waive_privilege)


def _zipped_export(matter: Matter, reviewer: str, parts: Collection[Part], waive: bool) -> Response:
    # The system's temporary folder may be small, shared or unencrypted.
    beside = matter.path.resolve().parent
    with writing_in(beside), temporary_folder(beside, "export") as scratch:
        out = Path(scratch, "export")
        exporting.export(matter, reviewer, out, parts, waive, "a download")
        return zip_download(f"{matter.path.stem}-export.zip", out, root=out)
