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
from service.matter import validation
from service.matter.coding import api as coding_api
from service.matter.coding import bulk, privilege, viewer
from service.matter.coding import pages as coding_pages
from service.matter.handling import naming
from service.matter.handling.context import NamelessError
from service.matter.handling.roles import MatterTeam
from service.matter.overview import page as overview
from service.matter.overview import progress
from service.matter.production import exports, volumes
from service.matter.redaction import api as redaction_api
from service.matter.redaction import pages as redaction_pages
from service.matter.search import searches, similar, terms
from service.matter.setup import mail, reread, scope, settings, sources
from service.matter.uploading.adding import Uploads
from sources.writing.temporary import sweep

_ROUTERS = (
    *(naming.pages, overview.pages, progress.api, progress.pages),
    *(coding_api.api, coding_pages.pages, viewer.pages),
    *(bulk.api, bulk.pages, privilege.api, privilege.pages),
    *(searches.api, searches.pages, terms.api, terms.pages, similar.api, similar.pages),
    *(settings.api, settings.pages, mail.api, mail.pages, sources.api, sources.pages),
    *(scope.api, scope.pages, reread.api, reread.pages),
    *(validation.api, validation.pages, redaction_api.api, redaction_pages.pages),
    *(volumes.pages, exports.api, exports.pages),
)
_STATUSES: dict[type[Exception], int] = {NotFoundError: 404, ConflictError: 409, StorageError: 507}


def attach(app: FastAPI, path: Path) -> MatterTeam:
    """Add the matter's routes to the app, and return the team that may use them."""
    # A server that was killed may have left a bulk decision half done, and scratch folders.
    with open_matter(path) as matter:
        resume(matter)
    sweep(path.resolve().parent)
    app.state.matter = path
    app.state.uploads = Uploads(path)
    app.state.streamed.update(mail.STREAMED)

    @asynccontextmanager
    async def running(_: FastAPI) -> AsyncIterator[None]:
        # With one connection always open, SQLite does not fold its log back after each request.
        with open_matter(path), background.ranking(path):
            yield

    router = APIRouter(lifespan=running)
    for each in _ROUTERS:
        router.include_router(each)
    app.include_router(router)
    for kind in _STATUSES:
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(NamelessError, naming.ask_name)
    app.state.team = team = MatterTeam(app, path)
    return team


def _refuse(request: Request, error: Exception) -> Response:
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return problems.answer(request, HTTPException(status, str(error)))
