"""`mailsift review`, as it is typed."""

import csv
import json
import mailbox
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cli.review.app import app
from review.errors import StorageError
from review.intake import ingest
from review.production.exports import exporting, tables
from review.production.exports.parts import Part
from review.ranking import simulation
from review.reporting import progress
from review.storage import matter
from review.storage.matter import open_matter
from sources.errors import InputError
from sources.options import ReadOptions
from sources.reader import read_emails
from sources.record import Attachment
from sources.tally import Tally
from tests.matters import Desk, mail, mime, numbered, rows
from tests.support.servers import NO_BYTECODE

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def refused(done, cause):
    assert done.returncode == 1, done.stderr
    assert "Traceback" not in done.stderr
    assert cause in done.stderr.splitlines()[-1]


def review(*arguments):
    """Run a command in this process, which spares the test Python's start-up."""
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def refuses(cause, *arguments):
    with pytest.raises(InputError, match=re.escape(cause)):
        review(*arguments)


def status(path):
    with open_matter(path) as opened:
        return progress.status(opened)


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return {
            table: database.execute(f"SELECT * FROM {table} ORDER BY 1, 2").fetchall()
            for table in ("emails", "copies", "log", "sources", "settings")
        }


def test_a_whole_review_from_the_command_line(mailsift, sample, tmp_path):
    labelled = rows(sample.read_bytes())
    truth = {row["id"]: row["responsive"] for row in labelled}
    table, case, sheet = tmp_path / "mail.csv", tmp_path / "case.matter", tmp_path / "sheet.csv"
    with table.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, labelled[0])
        writer.writeheader()
        writer.writerows(labelled[:100] + [{**row, "responsive": ""} for row in labelled[100:]])
    lawyers = tmp_path / "counsel.txt"
    lawyers.write_text("general.counsel@example.com\r\noutside-counsel.example.net\r\n", "utf-16")

    added = mailsift("review", "add", case, table, "--counsel", lawyers)
    assert "125 new emails and 2 duplicates" in added.stderr
    assert os.name != "posix" or case.stat().st_mode & 0o777 == 0o600
    first = dump(case)
    assert "127 were in the matter already" in review("add", case, table).stderr
    assert dump(case) == first

    assert "Nothing is drawn yet" in review("validate", case).stdout
    review("validate", case, "--draw", "--out", sheet)
    codes = [f"{row['control_number']};{truth[row['id']]}" for row in rows(sheet.read_bytes())]
    sheet.write_text("\n".join(["Control Number;Responsive", *codes[1:], "MS0000001;yes"]))
    refuses(f"line {len(codes) + 1}", "validate", case, "--codes", sheet)
    assert status(case).open_sample.coded == 0
    sheet.write_text("\n".join(["Control Number;Responsive", *codes]))
    assert "95% lower bound" in review("validate", case, "--codes", sheet).stdout

    counts = json.loads(review("status", case, "--json").stdout)
    assert (counts["responsive"], counts["undecided"]) == (22, 0)
    out = tmp_path / "out"
    review("export", case, "--out", out)
    assert len(list(out.glob("production/emails/*.eml"))) == counts["to_produce"] < 22
    refuses("new or empty folder", "export", case, "--out", out)


def test_only_exact_duplicates_are_merged(tmp_path):
    box = mailbox.mbox(tmp_path / "ann.mbox")
    same = {"Message-ID": "<same@example.com>"}
    for content in (b"\0one", b"\0two", b"\0one"):
        box.add(mime("Sheet", "Attached", [("a.bin", content)], **same))
    box.add(mime("Sheet", "Attached", [("a.bin", b"\0one")], Bcc="b@example.com", **same))
    box.close()
    shutil.copy(tmp_path / "ann.mbox", tmp_path / "bob.mbox")
    desk = Desk(tmp_path)
    with open_matter(desk.path) as opened:
        ingest.add_sources(opened, "me", sorted(tmp_path.glob("*.mbox")), ReadOptions(), Tally(), 1)
    assert (desk.get("status")["emails"], desk.get("status")["copies"]) == (3, 8)
    assert [copy["custodian"] for copy in desk.email("MS0000001")["copies"]] == ["ann"] * 2 + [
        "bob"
    ] * 2
    download = desk.ask("GET", "/v1/review/emails/MS0000002/attachments/1")
    assert download.content == b"\0two"
    assert download.headers["content-disposition"].startswith("attachment")


