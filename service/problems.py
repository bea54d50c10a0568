"""Turns whatever went wrong into a reply, and a log line, that quote no mail."""

import logging
import re
import traceback
from collections.abc import Mapping, Sequence
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from models.model import NoCalibrationError
from service.capacity import MAX_EMAILS, RETRY_SECONDS
from service.rendering import render
from sources.errors import InputError

log = logging.getLogger("mailsift")

EXPECTED = (HTTPException, InputError)
"""The errors that are the request's fault. Any other is a fault in Mailsift, and is logged."""

_FIELD_NAME = re.compile(r"[\w-]{1,40}", re.ASCII)
_FAULTS_SHOWN = 5
_CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    408: "request_timeout",
    409: "conflict",
    413: "too_large",
    415: "unsupported_media_type",
    422: "invalid_request",
    429: "too_many_attempts",
    500: "internal_error",
    503: "busy",
    507: "storage_failed",
}


class Refusal(HTTPException):
    """An error with a code of its own, so that a program can tell it from others of its status."""

    def __init__(self, status_code: int, detail: str, code: str) -> None:
        super().__init__(status_code, detail)
        self.code = code


class ChildError(Exception):
    """Carries the `trace` of an error in a child process, where its frames would be lost."""


def busy() -> HTTPException:
    return HTTPException(
        503, "The service is full. Try again shortly.", {"Retry-After": str(RETRY_SECONDS)}
    )


def too_many_emails() -> HTTPException:
    detail = f"A request may hold {MAX_EMAILS:,} emails. Split it, or use `mailsift score`."
    return Refusal(413, detail, "too_many_emails")


def invalid(faults: Sequence[Mapping[str, Any]]) -> HTTPException:
    """Name the fields that pydantic refused, leaving out what was in them."""
    lines = [f"{_place(fault['loc'])}: {fault['msg']}" for fault in faults[:_FAULTS_SHOWN]]
    if len(faults) > _FAULTS_SHOWN:
        lines.append(f"and {len(faults) - _FAULTS_SHOWN:,} more")
    return HTTPException(422, "; ".join(lines))


def _place(steps: Sequence[str | int]) -> str:
    # An unknown key is the caller's own text, so it is repeated only if it looks like a name.
    parts = [
        f"[{step}]" if isinstance(step, int) else f".{step if _FIELD_NAME.fullmatch(step) else '?'}"
        for step in steps
    ]
    return "".join(parts).removeprefix(".") or "body"


def answer(request: Request, error: Exception) -> Response:
    """The reply to a request that ended in `error`: a page for a browser, else JSON."""
    if isinstance(error, NoCalibrationError):
        error = Refusal(422, str(error), "no_calibration")
    elif isinstance(error, InputError):
        error = HTTPException(422, str(error))
    elif not isinstance(error, HTTPException):
        error = HTTPException(500, "Mailsift failed. The service's log says where.")
    status = error.status_code
    response: Response
    if "text/html" not in request.headers.get("accept", ""):
        response = JSONResponse(body(error), status)
    elif status == 401:
        query = request.scope["query_string"].decode("latin-1")
        path = request.scope["path"] if request.method == "GET" else "/"
        response = render(request, "sign-in.html", 401, next=f"{path}?{query}".rstrip("?"))
    else:
        response = render(request, "problem.html", status, status=status, detail=error.detail)
    response.headers.update(error.headers or {})
    return response


def body(error: HTTPException) -> dict[str, str]:
    code = error.code if isinstance(error, Refusal) else _CODES.get(error.status_code, "error")
    return {"detail": error.detail, "code": code}


def trace(error: BaseException) -> str:
    """Where an error arose. Its message is left out, since a library may put mail in it."""
    if isinstance(error, ChildError):
        return str(error)
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{type(error).__qualname__} at\n{frames.rstrip()}"
