"""Joins a matter to the app."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response

from review.coding.bulk import resume
from review.errors import ConflictError, NotFoundError, StorageError
from review.ranking import background
from review.storage.matter import open_matter
from service import problems
from service.matter import validation as validating
from service.matter.coding import api, bulk, privilege, viewer
from service.matter.coding import pages as reading
from service.matter.handling.context import NamelessError
from service.matter.handling.roles import MatterTeam
from service.matter.overview import page as overview
from service.matter.overview import progress as managing
from service.matter.production import volumes as producing
from service.matter.redaction import api as redaction_api
from service.matter.redaction import pages as redacting
from service.matter.search import searches as searching
from service.matter.search import similar
from service.matter.setup import reread as rereading
from service.matter.setup import scope as scoping
from service.matter.setup import settings as setup
from service.matter.setup import sources
from service.matter.uploading.adding import Uploads
from sources.writing.temporary import sweep

_STATUSES: dict[type[Exception], int] = {NotFoundError: 404, ConflictError: 409, StorageError: 507}


def attach(app: FastAPI, path: Path) -> MatterTeam:
    """Add the matter's routes, and give the team that may use them."""
    with open_matter(path) as matter:
        resume(matter)
    app.state.matter = path
    app.state.uploads = Uploads(path)
    app.state.streamed.update(setup.STREAMED)
    sweep(path.resolve().parent)

    @asynccontextmanager
    async def running(_: FastAPI) -> AsyncIterator[None]:
        # With one connection always open, SQLite does not fold its log back after each request.
        with open_matter(path), background.ranking(path):
            yield

    router = APIRouter(lifespan=running)
    for each in (
        *(api.router, overview.router, reading.router, managing.router),
        *(setup.api, setup.pages, bulk.api, bulk.pages),
        *(privilege.api, privilege.pages, sources.api, sources.pages),
        *(viewer.router, rereading.api, rereading.pages),
        *(searching.api, searching.pages, scoping.api, scoping.pages),
        *(similar.api, similar.pages),
        *(validating.api, validating.pages),
        *(redaction_api.router, redacting.router, producing.router),
    ):
        router.include_router(each)
    app.include_router(router)
    for kind in _STATUSES:
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(NamelessError, reading.ask_name)
    app.state.team = team = MatterTeam(app, path)
    return team


def _refuse(request: Request, error: Exception) -> Response:
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return problems.answer(request, HTTPException(status, str(error)))
