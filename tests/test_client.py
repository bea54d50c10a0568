"""The client, against a real server, and against replies that a real one gives only when full."""

import subprocess
import sys
from pathlib import Path

import httpx
import pandas as pd
import pytest

from client.mailsift import Client, ModelChangedError, RefusedError, UnreachableError, retrying
from service.capacity import MAX_EMAILS
from tests.test_service import BIDS, LUNCH, eml

KEY = "correct-horse-battery-staple"


@pytest.fixture(scope="module")
def url(serve, bundle):
    with serve("--model", bundle, env={"MAILSIFT_API_KEY": KEY}) as server:
        yield server.url


@pytest.fixture
def client(url):
    with Client(url, KEY) as opened:
        yield opened


def test_more_than_a_request_holds_comes_back_in_order(client):
    results = client.score(["bids", "lunch \ud800"][n % 2] for n in range(MAX_EMAILS + 2))
    assert [result.id for result in results] == [f"emails[{n}]" for n in range(MAX_EMAILS + 2)]
    assert {result.score for result in results[::2]} == {results[0].score} != {results[1].score}
    assert client.score([]) == []
    with pytest.raises(TypeError, match="Give a list"):
        client.score(BIDS)
    with pytest.raises(TypeError, match=r"emails\[1\] is a float"):
        client.score([BIDS, float("nan")])


def test_a_frame_keeps_its_index_and_its_columns(client):
    frame = pd.DataFrame({"Body": [BIDS, None, LUNCH], "score": [1, 2, 3]}, index=["b", "a", "b"])
    scored = client.score_frame(frame, false_positive_rate=0.05, explain=True)
    assert scored[list(frame)].equals(frame)
    assert scored["flagged"].tolist() == [True, False, False]
    assert scored["mailsift_score"].iloc[0] == client.score([{"text": BIDS}])[0].score
    assert "bids" in scored["terms"].iloc[0]
    assert client.score_frame(frame[:0]).empty
    with pytest.raises(ValueError, match="no column words"):
        client.score_frame(frame, text="words")


def test_files_of_one_name_get_results_of_their_own(client, tmp_path):
    paths = [tmp_path / "a.eml", tmp_path / "inner" / "a.eml"]
    for path, text in zip(paths, (BIDS, LUNCH), strict=True):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(eml(text))
    results = client.score_files(paths, explain=True, cutoff=None)
    assert [(r.id, r.flagged) for r in results] == [("a.eml", True), ("2/a.eml", False)]


def test_refusals_carry_their_code(client, url):
    with pytest.raises(ModelChangedError):
        client.score([BIDS], model="another")
    with Client(url, "wrong") as stranger, pytest.raises(RefusedError) as refused:
        stranger.model()
    assert (refused.value.status, refused.value.code) == (401, "unauthorized")


def test_it_waits_as_told_halves_what_is_too_large_and_keeps_to_one_model(url, monkeypatch):
    waits, sent = [], []
    monkeypatch.setattr(retrying, "sleep", waits.append)
    full = httpx.Response(
        503, json={"detail": "Full.", "code": "busy"}, headers={"Retry-After": "7"}
    )
    script = [full, httpx.Response(413, text="<h1>Too large</h1>")]

    with httpx.HTTPTransport() as real:

        def answer(request):
            sent.append(request.read())
            return script.pop(0) if script else real.handle_request(request)

        with Client(url, KEY, patience=10, transport=httpx.MockTransport(answer)) as client:
            first, second = client.score([BIDS, LUNCH])
            assert (first.flagged, second.flagged, len(sent)) == (True, False, 4)
            assert first.model.encode() in sent[-1]
            assert [int(wait) for wait in waits] == [7]
            script += [full, full]
            with pytest.raises(RefusedError, match="503 busy"):
                client.score([BIDS])


def test_a_service_that_is_gone_is_given_up(monkeypatch):
    def refuse(request):
        raise httpx.ConnectError("refused")

    monkeypatch.setattr(retrying, "sleep", lambda _: None)
    with Client(transport=httpx.MockTransport(refuse)) as client, pytest.raises(UnreachableError):
        client.model()


def test_it_imports_nothing_of_the_service():
    heavy = "{'numpy', 'pandas', 'tensorflow', 'models', 'service', 'sources'}"
    script = f"import mailsift, sys; sys.exit(bool({heavy} & set(sys.modules)))"
    subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parents[1] / "client", check=True
    )
