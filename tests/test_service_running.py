"""The service as a process: starting, workers, new models, overload, slow clients and stopping."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from models.bundle import load_model, save_model
from models.history import replace_model, roll_back
from service.capacity import MAX_HEAD, MIB
from tests.support.servers import SERVE
from tests.waiting import until

TROUBLED = (str(Path(__file__).with_name("troubled_server.py")), "serve", "--port", "0")
EMAILS = {"emails": [{"text": "energy bids"}, {"text": "lunch"}]}


@pytest.fixture(scope="module")
def troubled(serve, bundle):
    with serve("--model", bundle, program=TROUBLED) as server:
        yield server


def connect(server):
    return socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), timeout=30)


def head(length):
    return b"POST /v1/score HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % length


def read_all(connection):
    with connection.makefile("rb") as stream, suppress(ConnectionResetError):
        return stream.read()
    return b""


def upload(server, name, content=b"x"):
    return server.client.post("/v1/score/files", files={"files": (name, content)})


@contextmanager
def waiting_upload(server, signal_file):
    """An upload that is being read until the block ends."""
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(upload, server, "wait", str(signal_file).encode())
        try:
            until(signal_file.exists)
            yield reply
        finally:
            signal_file.unlink(missing_ok=True)


def metric(server, name, **labels):
    families = text_string_to_metric_families(server.client.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def alive(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def test_what_stops_it_starting_is_one_line(mailsift, bundle, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for arguments, cause in [
            (["--model", bundle], f"port {port} of 127.0.0.1: address already in use"),
            ([], "Nothing to serve"),
            (["--model", tmp_path, "--workers", 2], "No model in"),
            (["--model", bundle, "--cutoff", "nan"], "cutoff must be a finite number"),
        ]:
            done = mailsift("serve", "--port", port, *arguments, timeout=60)
            assert done.returncode == 1
            (line,) = done.stderr.splitlines()
            assert cause in line


def test_workers_that_cannot_start_are_a_failure(bundle):
    command = [sys.executable, *TROUBLED, "--model", bundle, "--workers", "2"]
    env = os.environ | {"WORKERS_FAIL": "1"}
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert "A worker could not start" in done.stderr and "ready" not in done.stderr


def test_settings_come_from_request_then_option_then_environment(serve, bundle):
    env = {"MAILSIFT_MODEL": str(bundle), "MAILSIFT_THRESHOLD": "7", "MAILSIFT_CUTOFF": "8"}
    env |= {"MAILSIFT_ALLOWED_HOST": "a.example,b.example", "PYTHONPROFILEIMPORTTIME": "1"}
    with serve("--cutoff", 900, env=env) as server:
        reply = server.client.post("/v1/score", json=EMAILS, headers={"Host": "b.example"}).json()
        assert (reply["threshold"], reply["cutoff"]) == (7, 900)
        reply = server.client.post("/v1/score", json={**EMAILS, "threshold": 0}).json()
        assert (reply["threshold"], reply["cutoff"]) == (0, 900)
        assert all(result["flagged"] for result in reply["results"])
        assert upload(server, "a.eml", b"Subject: bids\n\nbids").status_code == 200
        imported = {line.rpartition("|")[2].strip() for line in server.log().splitlines()}
    assert "numpy" in imported
    assert not imported & {"tensorflow", "keras"}


def test_requests_that_arrive_together_each_get_their_own_results(troubled):
    options = [{}, {}, {"explain": True}, {"cutoff": -9}]
    bodies = [
        {
            "emails": [{"id": f"{n}", "text": "power bids " * n + "lunch"}] * (n % 3),
            **options[n % 4],
        }
        for n in range(24)
    ]
    alone = [troubled.client.post("/v1/score", json=body).json() for body in bodies]
    with ExitStack() as stack:
        connections = [stack.enter_context(connect(troubled)) for _ in bodies]
        troubled.process.send_signal(signal.SIGSTOP)
        try:
            for connection, body in zip(connections, bodies, strict=True):
                content = json.dumps(body).encode()
                closing = head(len(content)).replace(b"Host", b"Connection: close\r\nHost")
                connection.sendall(closing + content)
        finally:
            troubled.process.send_signal(signal.SIGCONT)
        assert [json.loads(read_all(c).partition(b"\r\n\r\n")[2]) for c in connections] == alone


def test_workers_take_a_new_model_under_load_and_count_together(serve, bundle, tmp_path):
    folder = shutil.copytree(bundle, tmp_path / "model")
    old, stop, seen = load_model(folder), threading.Event(), []

    def keep_asking(server):
        while not stop.wait(0.02):
            # A new connection each time, to reach both workers.
            reply = server.client.post("/v1/score", json=EMAILS, headers={"Connection": "close"})
            seen.append((reply.raise_for_status().json()["model"], reply.json()["threshold"]))

    def changes(outcome):
        return metric(server, "mailsift_model_changes_total", outcome=outcome)

    with serve("--model", folder, "--workers", 2) as server, ThreadPoolExecutor(3) as pool:
        askers = [pool.submit(keep_asking, server) for _ in range(3)]
        try:
            next(folder.glob("weights-*")).write_bytes(b"damaged")
            until(lambda: changes("refused") == 2)
            assert set(seen) == {(old.id, old.threshold)}
            save_model(replace(old, threshold=123.0), folder)
            new = (load_model(folder).id, 123.0)
            until(lambda: changes("taken") == 2 and new in seen)
            replace_model(old, folder, {})
            until(lambda: changes("taken") == 4)
            roll_back(folder)
            until(lambda: changes("taken") == 6 and seen[-1] == new)
        finally:
            stop.set()
        for asker in askers:
            asker.result()
        assert set(seen) == {(old.id, old.threshold), new}
        assert "is damaged" in server.log()
        until(lambda: metric(server, "mailsift_requests_total", route="/v1/score") == len(seen))
        assert metric(server, "mailsift_emails_scored_total") == 2 * len(seen)
        assert metric(server, "mailsift_requests_total", route="/metrics", status="200") > 0

        workers = psutil.Process(server.process.pid).children(recursive=True)
        server.process.kill()
        until(lambda: not alive(workers))


def test_a_slow_upload_stalls_nothing_else(troubled, tmp_path):
    with waiting_upload(troubled, tmp_path / "reading") as slow:
        assert troubled.client.get("/healthz").status_code == 200
        assert troubled.client.post("/v1/score", json=EMAILS).status_code == 200
        assert upload(troubled, "quick").status_code == 200
        assert not slow.done()
    assert slow.result().status_code == 200


def test_an_upload_that_never_ends_is_given_up(serve, bundle, tmp_path):
    with serve("--model", bundle, program=TROUBLED, env={"CHILD_SECONDS": "1.5"}) as server:
        reply = upload(server, "wait", str(tmp_path / "reading").encode())
        assert reply.status_code == 422
        assert "took over 1.5 seconds" in reply.text
        until(lambda: not alive(psutil.Process(server.process.pid).children()))


def test_a_failing_reader_costs_one_request_and_logs_no_mail(troubled):
    assert "crashed" in upload(troubled, "crash").json()["detail"]
    failed = upload(troubled, "fail", b"zebra")
    assert failed.status_code == 500
    until(lambda: "ValueError at" in troubled.log())
    assert troubled.client.get("/nowhere?q=zebra").status_code == 404
    assert "zebra" not in troubled.log() + failed.text + troubled.client.get("/metrics").text
    assert upload(troubled, "quick").status_code == 200


def test_too_many_jobs_are_shed(troubled, tmp_path):
    with (
        ThreadPoolExecutor(3) as pool,
        waiting_upload(troubled, tmp_path / "one"),
        waiting_upload(troubled, tmp_path / "two"),
    ):
        more = [pool.submit(upload, troubled, "quick") for _ in range(3)]
        until(lambda: sum(reply.done() for reply in more) == 2)
        assert troubled.client.get("/readyz").status_code == 200
        assert troubled.client.post("/v1/score", json=EMAILS).status_code == 200
    replies = sorted((reply.result() for reply in more), key=lambda reply: reply.status_code)
    assert [reply.status_code for reply in replies] == [200, 503, 503]
    assert replies[1].headers["Retry-After"] == "1"


def test_too_many_bytes_are_shed_and_their_room_comes_back(troubled):
    def padded(size):
        return troubled.client.post("/v1/score", content=json.dumps(EMAILS).ljust(size))

    assert padded(3 * MIB).status_code == 503
    with connect(troubled) as stalled:
        stalled.sendall(head(2 * MIB) + b" " * (2 * MIB - 1))
        assert read_all(stalled).startswith(b"HTTP/1.1 408")
    assert padded(2 * MIB).status_code == 200


@pytest.mark.parametrize("start", [b"", b"POST /v1/score HTTP/1.1\r\nX-Slow: ", head(10_000)])
def test_a_client_that_trickles_is_dropped(troubled, start):
    with connect(troubled) as slow, pytest.raises(ConnectionError):
        slow.sendall(start)
        for _ in range(200):
            slow.sendall(b"x" if start else b"\r\n")
            threading.Event().wait(0.05)


def test_a_client_that_never_reads_is_dropped(troubled):
    with connect(troubled) as deaf:
        deaf.sendall(b"GET /static/base.css HTTP/1.1\r\nHost: localhost\r\n\r\n" * 3000)
        mine, process = deaf.getsockname(), psutil.Process(troubled.process.pid)
        assert deaf.recv(12) == b"HTTP/1.1 200"
        until(lambda: all(held.raddr != mine for held in process.net_connections()))


def test_malformed_http_is_refused_like_any_other_request(troubled):
    with connect(troubled) as garbled:
        garbled.sendall(b"zebra\r\n\r\n")
        assert json.loads(read_all(garbled).partition(b"\r\n\r\n")[2])["code"] == "bad_request"


def test_endless_headers_are_refused(troubled):
    with connect(troubled) as endless, pytest.raises(ConnectionError):
        endless.sendall(b"GET / HTTP/1.1\r\nX-Long: ")
        for _ in range(32):
            endless.sendall(b"x" * MAX_HEAD)


@pytest.mark.parametrize(("workers", "stop"), [(1, signal.SIGINT), (2, signal.SIGTERM)])
def test_stopping_lets_open_requests_finish(serve, bundle, tmp_path, workers, stop):
    def refuses():
        with suppress(ConnectionError), connect(server):
            return False
        return True

    with serve("--model", bundle, "--workers", workers, program=TROUBLED) as server:
        with waiting_upload(server, tmp_path / "reading") as reply:
            children = psutil.Process(server.process.pid).children(recursive=True)
            # A terminal or a service manager signals every process.
            for pid in (server.process.pid, *(child.pid for child in children)):
                os.kill(pid, stop)
            until(refuses)
        assert reply.result().status_code == 200
        assert server.process.wait(30) == 0
        until(lambda: not alive(children))
        assert len(server.log().splitlines()) == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_while_workers_start_is_no_failure(bundle, stop):
    command = [sys.executable, *SERVE, "--model", bundle, "--workers", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        children = psutil.Process(process.pid).children
        try:
            until(lambda: sum(child.cpu_times().user > 0.1 for child in children()) == 2)
        finally:
            os.killpg(process.pid, stop)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 0
