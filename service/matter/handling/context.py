"""What a request to a matter starts with: its own connection, and who is asking."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any
from urllib.parse import unquote, urlsplit

from fastapi import Depends, Header, Request
from starlette.responses import HTMLResponse

from review.errors import StorageError
from review.storage import reviewers, timezone
from review.storage.matter import Matter, open_matter
from service.matter.handling import clock, navigation, notices
from service.rendering import render
from sources.errors import InputError

NAME_COOKIE = "mailsift_name"
SHOWN_CHARACTERS = 200_000
"""A longer text stalls a browser, so the page says so and links to the whole."""


class NamelessError(Exception):
    """A page was asked for by someone who has not yet given a name."""


def name_of(request: Request) -> str | None:
    """The token's holder on a server with a key, and otherwise the name that was given."""
    if request.app.state.settings.api_key:
        name: str = request.state.reviewer
        return name
    # Starlette reads headers as Latin-1, and curl sends a name as UTF-8.
    sent = request.headers.get("x-reviewer", "").encode("latin-1").decode(errors="replace")
    given = sent or request.cookies.get(NAME_COOKIE)
    return reviewers.checked(unquote(given)) if given else None


def may_open(request: Request, address: str, method: str = "GET") -> bool:
    """Whether this visitor's role opens a link or a form, so that a page can leave it out."""
    team = request.app.state.team
    return bool(request.state.lead or team.reviewer_may(method, urlsplit(address).path))


def page(request: Request, name: str, /, status_code: int = 200, **context: Any) -> HTMLResponse:
    """Render a matter's template with the navigation and any notice that is waiting."""
    context |= {
        "reviewer": name_of(request),
        "lead": request.state.lead,
        "may": partial(may_open, request),
        "navigation": navigation.sections(request.scope["path"], partial(may_open, request)),
        "notice": notices.pending(request),
        "matter_name": request.app.state.matter.stem,
    }
    clock.ZONE.set(getattr(request.state, "zone", clock.ZONE.get()))
    response = render(request, f"matter/{name}.html", status_code, **context)
    notices.clear(request, response)
    return response


def _opened(request: Request) -> Iterator[Matter]:
    if not request.app.state.matter.is_file():
        raise StorageError("The matter's file has been moved or deleted.")
    with open_matter(request.app.state.matter) as matter:
        request.state.zone = timezone.of(matter)
        yield matter


async def _caller(
    request: Request,
    x_reviewer: Annotated[
        str | None, Header(description="Your name. A server that asks for tokens ignores it.")
    ] = None,
) -> str:
    if name := name_of(request):
        return name
    raise InputError("Name yourself in the header X-Reviewer.")


async def _visitor(request: Request) -> str:
    if name := name_of(request):
        return name
    raise NamelessError


Opened = Annotated[Matter, Depends(_opened, scope="function")]
"""The matter, open for the length of one request."""
Caller = Annotated[str, Depends(_caller)]
"""Who calls the API. A caller who gives no name is refused."""
Visitor = Annotated[str, Depends(_visitor)]
"""Who asks for a page. A visitor who has given no name is asked for one."""
