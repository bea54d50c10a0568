"""What every request passes through: access, the body's limits, safe headers and metrics."""

import re
import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from urllib.parse import unquote

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from service import problems
from service.auth.access import Access, Headers
from service.capacity import INLINE_SIZE, MAX_BODY, MAX_HELD, MIB
from service.operations import metrics
from service.rendering import POLICY

_SAFE_HEADERS = {
    b"content-security-policy": POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}

Endpoint = Callable[[Request], Awaitable[Response]]


class Guard:
    """The ASGI application that the server runs.

    FastAPI's routing and middleware cost as much as scoring an email, so a POST to a path in
    `direct` goes straight to the function that the app would have called. A POST to a path
    in `streamed` reads its own body, and keeps its own limits.
    """

    def __init__(
        self,
        app: FastAPI,
        access: Access,
        direct: Mapping[str, Endpoint],
        streamed: Collection[str],
    ) -> None:
        self._app = app
        self._access = access
        self._direct = direct
        self._streamed = streamed
        self._held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began = time.perf_counter()
        scope["app"] = self._app
        if b"%" in scope.get("raw_path", b""):
            scope["path"] = _decoded(scope["raw_path"])
        exchange = _Exchange(receive, send)
        endpoint = self._direct.get(scope["path"]) if scope["method"] == "POST" else None
        try:
            headers = dict(scope["headers"])
            # The scheme only shapes the addresses in this sender's own reply, so it needs no trust.
            if headers.get(b"x-forwarded-proto") == b"https":
                scope["scheme"] = "https"
            member = self._access.check(scope, headers)
            state = scope.setdefault("state", {})
            state["reviewer"] = member.name if member else None
            state["lead"] = member.lead if member else True
            self._access.check_role(scope, member)
            if scope["path"] not in self._streamed or scope["method"] != "POST":
                await self._read(headers, receive, exchange)
            if endpoint:
                response = await endpoint(Request(scope, exchange.receive))
                await response(scope, receive, exchange.send)
            else:
                await self._app(scope, exchange.receive, exchange.send)
        except ClientDisconnect:
            pass
        except Exception as error:
            if not exchange.status:
                await problems.answer(Request(scope), error)(scope, receive, exchange.send)
            if not isinstance(error, problems.EXPECTED):
                problems.log.error("A request failed with %s", problems.trace(error))
        finally:
            self._held -= exchange.held
        if exchange.status:
            route = scope["path"] if endpoint else getattr(scope.get("route"), "path", "other")
            metrics.count_request(route, exchange.status, time.perf_counter() - began)

    async def _read(self, headers: Headers, receive: Receive, exchange: "_Exchange") -> None:
        """Take the whole body before any work starts, so a slow sender holds only its bytes."""
        if int(headers.get(b"content-length", 0)) > MAX_BODY:
            raise _too_large()
        chunks, size, more = [], 0, True
        while more:
            message = await receive()
            if message["type"] != "http.request":
                raise ClientDisconnect
            chunks.append(message.get("body", b""))
            size += len(chunks[-1])
            more = message.get("more_body", False)
            if size > INLINE_SIZE:
                self._held += size - exchange.held
                exchange.held = size
                if size > MAX_BODY:
                    raise _too_large()
                if self._held > MAX_HELD:
                    raise problems.busy()
        exchange.body = b"".join(chunks)


class _Exchange:
    """One request's channel to the client, as the app sees it."""

    __slots__ = ("_receive", "_send", "body", "held", "status")

    def __init__(self, receive: Receive, send: Send) -> None:
        self._receive = receive
        self._send = send
        self.body: bytes | None = None
        self.held = 0
        self.status = 0

    async def receive(self) -> Message:
        if self.body is None:
            return await self._receive()
        body, self.body = self.body, None
        return {"type": "http.request", "body": body}

    def send(self, message: Message) -> Awaitable[None]:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            own = message["headers"]
            safe = _SAFE_HEADERS.copy()
            for name, _ in own:
                safe.pop(name, None)
            message["headers"] = [*own, *safe.items()]
        return self._send(message)


def _decoded(path: bytes) -> str:
    """Leave slashes and percent signs escaped, so that an email's id stays one part of the path."""
    return unquote(re.sub(rb"%(2[Ff5])", rb"%25\1", path))


def _too_large() -> HTTPException:
    return HTTPException(413, f"A request may hold {MAX_BODY // MIB} MiB. Split it.")
