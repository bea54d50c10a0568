"""`people` and `access` say what went wrong and leave earlier results as they were."""

import os
import resource
import signal
import subprocess
import sys

import psutil
import pytest

from tests.screenings import fails, save
from tests.test_access import history
from tests.test_people import staff
from tests.test_review_commands import as_ordinary_user
from tests.waiting import until

OLD = dict.fromkeys(("scores.csv", "report.json", "report.html"), "old")


@pytest.fixture(params=["people", "access"])
def job(request, tmp_path):
    return request.param, save(
        tmp_path / "t.csv", staff() if request.param == "people" else history(90)
    )


@pytest.fixture
def out(tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    for name, text in OLD.items():
        (folder / name).write_text(text)
    yield folder
    assert {path.name: path.read_text() for path in folder.iterdir()} == OLD


def room(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_disk_that_fills_at_the_last_file(mailsift, job, out):
    done = mailsift(*job, "--splits", 0, "--out", out, preexec_fn=room(16_000))
    assert done.returncode == 1
    assert done.stderr == f"mailsift: Cannot write {out / 'report.html'}: File too large.\n"


@pytest.mark.parametrize("command", ["people", "access"])
def test_a_folder_that_takes_nothing_is_found_before_the_table_is_read(mailsift, command, out):
    absent = out / "absent.csv"
    full = mailsift(command, absent, "--out", out, preexec_fn=room(0))
    assert full.stderr == f"mailsift: Cannot write to {out}: File too large.\n"
    under_a_file = mailsift(command, absent, "--out", out / "scores.csv" / "more")
    assert under_a_file.stderr.endswith("more: Not a directory.\n")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux capabilities")
def test_a_read_only_folder(mailsift, job, out):
    out.chmod(0o500)
    done = mailsift(*job, "--out", out, preexec_fn=as_ordinary_user)
    assert done.stderr == f"mailsift: Cannot write to {out}: Permission denied.\n"


def test_ctrl_c(job, out):
    command = [sys.executable, "-m", "cli", *job, "--splits", "1000", "--out", out]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        watched = psutil.Process(process.pid)
        try:
            # Workers are under way or, on one core, the command itself is.
            until(
                lambda: (
                    any(child.cpu_times().user > 0.3 for child in watched.children())
                    or watched.cpu_times().user > 4
                )
            )
        finally:
            os.killpg(process.pid, signal.SIGINT)
        assert process.stderr.read() == "mailsift: Interrupted. No file was left half written.\n"
    assert process.returncode == 130


def test_a_table_cut_in_mid_row(mailsift, job):
    command, table = job
    table.write_bytes(table.read_bytes().rpartition(b",")[0][:-1])
    assert "cut short" in fails(mailsift, command, table, "--splits", 0)
