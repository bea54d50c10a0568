"""The API's description: the OpenAPI document, and Swagger UI to read and try it.

Swagger UI's files come from an installed package. It runs under the same content security policy
as every other page, so it works with no network and can send nothing to another host.
"""

from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from starlette.responses import JSONResponse

from service.auth.access import in_matter
from service.capacity import MAX_BODY, MAX_EMAILS, MIB
from service.rendering import render
from service.scoring import openapi

DESCRIPTION = (
    "Finds the emails that answer a legal request.\n\n"
    f"A request to score may hold {MAX_EMAILS:,} emails and {MAX_BODY // MIB} MiB, and more gives "
    "413. A malformed or unknown field gives 422. When the service is full, it answers 503 with "
    '`Retry-After`. Every error is `{"detail": "the cause", "code": "a_stable_name"}`.'
)
_SECRETS = {
    "key": "The service's `MAILSIFT_API_KEY`. It opens scoring, and no matter.",
    "token": "A token from `mailsift review token`. It opens only the matter.",
}

router = APIRouter(include_in_schema=False)


@router.get("/openapi.json")
async def openapi_document(request: Request) -> Response:
    return JSONResponse(_document(request.app))


@router.get("/docs")
async def docs(request: Request) -> Response:
    return render(request, "docs.html")


def _document(app: FastAPI) -> dict[str, Any]:
    """FastAPI's own document, with the bodies and the secrets that it does not check itself."""
    document = app.openapi()
    document["components"]["schemas"] |= openapi.request_schemas()
    if app.state.settings.api_key:
        document["components"]["securitySchemes"] = {
            name: {"type": "http", "scheme": "bearer", "description": description}
            for name, description in _SECRETS.items()
        }
        for path, operations in document["paths"].items():
            for operation in operations.values():
                operation.setdefault("security", [{"token" if in_matter(path) else "key": []}])
    return document
