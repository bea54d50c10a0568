"""Who the service lets in. Rules for other addresses are tested in process, with no socket."""

from types import SimpleNamespace

import pytest

from service.capacity import MAX_GUESSES

KEY = "correct-horse-battery-staple"
BEARER = {"Authorization": f"Bearer {KEY}"}
EMAILS = {"emails": [{"text": "energy bids"}]}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "mail.example"])
def test_it_will_not_start_off_loopback_without_a_key(mailsift, tmp_path, monkeypatch, host):
    monkeypatch.setenv("MAILSIFT_API_KEY", " ")
    # With no model there, a broken check still could not listen.
    done = mailsift("serve", "--model", tmp_path / "none", "--host", host, timeout=60)
    assert done.returncode == 1
    assert "MAILSIFT_API_KEY" in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_on_loopback_only_known_hosts_are_answered(service):
    ask = service(allowed_hosts=("Sift.example",))
    for host in ("localhost:8000", "127.0.0.1", "[::1]:8000", "[::1]", "sift.example:443"):
        assert ask("GET", "/v1/model", headers={"Host": host}).status_code == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example:80", ""):
        for method, path in [("GET", "/"), ("GET", "/healthz"), ("POST", "/v1/score")]:
            assert ask(method, path, headers={"Host": host}).status_code == 400


def test_elsewhere_any_host_will_do_unless_some_are_named(service):
    other = {"Host": "other.example", **BEARER}
    assert service(host="0.0.0.0", api_key=KEY)("GET", "/", headers=other).status_code == 200
    ask = service(host="0.0.0.0", api_key=KEY, allowed_hosts=("sift.example",))
    assert ask("GET", "/healthz", headers=other).status_code == 200
    assert ask("GET", "/", headers=other).status_code == 400


@pytest.mark.parametrize("host", ["0.0.0.0", "127.0.0.1"])
def test_a_key_closes_all_but_the_health_routes(service, host):
    ask = service(host=host, api_key=KEY)
    closed = [
        *(("GET", p) for p in ("/", "/docs", "/openapi.json", "/metrics", "/report", "/nowhere")),
        *(("GET", p) for p in ("/v1/model", "/v1/report", "/healthz/", "/static/%2e%2e/report")),
        *(("POST", p) for p in ("/", "/v1/score", "/v1/score/files", "/v1/evaluate")),
    ]
    wrong = [{}, {"Authorization": "Bearer no"}, {"Authorization": b"Bearer \xff"}]
    wrong += [{"Authorization": KEY}, {"Cookie": "mailsift_key="}, {"Cookie": b"mailsift_key=\xff"}]
    for method, path in closed:
        for headers in wrong:
            status = ask(method, path, headers=headers).status_code
            assert status == (404 if "static" in path else 401), (path, headers)
    assert ask("GET", "/").headers["WWW-Authenticate"] == "Bearer"
    assert ask("GET", "/healthz").status_code == ask("GET", "/readyz").status_code == 200
    assert ask("POST", "/v1/score", json=EMAILS, headers=BEARER).status_code == 200
    assert ask("GET", "/v1/review/status", headers=BEARER).status_code == 401


@pytest.mark.parametrize(("key", "afterwards"), [("short", 429), (KEY, 200)])
def test_only_a_short_key_limits_guesses(service, monkeypatch, key, afterwards):
    ask = service(host="0.0.0.0", api_key=key)

    def status(secret):
        return ask("GET", "/v1/model", headers={"Authorization": f"Bearer {secret}"}).status_code

    assert {status("stale") for _ in range(MAX_GUESSES + 1)} == {401}
    assert status(key) == 200
    for number in range(MAX_GUESSES // 2):
        ask("POST", "/sign-in", data={"key": number})
        status(f"guess {number}")
    assert status(key) == afterwards
    assert ask("GET", "/healthz").status_code == 200
    monkeypatch.setattr("service.auth.throttle.time", SimpleNamespace(monotonic=lambda: 1e12))
    assert status(key) == 200


def test_signing_in_sets_a_cookie_that_is_not_the_key(service):
    ask = service(host="0.0.0.0", api_key=KEY)
    assert ask("POST", "/sign-in", data={"key": "wrong"}).status_code == 401
    assert ask("POST", "/sign-in", data={}).status_code == 401
    origin = {"Origin": "https://localhost"}
    reply = ask("POST", "/sign-in", data={"key": KEY, "next": "/docs"}, headers=origin)
    assert reply.headers["Location"] == "/docs"
    cookie = reply.headers["Set-Cookie"]
    assert KEY not in cookie
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(cookie.split("; "))
    assert ask("GET", "/report", headers={"Cookie": cookie.split(";")[0]}).status_code == 200
    for away in (
        "//other.example",
        "/\\other.example",
        "https://other.example",
        "/\t/x",
        "/review",
    ):
        assert ask("POST", "/sign-in", data={"key": KEY, "next": away}).headers["Location"] == "/"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}, 200),
    ],
)
def test_another_site_cannot_post(service, headers, status):
    assert service()("POST", "/v1/score", json=EMAILS, headers=headers).status_code == status


def test_every_reply_has_the_safe_headers(service):
    ask = service()
    for path in ("/", "/docs", "/report", "/v1/model", "/nowhere", "/static/score.js"):
        headers = ask("GET", path).headers
        (policy,) = headers.get_list("Content-Security-Policy")
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy
        assert (headers["Cache-Control"], headers["X-Content-Type-Options"]) == (
            "no-store",
            "nosniff",
        )


def test_a_matter_takes_tokens_and_scoring_takes_the_key(service, mailsift, tmp_path):
    matter = tmp_path / "case.matter"
    mailsift("review", "add", matter, check=True)
    token = mailsift("review", "token", matter, "Ann", check=True).stdout.strip()
    ask = service(matter=matter, api_key=KEY)

    def statuses(secret, **headers):
        headers["Authorization"] = f"Bearer {secret}"
        paths = ("/v1/review/status", "/review/progress", "/v1/model", "/docs")
        return [ask("GET", path, headers=headers).status_code for path in paths]

    assert statuses(token) == [200, 200, 401, 401]
    assert statuses(KEY) == [401, 401, 200, 200]
    described = ask("GET", "/openapi.json", headers=BEARER).json()["paths"]
    assert [
        described[path]["get"]["security"]
        for path in ("/v1/review/status", "/v1/model", "/healthz")
    ] == [[{"token": []}], [{"key": []}], []]
    signed_in = ask("POST", "/sign-in", data={"key": token})
    assert signed_in.headers["Location"] == "/review/overview"
    cookie = {"Cookie": signed_in.headers["Set-Cookie"].split(";")[0]}
    assert statuses("wrong", **cookie) == [401] * 4
    assert ask("GET", "/v1/review/status", headers=cookie).status_code == 200

    ask = service(model=None, matter=matter)
    assert ask("GET", "/").headers["Location"] == "/review/overview"
    assert ask("GET", "/docs").status_code == 200
    assert "--model" in ask("POST", "/v1/score", json=EMAILS).json()["detail"]
