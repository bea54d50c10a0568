import csv
import io
import json
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.waiting import until

FIELDS = ["id", "status", "reason", "reconstruction_error", "outlier", "score", "flagged"]
FIELDS += ["percentile"]


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def start(*arguments, **options):
    command = [sys.executable, "-m", "cli", "score", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def in_terminal(*arguments):
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "dumb", "COLUMNS": "200"}
    with start(*arguments, stdout=terminal, env=environment) as process:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as stream, suppress(OSError):
            while more := stream.read(65536):
                shown += more
        assert process.wait() == 0, process.stderr.read()
    return shown.decode()


def assert_refused(run, cause):
    assert run.returncode == 1
    assert run.stdout == ""
    assert cause in run.stderr
    assert run.stderr.count("\n") == 1


@pytest.fixture(scope="module")
def scored(mailsift, bundle, sample):
    run = mailsift("score", sample, "--model", bundle)
    assert run.returncode == 0, run.stderr
    return run


def test_every_email_gets_a_row_in_input_order(scored, sample):
    given, results = rows(sample.read_text("utf-8")), rows(scored.stdout)
    assert list(results[0]) == FIELDS
    assert [row["id"] for row in results] == [row["id"] for row in given]
    assert {row["flagged"] for row in results} == {"true", "false"}
    flagged = sum(row["flagged"] == "true" for row in results)
    assert "127 found: 127 read, 0 partial, 0 unreadable, 0 not mail." in scored.stderr
    assert f"{flagged} of 127 flagged" in scored.stderr


def test_files_hold_the_same_results_as_a_pipe(mailsift, bundle, sample, scored, tmp_path):
    for name in "out.csv", "out.jsonl":
        assert mailsift("score", sample, "--model", bundle, "--out", tmp_path / name).stdout == ""
    assert (tmp_path / "out.csv").read_text("utf-8") == scored.stdout
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()]
    assert list(lines[0]) == FIELDS
    assert [(line["id"], line["score"], line["flagged"]) for line in lines] == [
        (row["id"], float(row["score"]), row["flagged"] == "true") for row in rows(scored.stdout)
    ]


def test_the_limits_decide_the_verdicts(mailsift, bundle, sample, scored):
    middle = {
        field: sorted(float(row[field]) for row in rows(scored.stdout))[60]
        for field in ("score", "reconstruction_error")
    }
    limits = "--cutoff", middle["score"], "--threshold", middle["reconstruction_error"]
    results = rows(mailsift("score", sample, "--model", bundle, *limits).stdout)
    assert len(results) == 127
    for row in results:
        for verdict, field in ("flagged", "score"), ("outlier", "reconstruction_error"):
            assert (row[verdict] == "true") == (float(row[field]) > middle[field])


def test_explain_gives_words_as_written(mailsift, bundle, sample):
    run = mailsift("score", sample, "--model", bundle, "--explain")
    pairs = zip(rows(sample.read_text("utf-8")), rows(run.stdout), strict=True)
    responsive = [(email, result) for email, result in pairs if email["responsive"] == "1"]
    assert len(responsive) == 23
    for email, result in responsive:
        for term in result["terms"].split("; "):
            assert term and term in f"{email['subject']}\n{email['email']}"


