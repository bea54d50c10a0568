"""Sends a request until the service takes it. Scoring stores nothing, so a repeat does no harm."""

import random
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import sleep, time
from typing import Any

import httpx

from .errors import ModelChangedError, RefusedError, UnreachableError

_PASSING = {429, 502, 503, 504}
_CONNECTION_TRIES = 4
_FIRST_WAIT, _LONGEST_WAIT = 0.25, 8.0


def send(http: httpx.Client, patience: float, method: str, path: str, **body: Any) -> Any:
    """The reply's JSON. It waits at most `patience` seconds in all between tries."""
    backoff, broken = _FIRST_WAIT, 0
    while True:
        try:
            response = http.request(method, path, **body)
        except httpx.TransportError as error:
            broken, wait = broken + 1, backoff
            may_pass = isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError)
            if not may_pass or broken == _CONNECTION_TRIES or wait > patience:
                place = http.base_url.netloc.decode()
                raise UnreachableError(f"No reply from {place}: {type(error).__name__}.") from error
        else:
            if response.is_success:
                with suppress(ValueError):
                    return response.json()
            wait = max(_retry_after(response), backoff)
            if response.status_code not in _PASSING or wait > patience:
                raise _refusal(response)
        # Clients that were turned away together must not all come back together.
        sleep(wait + random.uniform(0, _FIRST_WAIT))
        patience, backoff = patience - wait, min(2 * backoff, _LONGEST_WAIT)


def _retry_after(response: httpx.Response) -> float:
    """The header holds seconds or a date."""
    asked = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(asked))
    with suppress(ValueError):
        return parsedate_to_datetime(asked).timestamp() - time()
    return 0


def _refusal(response: httpx.Response) -> RefusedError:
    try:
        problem = response.json()
        code, detail = problem.get("code", "error"), problem["detail"]
    except (ValueError, KeyError, AttributeError):
        code, detail = "error", "The reply is not Mailsift's. Check the address and any proxy."
    kind = ModelChangedError if code == "model_mismatch" else RefusedError
    return kind(response.status_code, code, detail)
