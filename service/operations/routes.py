"""What an orchestrator and Prometheus ask for."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel
from starlette.responses import PlainTextResponse

from service.operations import metrics

router = APIRouter(tags=["Operations"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/healthz", summary="Liveness", openapi_extra={"security": []})
async def healthz() -> Health:
    """Answers while the process does."""
    return Health()


@router.get("/readyz", summary="Readiness", openapi_extra={"security": []})
async def readyz() -> Health:
    """Answers once the model and the matter are loaded; until then nothing does."""
    return Health()


@router.get("/metrics", summary="Prometheus metrics", response_class=PlainTextResponse)
async def prometheus(request: Request) -> Response:
    """Requests, the model, and signs that the mail has drifted from it, summed over all workers."""
    live = request.app.state.live_model
    return Response(
        await metrics.exposition(live and live.current.model), media_type=CONTENT_TYPE_LATEST
    )
