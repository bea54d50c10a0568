"""The API's description, for programs and as a page."""

from fastapi import APIRouter, Request, Response
from starlette.responses import JSONResponse

from service import capacity
from service.rendering import render
from service.scoring import openapi
from service.server import reference

router = APIRouter(include_in_schema=False)


@router.get("/openapi.json")
async def openapi_document(request: Request) -> Response:
    return JSONResponse(openapi.document(request.app))


@router.get("/docs")
async def docs(request: Request) -> Response:
    address = str(request.base_url).rstrip("/")
    operations = list(reference.operations(openapi.document(request.app), address))
    return render(request, "docs.html", operations=operations, capacity=capacity)
