"""Who may ask for what: the Host check, the cross-site check, the key and reviewers' tokens."""

import hmac
import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from starlette.exceptions import HTTPException
from starlette.requests import cookie_parser
from starlette.types import Scope

from service.auth.sessions import Sessions
from service.auth.throttle import Throttle
from service.capacity import LONG_KEY
from service.problems import Refusal
from service.settings import Settings

HEALTH_PATHS = ("/healthz", "/readyz")
KEY_COOKIE = "mailsift_key"
REVIEWER_COOKIE = "mailsift_reviewer"

_THE_KEY = b"key"
"""The credential of a session that the API key began. A reviewer's is the token's digest."""
_MATTER_PATHS = ("/review/", "/v1/review/")
_OPEN_PATHS = (*HEALTH_PATHS, "/sign-in", "/sign-out")

Headers = Mapping[bytes, bytes]


@dataclass(frozen=True)
class Member:
    """Someone who holds one of the matter's tokens."""

    name: str
    lead: bool


class Team(Protocol):
    """What the service asks of the matter before it lets a request in."""

    def digest(self, token: str) -> bytes:
        """What the matter keeps of a token."""

    def member(self, digest: bytes) -> Member | None: ...

    def check_reviewer(self, method: str, path: str) -> None:
        """Refuse what only a lead may ask for."""


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def host_name(authority: str) -> str:
    """The name in `name`, `name:port` or `[address]:port`."""
    name, colon, port = authority.lower().rpartition(":")
    return (name if colon and port.isdigit() else authority.lower()).strip("[]")


def in_matter(path: str) -> bool:
    return f"{path}/".startswith(_MATTER_PATHS)


class Access:
    def __init__(self, settings: Settings, team: Team | None) -> None:
        self._team = team
        self._key = settings.api_key.encode()
        self._sessions = Sessions(settings.sessions)
        self._throttle = Throttle() if len(settings.api_key) < LONG_KEY else None
        self._local = is_loopback(settings.host)
        self._names = {host_name(name) for name in settings.allowed_hosts}
        self._last_good_host: bytes | None = None

    def check(self, scope: Scope, headers: Headers) -> Member | None:
        """Refuse the request, or let it in and return the member whose token it bears."""
        path = scope["path"]
        host = headers.get(b"host", b"")
        # An orchestrator's probes name the container's address, which nobody knows beforehand.
        if host != self._last_good_host and (self._local or path not in HEALTH_PATHS):
            self._check_host(host)
        if scope["method"] not in ("GET", "HEAD") and self._from_another_site(headers):
            raise Refusal(403, "A page of another site may not send this request.", "cross_site")
        if not self._key or path in _OPEN_PATHS or path.startswith("/static/"):
            return None
        if in_matter(path):
            if not (member := self._member(headers)):
                raise _unauthorized("your reviewer's token")
            return member
        if not (
            self._session(headers, KEY_COOKIE) == _THE_KEY or self._is_key(scope, _bearer(headers))
        ):
            raise _unauthorized("the API key")
        return None

    def check_role(self, scope: Scope, member: Member | None) -> None:
        """On a server without tokens nobody is a member, and everyone acts as a lead."""
        if self._team and member and not member.lead:
            self._team.check_reviewer(scope["method"], scope["path"])

    def sign_in(self, scope: Scope, secret: str) -> tuple[str, str] | None:
        """The cookie of a new session, as name and value, if `secret` is the key or a token."""
        # The key opens scoring even while the matter cannot be read.
        is_key = hmac.compare_digest(secret.encode(), self._key)
        if self._team and not is_key and self._team.member(digest := self._team.digest(secret)):
            name, credential = REVIEWER_COOKIE, digest
        elif self._is_key(scope, secret):
            name, credential = KEY_COOKIE, _THE_KEY
        else:
            return None
        # The new cookie replaces any earlier one, whose session the browser could then never end.
        self.sign_out(scope, name)
        return name, self._sessions.start(credential)

    def sign_out(self, scope: Scope, name: str) -> None:
        if cookie := _cookie(dict(scope["headers"]), name):
            self._sessions.end(cookie)

    def _session(self, headers: Headers, name: str) -> bytes | None:
        cookie = b"cookie" in headers and _cookie(headers, name)
        return self._sessions.credential(cookie) if cookie else None

    def _member(self, headers: Headers) -> Member | None:
        """The matter is asked each time, so a revoked token's sessions end with it."""
        if not self._team:
            return None
        token = _bearer(headers)
        digest = self._team.digest(token) if token else self._session(headers, REVIEWER_COOKIE)
        return self._team.member(digest) if digest else None

    def _is_key(self, scope: Scope, key: str) -> bool:
        right = hmac.compare_digest(key.encode(), self._key)
        if self._throttle:
            self._throttle.count((scope.get("client") or [""])[0], key, right)
        return right

    def _check_host(self, host: bytes) -> None:
        """Stop a site that points its own name at this address from reading the replies."""
        name = host_name(host.decode("latin-1"))
        if (self._local or self._names) and name not in self._names and not is_loopback(name):
            raise Refusal(
                400, "Unknown Host header. Name the host with --allowed-host.", "unknown_host"
            )
        self._last_good_host = host

    def _from_another_site(self, headers: Headers) -> bool:
        if site := headers.get(b"sec-fetch-site"):
            return site not in (b"same-origin", b"none")
        if (origin := headers.get(b"origin")) is None:
            return False
        return origin.partition(b"://")[2].lower() != headers.get(b"host", b"?").lower()


def _bearer(headers: Headers) -> str:
    scheme, _, token = headers.get(b"authorization", b"").decode(errors="replace").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _cookie(headers: Headers, name: str) -> str:
    return cookie_parser(headers.get(b"cookie", b"").decode("latin-1")).get(name, "")


def _unauthorized(secret: str) -> HTTPException:
    return HTTPException(
        401, f"Send {secret} as `Authorization: Bearer ...`.", {"WWW-Authenticate": "Bearer"}
    )
