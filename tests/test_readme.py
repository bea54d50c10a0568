"""The README's examples, run as written but for the port. tests/test_demo.py runs the demo."""

import json
import re
import shlex
import subprocess
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_examples_work(mailsift, serve, tmp_path, monkeypatch):
    (tmp_path / "cli").symlink_to(ROOT / "cli")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    with ExitStack() as running:
        for line in "".join(blocks).replace("\\\n", "").splitlines():
            match shlex.split(line, comments=True):
                case ["uv", "run", "mailsift", "serve", *options]:
                    options = [tmp_path / o if Path(o).exists() else o for o in options]
                    server = running.enter_context(serve(*options))
                case ["uv", "run", "mailsift", *arguments]:
                    done = mailsift(*arguments)
                    assert done.returncode == 0, done.stderr
                case ["curl", url, *options]:
                    url = url.replace("http://127.0.0.1:8000", server.url)
                    reply = json.loads(subprocess.check_output(["curl", "-sS", url, *options]))
                case _:
                    raise AssertionError(f"No test runs: {line}")
        assert server.client.get("/v1/review/status").json()["emails"] > 0
    assert reply["results"][0]["flagged"] and "bids" in reply["results"][0]["terms"]
    assert (tmp_path / "model" / "report.html").exists()
    assert (tmp_path / "scores.csv").read_text().startswith("id,status,")


def test_links_in_the_manual_lead_somewhere():
    for page in ROOT / "README.md", *(ROOT / "docs").glob("*.md"):
        for link in re.findall(r"\]\((?!http)(.+?)\)", page.read_text()):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {link}"
            if anchor:
                titles = re.findall(r"^#+ (.+)", target.read_text().lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in anchors, f"{page.name}: {link}"
