"""Describes the bodies that the routes read for themselves, away from the event loop."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, TypeAdapter

from service.scoring.jobs import EVALUATE_REQUEST, SCORE_REQUEST
from service.scoring.schemas import Problem, UploadOptions

Responses = dict[int | str, dict[str, Any]]

_SCHEMAS = "#/components/schemas/"

PROBLEMS: Responses = {
    "4XX": {
        "model": Problem,
        "description": "Refused. `code` names the kind of error, and `detail` its cause.",
    },
    503: {"model": Problem, "description": "Full. Try again after `Retry-After` seconds."},
}


def json_body(schema: str, example: Mapping[str, Any]) -> dict[str, Any]:
    content = {"schema": {"$ref": _SCHEMAS + schema}, "example": example}
    return {"requestBody": {"required": True, "content": {"application/json": content}}}


def upload_body() -> dict[str, Any]:
    schema = UploadOptions.model_json_schema()
    files = {
        "type": "array",
        "minItems": 1,
        "items": {"type": "string", "format": "binary"},
        "description": "Messages, mailboxes, archives, load files or tables. Repeat the field.",
    }
    schema |= {"properties": {"files": files, **schema["properties"]}, "required": ["files"]}
    message = {"schema": {"type": "string", "format": "binary"}}
    content = {"multipart/form-data": {"schema": schema}, "message/rfc822": message}
    return {"requestBody": {"required": True, "content": content}}


def json_reply(model: type[BaseModel], example: Mapping[str, Any] | None = None) -> Responses:
    content = {"application/json": {"example": example} if example else {}}
    return {200: {"model": model, "description": "Done.", "content": content}}


def request_schemas() -> dict[str, Any]:
    """The schemas that `json_body` refers to, by name."""
    _, bodies = TypeAdapter.json_schemas(
        [("score", "validation", SCORE_REQUEST), ("evaluate", "validation", EVALUATE_REQUEST)],
        ref_template=_SCHEMAS + "{model}",
    )
    return dict(bodies["$defs"])
