"""Joins a matter to the app."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response

from review.errors import ConflictError, NotFoundError, StorageError
from review.ranking import background
from review.storage import reviewers
from review.storage.matter import open_matter
from service import problems
from service.matter import api, managing, reading
from service.matter.context import NamelessError

_STATUSES: dict[type[Exception], int] = {NotFoundError: 404, ConflictError: 409, StorageError: 507}


def attach(app: FastAPI, path: Path) -> Callable[[str], str | None]:
    """Add the matter's routes. Gives the function that finds the reviewer whose token it is."""
    with open_matter(path):
        app.state.matter = path

    @asynccontextmanager
    async def running(_: FastAPI) -> AsyncIterator[None]:
        # With one connection always open, SQLite does not fold its log back after each request.
        with open_matter(path), background.ranking(path):
            yield

    router = APIRouter(lifespan=running)
    for each in (api.router, reading.router, managing.router):
        router.include_router(each)
    app.include_router(router)
    for kind in _STATUSES:
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(NamelessError, reading.ask_name)

    def reviewer_for(token: str) -> str | None:
        with open_matter(path) as matter:
            return reviewers.holder(matter, token)

    return reviewer_for


def _refuse(request: Request, error: Exception) -> Response:
    return problems.answer(request, HTTPException(_STATUSES[type(error)], str(error)))
