"""Runs several workers on one listener.

Uvicorn's own supervisor does not say when all workers are ready, goes on listening while they
drain, and exits with 0 when one cannot start. It has no settings for these, so this extends it.
Each override has a test in test_service_running.py that fails without it.
"""

import socket
from collections.abc import Callable
from typing import cast

import uvicorn
from uvicorn.supervisors import Multiprocess

from sources.errors import InputError
from sources.parallel.workers import ignoring_interrupts


class Supervisor(Multiprocess):
    _asked_to_stop = False

    def __init__(
        self, config: uvicorn.Config, listener: socket.socket, announce: Callable[[], None]
    ) -> None:
        super().__init__(config, [cast(socket.socket, _Uninherited(listener))])
        self._listener = listener
        self._announce = announce

    def init_processes(self) -> None:
        # Ctrl-C would otherwise break into the workers' imports with a traceback.
        with ignoring_interrupts():
            super().init_processes()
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


class _Uninherited:
    """Arrives in a worker as the listener, closed to the worker's own children.

    A child that reads an upload would otherwise keep the port open during a drain.
    """

    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener

    def __reduce__(self) -> tuple[object, ...]:
        return _uninheritable, (self._listener,)


def _uninheritable(listener: socket.socket) -> socket.socket:
    listener.set_inheritable(False)
    return listener
