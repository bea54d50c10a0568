"""One client's connection, with the limits that Uvicorn has no setting for.

Uvicorn alone waits for ever on a client that stalls, takes headers of any size, refuses malformed
HTTP in plain text, and loses the body of a request that offers HTTP/2. Each of these has a test
that fails without this class.
"""

import asyncio

import orjson
from starlette.exceptions import HTTPException
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from service import problems
from service.capacity import MAX_HEAD, MIN_PROGRESS, PATIENCE_SECONDS

_UPGRADE = b"\r\nUpgrade: h2c\r\n"


def _without_upgrade(data: bytes) -> bytes:
    """Java's client offers HTTP/2 by default, and the parser then throws the body away."""
    if data.find(_UPGRADE, 0, data.find(b"\r\n\r\n") + 2) < 0:
        return data
    return data.replace(_UPGRADE, b"\r\n", 1)


class Connection(HttpToolsProtocol):
    """Checks its progress every PATIENCE_SECONDS, which costs less than a timer for each request.

    Uvicorn's `cycle` is the latest request whose headers have all arrived.
    """

    _head = 0
    """The bytes so far of headers that have not ended."""
    _moved = 0
    """The bytes of progress since the last check."""
    _unsent = 0
    """The bytes of the reply that the client had not taken at the last check."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # Each request's scope gets this. One that came alone need not wait to join a batch.
        self.app_state["open_requests"] = self.tasks
        self._phase = self._current_phase()
        self._timer = self.loop.call_later(PATIENCE_SECONDS, self._check_progress)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        cycle = self.cycle
        if cycle is None or cycle.response_complete:
            data = _without_upgrade(data)
        super().data_received(data)
        if self.cycle is not cycle:
            self._head = 0
        elif cycle is not None and cycle.more_body and not cycle.response_complete:
            self._moved += len(data)
        elif cycle is None or cycle.scope is not self.scope:
            self._head += len(data)
            if self._head > MAX_HEAD:
                self.send_400_response("The request's headers are too large.")

    def send_400_response(self, msg: str) -> None:
        self._refuse(400, msg)

    def _refuse(self, status: int, detail: str) -> None:
        body = orjson.dumps(problems.body(HTTPException(status, detail)))
        self.transport.write(
            b"%bconnection: close\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%b"
            % (STATUS_LINE[status], len(body), body)
        )
        self.transport.close()

    def resume_writing(self) -> None:
        self._moved += MIN_PROGRESS
        super().resume_writing()

    def _current_phase(self) -> tuple[object, ...]:
        """This changes when a request begins, has arrived or is answered, which is progress."""
        cycle = self.cycle
        if cycle is None:
            return ()
        idle = self.timeout_keep_alive_task is not None
        return cycle, cycle.more_body, cycle.response_complete, idle

    def _check_progress(self) -> None:
        cycle, phase = self.cycle, self._current_phase()
        unsent = self.transport.get_write_buffer_size()
        working = cycle is not None and not cycle.more_body and not cycle.response_complete
        waiting_on_client = unsent or not (working or self.timeout_keep_alive_task)
        moved = self._moved + abs(self._unsent - unsent)
        if not waiting_on_client or phase != self._phase or moved >= MIN_PROGRESS:
            self._phase, self._moved, self._unsent = phase, 0, unsent
            self._timer = self.loop.call_later(PATIENCE_SECONDS, self._check_progress)
        elif unsent or cycle is None or cycle.response_started:
            self.transport.abort()
        else:
            self._refuse(408, "The request arrived too slowly.")
