"""Says on the next page what a form did. A form ends in a redirect, so that Back and Reload work.

The message travels in a cookie, since one in the address could be put there by another site's link.
"""

import json
from typing import Literal
from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

Tone = Literal["good", "warn", "bad"]

_COOKIE = "mailsift_notice"
_LONGEST = 300
"""A message of this many characters fits in a cookie, however it is encoded."""


def redirect(to: str, message: str, tone: Tone = "good") -> Response:
    if len(message) > _LONGEST:
        message = f"{message[: _LONGEST - 1]}…"
    response = RedirectResponse(to, 303)
    value = quote(json.dumps([tone, message], ensure_ascii=False), safe="", errors="replace")
    response.set_cookie(_COOKIE, value, max_age=60, httponly=True, samesite="strict")
    return response


def pending(request: Request) -> tuple[Tone, str] | None:
    try:
        tone, message = json.loads(unquote(request.cookies.get(_COOKIE, "")))
    except (ValueError, TypeError, RecursionError):
        return None
    return tone, str(message)


def clear(request: Request, response: Response) -> None:
    if _COOKIE in request.cookies:
        response.delete_cookie(_COOKIE)
