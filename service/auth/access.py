"""Who may ask for what: the Host check, the cross-site check, the key and reviewers' tokens."""

import hmac
import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from starlette.exceptions import HTTPException
from starlette.requests import cookie_parser
from starlette.types import Scope

from service.auth.throttle import Throttle
from service.capacity import LONG_KEY
from service.settings import Settings

HEALTH_PATHS = ("/healthz", "/readyz")
KEY_COOKIE = "mailsift_key"
REVIEWER_COOKIE = "mailsift_reviewer"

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

    def member(self, token: str) -> Member | None: ...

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
        # A browser keeps this in place of the key, so a cookie never gives the key away.
        self._key_cookie = hmac.new(self._key, b"mailsift cookie", "sha256").hexdigest()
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
            raise HTTPException(403, "A page of another site may not send this request.")
        if not self._key or path in _OPEN_PATHS or path.startswith("/static/"):
            return None
        if in_matter(path):
            token = _bearer(headers) or _cookie(headers, REVIEWER_COOKIE)
            if not (token and self._team and (member := self._team.member(token))):
                raise _unknown("your reviewer's token")
            return member
        if not self._has_key(scope, _bearer(headers), _cookie(headers, KEY_COOKIE)):
            raise _unknown("the API key")
        return None

    def check_role(self, scope: Scope, member: Member | None) -> None:
        """On a server without tokens nobody is a member, and everyone acts as a lead."""
        if self._team and member and not member.lead:
            self._team.check_reviewer(scope["method"], scope["path"])

    def cookie_for(self, scope: Scope, secret: str) -> tuple[str, str] | None:
        """The cookie, as name and value, that signs in whoever knows `secret`."""
        # The key opens scoring even while the matter cannot be read.
        is_key = hmac.compare_digest(secret.encode(), self._key)
        if self._team and not is_key and self._team.member(secret):
            return REVIEWER_COOKIE, secret
        return (KEY_COOKIE, self._key_cookie) if self._has_key(scope, secret) else None

    def _has_key(self, scope: Scope, key: str, cookie: str = "") -> bool:
        right = hmac.compare_digest(key.encode(), self._key) or hmac.compare_digest(
            cookie.encode(), self._key_cookie.encode()
        )
        if self._throttle:
            self._throttle.count((scope.get("client") or [""])[0], (key, cookie), right)
        return right

    def _check_host(self, host: bytes) -> None:
        """Stop a site that points its own name at this address from reading the replies."""
        name = host_name(host.decode("latin-1"))
        if (self._local or self._names) and name not in self._names and not is_loopback(name):
            raise HTTPException(400, "Unknown Host header. Name the host with --allowed-host.")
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


def _unknown(secret: str) -> HTTPException:
    return HTTPException(
        401, f"Send {secret} as `Authorization: Bearer ...`.", {"WWW-Authenticate": "Bearer"}
    )
