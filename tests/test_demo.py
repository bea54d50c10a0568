import hashlib
import json
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import httpx
import pytest

from cli import demo
from tests.waiting import until


@contextmanager
def running_demo(folder, **settings):
    """Yield the demo's address, and the results of the curl that it prints."""
    environment = {**os.environ, "no_proxy": "127.0.0.1", **settings}
    printed = folder / "printed"
    command = [sys.executable, "-m", "cli", "demo", "--port", "0"]
    with (
        printed.open("w") as stdout,
        subprocess.Popen(command, stdout=stdout, cwd=folder, env=environment) as process,
    ):
        try:
            until(lambda: "Ctrl-C" in printed.read_text() or process.poll() is not None, 180)
            curl, url = re.search(r"^curl (\S+)/v1/score .*", printed.read_text(), re.M).group(0, 1)
            reply = subprocess.run(curl, shell=True, capture_output=True, env=environment)
            yield url, json.loads(reply.stdout)["results"]
        finally:
            process.terminate()
    assert process.returncode == 0


def test_the_demo_prints_a_curl_that_works_and_can_run_again(tmp_path):
    with running_demo(tmp_path) as (url, results):
        assert [result["flagged"] for result in results] == [True, False]
        with httpx.Client(base_url=url, trust_env=False, follow_redirects=True) as client:
            assert [client.get(page).status_code for page in ("/", "/report", "/review")] == [
                200
            ] * 3
    with running_demo(tmp_path, MAILSIFT_API_KEY="a key with spaces") as (_, again):
        assert again == results
    assert (tmp_path / "mailsift-demo" / "sample" / "model" / "report.html").is_file()


def test_a_port_in_use_is_found_before_training(mailsift, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = mailsift("demo", "--port", taken.getsockname()[1], cwd=tmp_path)
    assert run.returncode == 1
    assert "--port" in run.stderr and run.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


UP_TO_TRAINING = """
import sys
from cli import demo, main

demo.ENRON_URL, demo.ENRON_SHA256 = sys.argv[1:]
demo.train_into = lambda *_: sys.exit()
main.main(["demo", "--enron", "--port", "0"])
"""


@pytest.fixture
def enron_demo(sample, tmp_path, monkeypatch):
    """Runs `demo --enron` with the sample on loopback as its download, and gives its last line."""

    def run(name="emails.csv"):
        url = f"http://127.0.0.1:{host.server_port}/{name}"
        checksum = hashlib.sha256(sample.read_bytes()).hexdigest()
        command = [sys.executable, "-c", UP_TO_TRAINING, url, checksum]
        finished = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert "Traceback" not in finished.stderr
        return finished.stderr.splitlines()[-1]

    monkeypatch.delenv("MAILSIFT_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=sample.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as host:
        threading.Thread(target=host.serve_forever, args=(0.01,)).start()
        yield run
        host.shutdown()


def test_the_download_is_made_once(enron_demo):
    assert enron_demo() == "Training on 127 Enron emails."
    assert enron_demo("gone.csv") == "Training on 127 Enron emails."


@pytest.mark.parametrize(("name", "cause"), [("README.md", "checksum"), ("gone.csv", "failed")])
def test_a_bad_download_is_not_kept(enron_demo, tmp_path, name, cause):
    assert cause in enron_demo(name)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_local_data_saves_the_download(data, enron_demo, monkeypatch):
    assert (
        hashlib.sha256((data / "tasks/energy_bids.csv").read_bytes()).hexdigest()
        == demo.ENRON_SHA256
    )
    monkeypatch.setenv("MAILSIFT_DATA", str(data))
    assert enron_demo("gone.csv") == "Training on 855 Enron emails."
