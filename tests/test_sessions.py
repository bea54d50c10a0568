"""Browser sessions end when they should, for the key and for reviewers."""

import time
from types import SimpleNamespace

import pytest

from review.storage import reviewers
from review.storage.matter import open_matter
from service.capacity import SESSION_SECONDS
from tests.matters import Desk, numbered
from tests.test_service_access import KEY


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path, numbered(2))


def issue(desk):
    with open_matter(desk.path) as matter:
        return reviewers.issue(matter, "setup", "Ann")


def sign_in(ask, secret):
    cookie = ask("POST", "/sign-in", data={"key": secret}).headers["Set-Cookie"]
    assert secret not in cookie and f"Max-Age={SESSION_SECONDS}" in cookie
    return {"Cookie": cookie.split(";")[0]}


@pytest.mark.parametrize("path", ["/v1/model", "/v1/review/status"])
def test_a_session_ends_on_every_worker(service, desk, tmp_path, monkeypatch, path):
    settings = {"matter": desk.path, "api_key": KEY}
    one, other = (service(**settings, sessions=tmp_path / "sessions") for _ in range(2))
    secret = issue(desk) if "review" in path else KEY
    first, second = sign_in(one, secret), sign_in(one, secret)

    def statuses(ask):
        return [ask("GET", path, headers=cookie).status_code for cookie in (first, second)]

    assert statuses(other) == [200, 200]
    other("POST", "/sign-out", headers=first)
    assert statuses(one) == [401, 200]
    assert statuses(service(**settings)) == [401, 401], "a restart"
    later = time.time() + SESSION_SECONDS
    monkeypatch.setattr("service.auth.sessions.time", SimpleNamespace(time=lambda: later))
    assert statuses(one) == [401, 401]


def test_a_session_opens_no_more_than_its_secret_does(service, desk):
    ask, token = service(matter=desk.path, api_key=KEY), issue(desk)
    reviewing, scoring = sign_in(ask, token), sign_in(ask, KEY)
    values = [cookie["Cookie"].partition("=")[2] for cookie in (reviewing, scoring)]
    swapped = f"mailsift_key={values[0]}; mailsift_reviewer={values[1]}"
    for cookie in swapped, f"mailsift_key={KEY}; mailsift_reviewer={token}":
        for path in "/v1/model", "/v1/review/status":
            assert ask("GET", path, headers={"Cookie": cookie}).status_code == 401

    assert ask("GET", "/v1/review/status", headers=reviewing).status_code == 200
    with open_matter(desk.path) as matter:
        reviewers.revoke(matter, "setup", "Ann")
    issue(desk)
    assert ask("GET", "/v1/review/status", headers=reviewing).status_code == 401