def test_mail_that_could_not_be_read_is_never_taken_for_a_duplicate(tmp_path):
    blank = {"text": "", "sender": "", "date": None, "status": "unreadable", "reason": "damaged"}
    lost = (Attachment("a.zip", status="unreadable", reason="too large"),)
    partial = {"text": "See", "sender": "", "status": "partial", "attachments": lost}
    emails = [mail(name, **blank) for name in "ab"] + [mail(name, **partial) for name in "cd"]
    assert Desk(tmp_path, emails).get("status")["emails"] == 4


def test_labels_never_overrule_a_reviewer_and_a_responsive_copy_wins(tmp_path):
    twins = [mail(n, "Same", sender="", responsive=n == "b") for n in "abc"]
    desk = Desk(tmp_path, [*twins, mail("d")])
    desk.decide("d", responsive=False)
    assert desk.add([mail("d", responsive=True)]).labels["disputed"] == 1
    assert [desk.email(name)["responsive"] for name in "ad"] == [True, False]


def test_near_duplicates_and_threads_are_joined_by_later_mail(tmp_path):
    words = [f"word{n}" for n in range(200)]
    desk = Desk(
        tmp_path, [mail("a", " ".join(words), message_id="<a>"), mail("b", message_id="<b>")]
    )
    desk.add([mail("edited", " ".join([*words, "thanks"])), mail("half", " ".join(words[:100]))])
    desk.add([mail("reply", references=("<a>", "<b>"))])
    email = desk.email("a")
    assert [each["control_number"] for each in email["near_duplicates"]["emails"]] == ["MS0000003"]
    assert email["thread"]["total"] == 2


