"""Listens, starts the workers, says when they are ready, and drains them when told to stop."""

import os
import socket
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import uvicorn

from service.auth.access import is_loopback
from service.capacity import DRAIN_SECONDS
from service.server.app import create_app
from service.server.connection import Connection
from service.server.supervisor import Supervisor
from service.settings import Settings
from sources.errors import InputError

_START_SECONDS = 60
_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "loggers": {
        "mailsift": {"handlers": ["stderr"], "level": "INFO", "propagate": False},
        "uvicorn": {"handlers": ["stderr"], "propagate": False},
        # It quotes the bytes that it could not parse.
        "python_multipart": {"level": "CRITICAL"},
    },
}


def serve(settings: Settings, ready: Callable[[str], None]) -> None:
    """Serve until Ctrl-C or SIGTERM. `ready` gets the address once requests are answered."""
    if not settings.api_key and not is_loopback(settings.host):
        raise InputError(
            f"Other machines could reach {settings.host or 'this address'}, so MAILSIFT_API_KEY "
            "must be set to a long random secret."
        )
    # Child processes must not import a stray .py file from the folder that holds the mail.
    os.environ["PYTHONSAFEPATH"] = "1"
    # Uvicorn raises the signal again once it has drained, and `cli` makes SIGTERM a Ctrl-C.
    with suppress(KeyboardInterrupt):
        # Built here even for several workers, so that a bad model or matter is reported once.
        app = create_app(settings)
        with listen(settings.host, settings.port) as listener:
            announce = partial(ready, _url(listener))
            if settings.workers == 1:
                _serve_alone(_config(lambda: app, 1), listener, announce)
                return
            with tempfile.TemporaryDirectory(prefix="mailsift-workers-") as folder:
                os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
                settings = replace(settings, sessions=Path(folder, "sessions"))
                config = _config(partial(create_app, settings), settings.workers)
                Supervisor(config, listener, announce).run_or_fail()


def _serve_alone(
    config: uvicorn.Config, listener: socket.socket, announce: Callable[[], None]
) -> None:
    async def first_heartbeat() -> None:
        config.callback_notify = None
        announce()

    config.callback_notify = first_heartbeat
    uvicorn.Server(config).run([listener])


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = socket.getaddrinfo(host or None, port, family, flags=socket.AI_PASSIVE)[0][4]
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number).lower() if number > 0 else "no such address"
        raise InputError(
            f"Cannot listen on port {port} of {host}: {cause}. Try another --port or --host."
        ) from error


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _config(factory: Callable[[], object], workers: int) -> uvicorn.Config:
    return uvicorn.Config(
        factory,
        factory=True,
        workers=workers,
        http=Connection,
        ws="none",
        lifespan="on",
        log_config=_LOGGING,
        log_level="warning",
        # An access log would hold reviewers' searches.
        access_log=False,
        proxy_headers=False,
        server_header=False,
        # Longer than a load balancer's usual minute, so that it is the one to hang up.
        timeout_keep_alive=75,
        # Busy connections are told to close before any is closed under a request on its way.
        timeout_lame_duck=1,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        timeout_worker_healthcheck=_START_SECONDS,
    )
