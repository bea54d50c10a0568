"""Puts the service together, once in each worker."""

import asyncio
import mimetypes
import multiprocessing
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.staticfiles import StaticFiles

from reports.page import stylesheet
from service import problems
from service.auth import pages as sign_in
from service.auth.access import Access
from service.operations import memory
from service.operations import routes as operations
from service.rendering import FOLDER
from service.scoring import api, openapi, pages
from service.scoring.batching import Batcher
from service.scoring.executor import Executor
from service.scoring.live_model import LiveModel
from service.server import docs
from service.server.guard import Guard
from service.settings import Settings

_PARENT_POLL_SECONDS = 0.5


def create_app(settings: Settings) -> Guard:
    app = FastAPI(
        title="Mailsift",
        version=version("mailsift"),
        description=docs.DESCRIPTION,
        # FastAPI's own pages load scripts from another host, and its telemetry reports to one.
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        responses=openapi.PROBLEMS,
        exception_handlers=dict.fromkeys(
            (*problems.EXPECTED, RequestValidationError, Exception), _refuse
        ),
        lifespan=_running,
    )
    app.state.settings = settings
    app.state.executor = Executor()
    app.state.batcher = Batcher()
    app.state.live_model = LiveModel(settings.model, settings) if settings.model else None
    app.include_router(api.router, include_in_schema=settings.model is not None)
    for router in (operations.router, pages.router, docs.router, sign_in.router):
        app.include_router(router)
    app.add_api_route("/static/base.css", _base_stylesheet, include_in_schema=False)
    team, app.state.streamed = None, set()
    # Windows takes these from its registry, where a script may be text, which no browser runs.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    mimetypes.add_type("image/svg+xml", ".svg")
    if settings.matter:
        # The review takes long to import, and a service that only scores has no use for it.
        from service.matter.routes import attach

        team = attach(app, settings.matter)
        app.mount("/static/matter", StaticFiles(directory=FOLDER / "matter" / "static"))
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static", StaticFiles(directory=FOLDER / "static"))
    app.state.access = Access(settings, team)
    return Guard(
        app, app.state.access, direct={"/v1/score": api.score}, streamed=app.state.streamed
    )


async def _base_stylesheet() -> Response:
    return Response(stylesheet(), media_type="text/css")


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = problems.invalid(error.errors())
    return problems.answer(request, error)


@asynccontextmanager
async def _running(app: FastAPI) -> AsyncIterator[None]:
    background = [_stop_with_parent(), memory.keep_giving_back()]
    if app.state.live_model:
        background.append(app.state.live_model.watch())
    tasks = [asyncio.create_task(each) for each in background]
    yield
    for task in tasks:
        task.cancel()


async def _stop_with_parent() -> None:
    """A worker whose parent was killed would otherwise keep the port for ever."""
    if parent := multiprocessing.parent_process():
        while parent.is_alive():
            await asyncio.sleep(_PARENT_POLL_SECONDS)
        signal.raise_signal(signal.SIGTERM)
