"""`mailsift serve`."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from cli.reading import Languages, NoOcr, attachment_options
from cli.score import Rate
from sources.errors import InputError


def _option(name: str, help: str, **more: Any) -> Any:
    return typer.Option(envvar=f"MAILSIFT_{name}", help=help, **more)


def serve(
    model: Annotated[
        Path | None,
        _option("MODEL", "The model's folder. A new model saved there is taken.", metavar="DIR"),
    ] = None,
    matter: Annotated[Path | None, _option("MATTER", "A matter to review.", metavar="FILE")] = None,
    host: Annotated[
        str, _option("HOST", "The address to listen on. Off loopback, set MAILSIFT_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, _option("PORT", "0 takes any free port.", min=0, max=65535)] = 8000,
    workers: Annotated[int, _option("WORKERS", "Processes; one a core is best.", min=1)] = 1,
    threshold: Annotated[
        float | None, _option("THRESHOLD", "The error past which an email is an outlier.")
    ] = None,
    cutoff: Annotated[
        float | None, _option("CUTOFF", "The score past which an email is flagged.")
    ] = None,
    false_positive_rate: Rate = None,
    allowed_host: Annotated[
        list[str] | None,
        _option("ALLOWED_HOST", "A name that clients use for this service.", metavar="NAME"),
    ] = None,
    no_ocr: NoOcr = False,
    ocr_languages: Languages = None,
) -> None:
    """Score mail over HTTP and in a browser, or review a matter."""
    from service.uploads import ocr

    if model is None and matter is None:
        raise InputError("Nothing to serve. Give --model DIR, --matter FILE or both.")
    ocr.choose(attachment_options(no_ocr, ocr_languages))
    run(
        model=model,
        matter=matter,
        host=host,
        port=port,
        workers=workers,
        threshold=threshold,
        cutoff=cutoff,
        false_positive_rate=false_positive_rate,
        allowed_hosts=tuple(" ".join(allowed_host or ()).replace(",", " ").split()),
        ready=partial(_announce, has_matter=matter is not None),
    )


def _announce(url: str, has_matter: bool) -> None:
    matter = f"The matter's first page is {url}/review/overview\n" * has_matter
    sys.stderr.write(f"Mailsift is ready at {url} (Ctrl-C stops it)\n{matter}")


def run(ready: Callable[[str], None], **settings: Any) -> None:
    """Serve, given the fields of `Settings`, and call `ready` with the address."""
    from service.server import listening
    from service.settings import Settings

    api_key = os.environ.get("MAILSIFT_API_KEY", "").strip()
    listening.serve(Settings(api_key=api_key, **settings), ready)
