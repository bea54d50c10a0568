"""What a reviewer may ask for. A route is a lead's unless it is declared a reviewer's."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from fastapi import FastAPI
from fastapi.routing import RouteContext, iter_route_contexts
from starlette.exceptions import HTTPException

from review.storage import reviewers
from review.storage.matter import open_matter
from service import problems
from service.auth.access import Member
from sources.errors import InputError

Endpoint = TypeVar("Endpoint", bound=Callable[..., object])

_FOR_REVIEWERS: set[object] = set()


def for_reviewers(endpoint: Endpoint) -> Endpoint:
    """Open a route to reviewers as well as leads. It must do no more than read or code mail."""
    _FOR_REVIEWERS.add(endpoint)
    return endpoint


class MatterTeam:
    """The holders of a matter's tokens, and the routes that each may use.

    It judges by method and path alone, so that a refusal need not wait for the request's body.
    """

    def __init__(self, app: FastAPI, path: Path) -> None:
        self._app = app
        self._path = path

    def digest(self, token: str) -> bytes:
        return reviewers.digest_of(token)

    def member(self, digest: bytes) -> Member | None:
        try:
            with open_matter(self._path) as matter:
                holder = reviewers.holder(matter, digest)
        except InputError as error:
            # The cause names the matter's path, and nobody has shown a right to know that.
            problems.log.error("%s", error)
            raise HTTPException(
                507, "The matter cannot be read. The service's log says why."
            ) from None
        return Member(holder[0], lead=holder[1] == "lead") if holder else None

    def check_reviewer(self, method: str, path: str) -> None:
        route = self._route(method, path)
        if route is None:
            raise HTTPException(404)
        if route.endpoint not in _FOR_REVIEWERS:
            raise HTTPException(403, "Only a lead can do this. Reviewers read and code mail.")

    def reviewer_may(self, method: str, path: str) -> bool:
        route = self._route(method, path)
        return route is not None and route.endpoint in _FOR_REVIEWERS

    @cached_property
    def _routes(self) -> list[RouteContext]:
        return [route for route in iter_route_contexts(self._app.routes) if route.methods]

    def _route(self, method: str, path: str) -> RouteContext | None:
        """As in the app, the first route that matches is the one that answers."""
        method = "GET" if method == "HEAD" else method
        for route in self._routes:
            if method in (route.methods or ()) and route.path_regex.match(path):
                return route
        return None
