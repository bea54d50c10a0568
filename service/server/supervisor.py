"""Runs several workers on one listener.

Uvicorn has no setting to say when all are ready, to stop listening during a drain, or to fail when
one cannot start. This extends its supervisor, so pyproject.toml holds it to one minor version.
"""

import signal
import socket
from collections.abc import Callable
from typing import cast

import uvicorn
from uvicorn.supervisors import Multiprocess

from sources.errors import InputError


class Supervisor(Multiprocess):
    _asked_to_stop = False

    def __init__(
        self, config: uvicorn.Config, listener: socket.socket, announce: Callable[[], None]
    ) -> None:
        super().__init__(config, [cast(socket.socket, _Lent(listener))])
        self._listener = listener
        self._announce = announce

    def init_processes(self) -> None:
        # Workers inherit this, so Ctrl-C does not break into their imports with a traceback.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        super().init_processes()
        signal.signal(signal.SIGINT, handler)
        patience = self.config.timeout_worker_healthcheck
        if all(worker.wait_until_ready(patience) for worker in self.processes):
            self._announce()
        else:
            self.should_exit.set()

    def terminate_all(self) -> None:
        super().terminate_all()
        # While this copy is open, new connections queue for workers that will never take them.
        self._listener.close()

    def run_or_fail(self) -> None:
        self.run()
        # A stop that came while the workers were starting is still in the queue.
        self.handle_signals()
        if not self._asked_to_stop:
            raise InputError("A worker could not start. The lines above say why.")

    def handle_term(self) -> None:
        self._asked_to_stop = True
        self.should_exit.set()

    handle_int = handle_break = handle_term


class _Lent:
    """Arrives in a worker as the listener, which the worker's own children then do not inherit."""

    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener

    def __reduce__(self) -> tuple[object, ...]:
        return _uninheritable, (self._listener,)


def _uninheritable(listener: socket.socket) -> socket.socket:
    listener.set_inheritable(False)
    return listener