def test_unreadable_mail_is_flagged_and_other_files_are_counted(mailsift, bundle, tmp_path):
    (tmp_path / "a.eml").write_text("From: a@example.com\nSubject: Lunch\n\nNoodles?\n")
    (tmp_path / "b.zip").write_bytes(b"not an archive")
    (tmp_path / "c.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    run = mailsift("score", tmp_path, "--model", bundle, "--cutoff", 1e9)
    assert run.returncode == 0
    verdicts = [(row["status"], row["flagged"], bool(row["reason"])) for row in rows(run.stdout)]
    assert verdicts == [("ok", "false", False), ("unreadable", "true", True)]
    assert "3 found: 1 read, 0 partial, 1 unreadable, 1 not mail." in run.stderr


def test_a_small_input_starts_no_process_and_loads_no_heavy_library(bundle, sample):
    command = [sys.executable, "-X", "importtime", "-m", "cli", "score", sample, sample.parent]
    run = subprocess.run([*command, "--model", bundle], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "numpy" in imported
    heavy = {"tensorflow", "keras", "sklearn", "scipy", "fastapi", "rich", "multiprocessing.spawn"}
    assert not imported & heavy


def test_a_terminal_shows_the_best_first(bundle, sample, scored):
    best = sorted(rows(scored.stdout), key=lambda row: -float(row["score"]))[:20]
    shown = re.findall(r"\bS\d{3}\b", in_terminal(sample, "--model", bundle))
    assert shown == [row["id"] for row in best]


@pytest.mark.parametrize("options", [["--explain"], ["--format", "csv"], ["--format", "jsonl"]])
def test_mail_cannot_steer_a_terminal(bundle, tmp_path, options):
    hostile = "[/b][red]:smile:\x1b]0;title\x07\x9b2J\u202e"
    table = tmp_path / "mail.jsonl"
    table.write_text(json.dumps(dict.fromkeys(["id", "subject", "text"], hostile)))
    shown = in_terminal(table, "--model", bundle, *options)
    assert "[/b][red]:smile:" in shown
    assert not set(shown) & set("\x1b\x07\x9b\u202e")


def test_an_id_cannot_run_in_a_spreadsheet(mailsift, bundle, tmp_path):
    (tmp_path / "mail.csv").write_text("id,email\n=1+1,Hello\n")
    assert (
        rows(mailsift("score", tmp_path / "mail.csv", "--model", bundle).stdout)[0]["id"] == "'=1+1"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mail/in.csv", "--out", "mail/in.csv"], "is the input"),
        (["mail/in.csv", "--out", "soft.csv"], "is the input"),
        (["mail/in.csv", "--out", "hard.csv"], "is the input"),
        (["mail", "--out", "mail/in.csv"], "inside the input folder"),
        (["mail", "--out", "out.xlsx"], ".csv or .jsonl"),
        (["mail", "missing.csv"], "missing.csv"),
        (["mail/in.csv", "--text-column", "nothing", "--out", "old.csv"], "nothing"),
        (["mail", "--cutoff", "nan"], "finite"),
        (["mail", "--model", "nowhere"], "No model"),
        (["mail", "--workers", "2", "--scheduler", "tcp://127.0.0.1:0"], "not both"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(
    mailsift, bundle, sample, tmp_path, arguments, cause
):
    (tmp_path / "mail").mkdir()
    table = Path(shutil.copy(sample, tmp_path / "mail" / "in.csv"))
    (tmp_path / "soft.csv").symlink_to(table)
    (tmp_path / "hard.csv").hardlink_to(table)
    (tmp_path / "old.csv").write_text("old")
    before = contents(tmp_path)
    assert_refused(mailsift("score", "--model", bundle, *arguments, cwd=tmp_path), cause)
    assert contents(tmp_path) == before


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_full_disk_keeps_the_old_results(mailsift, bundle, sample, tmp_path):
    out = tmp_path / "out.csv"
    out.write_text("old")
    run = mailsift(
        *("score", sample, "--model", bundle, "--out", out),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert_refused(run, f"Cannot write {out}")
    assert contents(tmp_path) == {out: b"old"}


def test_workers_give_the_same_output_as_one_process(mailsift, bundle, collection):
    run = mailsift("score", *collection.files, "--model", bundle, "--workers", 3)
    assert (run.stdout, run.stderr) == (collection.alone.stdout, collection.alone.stderr)
    assert [row["id"] for row in rows(run.stdout)] == collection.ids


def test_workers_import_nothing_from_the_working_folder(bundle, collection, tmp_path):
    (tmp_path / "pickle.py").write_text("raise SystemExit('imported')")
    command = Path(sys.executable).with_name("mailsift"), "score", collection.files[0]
    options = "--model", bundle, "--workers", "2"
    run = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def test_a_fault_that_a_worker_meets_leaves_no_output(mailsift, bundle, collection, tmp_path):
    broken = tmp_path / "broken.jsonl"
    broken.write_text('{"text": "Hello"}\n{"text": "cut sh')
    arguments = "--model", bundle, "--workers", 2, "--out", tmp_path / "out.csv"
    assert_refused(mailsift("score", collection.files[0], broken, *arguments), "line 2")
    assert list(tmp_path.iterdir()) == [broken]


def test_a_closed_pipe_ends_the_run_quietly(bundle, collection):
    arguments = *collection.files, "--model", bundle, "--workers", 2
    with start(*arguments, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith("id,")
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode != 0


@pytest.fixture
def under_way(bundle, collection, tmp_path):
    """A run with two workers that has written some results and waits on a pipe for more mail."""
    out = tmp_path / "out.csv"
    out.write_text("old")
    arguments = *collection.files, "/dev/stdin", "--model", bundle, "--workers", 2, "--out", out
    with start(*arguments, stdin=subprocess.PIPE, start_new_session=True) as process:
        until(lambda: any(draft.stat().st_size for draft in tmp_path.glob(".*.part")))
        yield process
        process.kill()
    assert out.read_text() == "old"


def workers_of(process):
    children = psutil.Process(process.pid).children()
    workers = [child for child in children if "--multiprocessing-fork" in child.cmdline()]
    assert len(workers) == 2
    return workers


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_nothing(under_way, tmp_path, stop):
    os.killpg(under_way.pid, stop)
    # The pipe ends only once the workers are gone too.
    message = under_way.stderr.read().strip()
    assert under_way.wait() != 0
    assert message.startswith("mailsift: ") and "\n" not in message
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


def test_workers_do_not_outlive_a_killed_run(under_way):
    workers_of(under_way)
    under_way.kill()
    assert under_way.stderr.read() == ""


def test_a_killed_worker_fails_the_run(under_way, collection, tmp_path):
    for worker in workers_of(under_way):
        worker.kill()
    _, message = under_way.communicate(collection.files[0].read_text("utf-8"), timeout=60)
    assert under_way.returncode == 1
    assert message.startswith("mailsift: A worker process died") and message.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


def test_the_other_columns_of_every_table_can_be_kept(mailsift, bundle, tmp_path):
    (tmp_path / "a.csv").write_text("id,text,amount,score\n007,energy bids,-12.50,=1+1\n")
    (tmp_path / "b.jsonl").write_text('{"text": "lunch"}\n{"text": "tea", "desk": "Zürich"}\n')
    arguments = "score", tmp_path, "--model", bundle, "--keep-columns"
    results = rows(mailsift(*arguments).stdout)
    assert list(results[0]) == [*FIELDS, "amount", "table_score", "desk"]
    assert [list(row.values())[-3:] for row in results] == [
        ["-12.50", "'=1+1", ""],
        ["", "", ""],
        ["", "", "Zürich"],
    ]
    first = json.loads(mailsift(*arguments, "--format", "jsonl").stdout.splitlines()[0])
    assert (first["id"], first["table_score"]) == ("007", "=1+1")
