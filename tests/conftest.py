import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.servers import NO_BYTECODE, serving

# Tests read the same with or without Tesseract. Those of OCR ask for it with a fixture.
os.environ["MAILSIFT_TESSERACT"] = "no-tesseract"
# Nor do they need a download. Those of the encoder name one.
os.environ["MAILSIFT_ENCODER"] = "none"
# Other tests have the other cores, so further threads would only spin.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
# A shell's `&` has Ctrl-C ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

CHROMIUM = ("chromium", "chromium-browser", "google-chrome")
FIREFOX = ("firefox", "firefox-esr")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    # Playwright 1.65 and later send a command that Firefox ESR 153 lacks, so run this as
    # `uv run --with playwright==1.64.1 python -m pytest --firefox`.
    parser.addoption(
        "--firefox", action="store_true", help="Run only the page tests, and run them in Firefox."
    )
    parser.addoption(
        "--no-skips", action="store_true", help="Fail a test that lacks a program, a model or data."
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", report.longrepr[-1]
    return report


@pytest.fixture(scope="session")
def mailsift():
    """Run the command as a user would, and return the finished process."""

    def run(*arguments, **options):
        if "preexec_fn" in options:
            options["env"] = options.get("env", os.environ) | NO_BYTECODE
        command = [sys.executable, "-m", "cli", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", **options)

    return run


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("MAILSIFT_DATA"):
        pytest.skip("MAILSIFT_DATA is not set")
    return Path(os.environ["MAILSIFT_DATA"])


@pytest.fixture(scope="session")
def serve():
    """`with serve("--model", bundle) as server` runs a real server on a free loopback port."""
    return serving


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    """Where the browser saves files."""
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(pytestconfig, downloads):
    """The system's own Chromium or Firefox. Playwright downloads none."""
    from playwright.sync_api import sync_playwright

    firefox = pytestconfig.getoption("--firefox")
    names = FIREFOX if firefox else CHROMIUM
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip(f"{names[0]} is not on PATH")
    options = {"executable_path": program, "downloads_path": downloads}
    with sync_playwright() as playwright:
        if firefox:
            # This channel speaks WebDriver BiDi, so it needs no patched build of Firefox.
            # As in headless Chromium, scroll bars take none of the page's width.
            launched = playwright.firefox.launch(
                channel="moz-firefox", firefox_user_prefs={"ui.useOverlayScrollbars": 1}, **options
            )
        else:
            launched = playwright.chromium.launch(**options)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    context = browser.new_context()
    yield context.new_page()
    context.close()


@pytest.fixture(scope="session")
def sample():
    """The invented, labelled table that ships with the demo."""
    return Path(__file__).parents[1] / "cli" / "sample" / "emails.csv"


@pytest.fixture(scope="session")
def bundle(mailsift, sample, tmp_path_factory):
    """The folder of a supervised model trained on the sample. Copy it before changing it."""
    from filelock import FileLock

    # The workers of one run share the folder above their own, and so train it once.
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "bundle" / "model"
    with FileLock(folder.parent.with_suffix(".lock")):
        if not folder.exists():
            trained = mailsift("train", sample, "--out", folder)
            assert trained.returncode == 0, trained.stderr
    return folder


def pytest_xdist_auto_num_workers():
    """One more than the cores, since many tests wait on a server or a browser."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_modifyitems(config, items):
    if config.getoption("--firefox"):
        items[:] = [item for item in items if "browser" in item.fixturenames]
    # The slowest files start first, so that no worker is left with one at the end.
    slow = ["test_train", "test_review_commands", "test_score", "test_people", "test_service"]
    items.sort(key=lambda item: item.path.stem not in slow)


@pytest.fixture(scope="session")
def collection(mailsift, bundle, sample, tmp_path_factory):
    """A table and an mbox of many chunks each, their ids, and their scores from one process."""
    from dataclasses import replace
    from types import SimpleNamespace

    from sources.reader import read_emails
    from tests.support.corpus import write_mbox, write_table

    folder = tmp_path_factory.mktemp("collection")
    emails = [replace(e, text=e.text + " " * 8000) for e in read_emails([sample])] * 16
    emails = [replace(email, id=str(number)) for number, email in enumerate(emails)]
    files = write_table(folder / "mail.csv", emails), write_mbox(folder / "mail.mbox", emails)
    ids = [e.id for e in emails] + [f"mail.mbox#{n + 1}" for n in range(len(emails))]
    alone = mailsift("score", *files, "--model", bundle, "--workers", 1)
    assert alone.returncode == 0, alone.stderr
    return SimpleNamespace(files=files, ids=ids, alone=alone)


@pytest.fixture
def service(bundle):
    """`service(**settings)` gives a function that sends a request to the app, with no socket."""
    import asyncio

    import httpx

    from service.server.app import create_app
    from service.settings import Settings

    def start(**settings):
        transport = httpx.ASGITransport(create_app(Settings(**{"model": bundle, **settings})))

        async def send(method, path, **options):
            async with httpx.AsyncClient(
                transport=transport, base_url="http://localhost"
            ) as client:
                return await client.request(method, path, **options)

        return lambda method, path, **options: asyncio.run(send(method, path, **options))

    return start