def test_an_export_screens_mail_that_a_crash_left_unscreened(tmp_path):
    desk = Desk(tmp_path, [mail("a", responsive=True)], ["Jane Doe"])

    def crashing():
        yield mail("late", "Jane Doe advises", responsive=True)
        yield from numbered(300)
        raise MemoryError

    with pytest.raises(MemoryError):
        desk.add(crashing())
    assert desk.email("late")["responsive"] is True
    assert desk.produced() == ["a"]
    assert desk.get("status")["gaps"] == ["test was not added to its end"]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Several chunks, so that worker processes read it."""
    path = tmp_path_factory.mktemp("large") / "large.csv"
    lines = (
        f"n{n},{' '.join(f'w{(n + 1) * k % 9973}' for k in range(150))}\n" for n in range(5_000)
    )
    path.write_text("id,text\n" + "".join(lines))
    return path


def resumes(mailsift, case, large):
    assert 0 < status(case).emails < 5_000
    assert "was not added to its end" in status(case).gaps[0]
    mailsift("review", "add", case, large, check=True)
    assert [row[1:3] for row in dump(case)["copies"]] == [(n + 1, f"n{n}") for n in range(5_000)]
    assert status(case).gaps == []


@posix
def test_an_interrupted_or_killed_add_resumes_in_input_order(mailsift, large, tmp_path):
    case, loaded = tmp_path / "case.matter", 0
    command = [sys.executable, "-m", "cli", "review", "add", case, large, "--workers", "2"]
    for stop in (signal.SIGINT, signal.SIGKILL):
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            before = loaded
            while loaded == before and process.poll() is None:
                time.sleep(0.005)
                with suppress(InputError), open_matter(case) as opened:
                    loaded = opened.size()
            process.send_signal(stop)
            said = process.communicate()[1]
        assert "Traceback" not in said
        assert stop == signal.SIGKILL or "Interrupted" in said
        loaded = status(case).emails
    resumes(mailsift, case, large)


def with_room_for(size):
    """No file may grow past `size` bytes, as on a full disk."""
    import resource

    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@posix
def test_a_full_disk_stops_an_add_and_loses_nothing(mailsift, large, tmp_path):
    case = tmp_path / "case.matter"
    refused(mailsift("review", "add", case, large, **with_room_for(3_000_000)), "disk is full")
    resumes(mailsift, case, large)


@posix
def test_a_full_disk_leaves_no_part_of_an_export_or_a_sample(mailsift, tmp_path):
    long = mail("long", "many words " * 30_000, responsive=True)
    desk = Desk(tmp_path, [long, *numbered(3_000)], ["Jane Doe"])
    done = mailsift(
        "review",
        "export",
        desk.path,
        "--out",
        tmp_path / "out",
        "--waive-privilege",
        **with_room_for(99_000),
    )
    refused(done, "Nothing was exported")
    done = mailsift("review", "validate", desk.path, "--draw", **with_room_for(40_000))
    refused(done, "disk is full")
    assert status(desk.path).validations == []
    assert list(tmp_path.iterdir()) == [desk.path]


def as_ordinary_user():
    """Root writes anywhere until it gives up that capability."""
    if os.geteuid() == 0:
        import ctypes

        drop_capability, override_permissions = 24, 1
        ctypes.CDLL(None).prctl(drop_capability, override_permissions, 0, 0, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux capabilities")
def test_a_read_only_folder_is_named(mailsift, sample, tmp_path):
    (closed := tmp_path / "closed").mkdir()
    inside, outside = Desk(closed, numbered(2)).path, Desk(tmp_path, numbered(2)).path
    closed.chmod(0o500)
    for arguments, cause in [
        (["add", closed / "new.matter", sample], "Permission denied"),
        (["add", inside, sample], "read-only"),
        (["validate", inside, "--draw"], "read-only"),
        (["export", outside, "--out", closed / "out", "--only", "csv"], "Permission denied"),
    ]:
        refused(mailsift("review", *arguments, preexec_fn=as_ordinary_user), cause)
    closed.chmod(0o700)
    assert list(closed.iterdir()) == [inside]


def test_a_truncated_matter_is_refused_and_left_as_it_is(mailsift, sample, tmp_path):
    case = Desk(tmp_path, numbered(50)).path
    whole = case.read_bytes()
    for size in (0, 50, 4096, len(whole) - 4096, len(whole) - 1):
        case.write_bytes(whole[:size])
        with pytest.raises(StorageError, match=r"damaged|empty"), open_matter(case):
            pass
    case.write_bytes(cut := whole[: len(whole) // 2])
    refused(mailsift("review", "status", case), "damaged or cut short")
    for command, *rest in [["add", sample], ["validate"], ["export", "--out", tmp_path / "out"]]:
        refuses("damaged or cut short", command, case, *rest)
    assert case.read_bytes() == cut


def test_a_mistyped_add_changes_and_leaves_nothing(mailsift, sample, tmp_path):
    table = Path(shutil.copy(sample, tmp_path))
    refused(mailsift("review", "add", table, sample), "not a matter")
    assert table.read_bytes() == sample.read_bytes()
    case = tmp_path / "case.matter"
    refuses("none.csv", "add", case, tmp_path / "none.csv")
    refused(mailsift("review", "add", case, sample, "--counsel", "lawyers.txt"), "lawyers.txt")
    refuses("none", "add", case, sample, "--model", tmp_path / "none")
    assert list(tmp_path.iterdir()) == [table]


def test_a_refused_source_leaves_no_gap_but_a_half_added_one_does(large, tmp_path):
    case, bad = Desk(tmp_path).path, tmp_path / "bad.csv"
    bad.write_text("id,text,responsive\n1,Hello,perhaps\n")
    with open_matter(case) as opened, pytest.raises(InputError, match="label"):
        ingest.add_sources(opened, "me", [large, bad], ReadOptions(), Tally(), 1)
    assert status(case).gaps == [f"{large} was not added to its end"]


def test_an_interrupted_export_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    case = Desk(tmp_path, numbered(2, responsive=True), ["Jane Doe"]).path
    (out := tmp_path / "out").mkdir()
    with open_matter(case) as opened:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(tables, "overlay", interrupt)
            exporting.export(opened, "me", out, list(Part), waive=True)
        assert list(out.iterdir()) == []
        exporting.export(opened, "me", out, [Part.CSV])
    assert list(out.iterdir()) == [out / "decisions.csv"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_server_with_a_full_disk_acknowledges_nothing_and_recovers(serve, tmp_path):
    import resource

    with serve("--matter", Desk(tmp_path, numbered(1)).path, env=NO_BYTECODE) as server:

        def decide(room):
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, -1))
            return server.client.post(
                "/v1/review/emails/e0/decision",
                json={"responsive": True},
                headers={"X-Reviewer": "a"},
            )

        full = decide(100)
        assert (full.status_code, "disk is full" in full.text) == (507, True)
        assert [each["value"] for each in decide(-1).json()["history"]] == [True]


def test_a_checkpoint_that_stopped_in_mid_page_is_not_taken_for_damage(tmp_path):
    desk = Desk(tmp_path, numbered(1))
    with matter.open_matter(desk.path):
        desk.add(numbered(200, "more"))
        os.truncate(desk.path, desk.path.stat().st_size + 100)
        assert desk.get("status")["emails"] == 201
    assert desk.get("status")["emails"] == 201


def test_a_newer_matter_is_refused(tmp_path):
    case = Desk(tmp_path, numbered(2)).path
    with closing(sqlite3.connect(case)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(StorageError, match="newer Mailsift"), open_matter(case):
        pass


def test_simulate_reads_the_start_first_and_stops_at_the_last_responsive(sample, tmp_path):
    out = tmp_path / "order.csv"
    review("simulate", sample, "--start", "S002,S001", "--out", out)
    order = [row["id"] for row in rows(out.read_bytes())]
    wanted = {e.id for e in read_emails([sample], ReadOptions(labels=True)) if e.responsive}
    assert order[:2] == ["S002", "S001"]
    assert len(set(order)) == len(order) < 100
    assert wanted <= set(order)
    assert order[-1] in wanted


def test_a_simulation_sees_no_label_before_its_email_is_read():
    def order(responsive):
        emails = [
            mail(f"e{n}", f"topic{n % 7} word{n % 5}", responsive=n in responsive)
            for n in range(60)
        ]
        return list(simulation.simulate(emails, ["e0"], 5))

    whole = order({0, *range(30, 60)})
    late = {int(name[1:]) for name in whole[16:]}
    assert order({0, *range(30, 60)} ^ late | {int(whole[-1][1:])})[:21] == whole[:21]


@pytest.mark.parametrize(
    ("emails", "start", "cause"),
    [
        ([mail("a", responsive=True), mail("b")], [], "label on every row"),
        ([mail("a", responsive=False)], [], "nothing to find"),
        ([mail("a", responsive=True)], ["z"], "no row has that id"),
        ([mail("a", responsive=True)] * 2, [], "several rows"),
    ],
)
def test_a_simulation_names_what_is_wrong(emails, start, cause):
    with pytest.raises(InputError, match=cause):
        list(simulation.simulate(emails, start, 10))


@posix
def test_killing_the_server_loses_no_acknowledged_decision(tmp_path):
    from tests.support import killing

    acknowledged, lost = killing.run(tmp_path / "case.matter", 3)
    assert (acknowledged >= 3, lost) == (True, 0)
