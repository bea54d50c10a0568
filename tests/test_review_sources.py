"""A matter keeps what it was given, and a lead can correct it."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from email import message_from_bytes

import pytest
from hypothesis import given
from hypothesis import strategies as st

from review.intake import ingest
from review.storage import originals
from review.storage.matter import open_matter
from sources.options import ReadOptions
from sources.tally import Tally
from tests.mail_samples import dat, mbox, tarred, write, zipped
from tests.matters import Desk, mail, mime, numbered, rows
from tests.outlook_samples import msg


def add(desk, *paths, **options):
    with open_matter(desk.path) as matter:
        return ingest.add_sources(matter, "me", paths, ReadOptions(**options), Tally(), 1)


def original(desk, name):
    return desk.ask("GET", f"/v1/review/emails/{name}/original")


def attached(content):
    return [part.get_payload(decode=True) for part in message_from_bytes(content).walk()]


def test_the_bytes_as_received_are_served_and_produced(tmp_path):
    file = random.Random(0).randbytes(90_000)
    locked = bytearray(zipped({"a.eml": mime("Hi", "Hello")}))
    files = {
        "1.eml": mime("Twice", "See", [("a.bin", file), ("b.bin", file)]),
        "2.msg": msg("See", "Outlook", {"a.bin": file}),
        "3 bad for us.msg": msg("See", "Damaged")[:700],
        "4.zip": bytes(locked[:40]),
        "5.pst": b"!BDN" + file[:5_000],
    }
    write(tmp_path / "mail", files)
    add(desk := Desk(tmp_path), tmp_path / "mail")
    shutil.rmtree(tmp_path / "mail")
    for number, content in enumerate(files.values(), 1):
        assert original(desk, f"MS000000{number}").content == content
        desk.decide(f"MS000000{number}", responsive=True)
    produced = desk.export(waive_privilege=True)
    emails = [content for name, content in sorted(produced.items()) if name.endswith(".eml")]
    assert emails[0] == files["1.eml"]
    for email, content in zip(emails[1:], [file, *list(files.values())[2:]], strict=True):
        assert content in attached(email)
    assert not [name for name in produced if "production" in name and b"for us" in produced[name]]
    with open_matter(desk.path) as matter:
        kept = "SELECT sum(length(rest)) + (SELECT sum(length(compressed)) FROM files)"
        assert matter.value(f"{kept} FROM originals") < len(file) + 15_000


@given(
    st.lists(st.integers(0, 9_000), max_size=4),
    st.sampled_from(["mime", "file"]),
    st.sampled_from([b"\n", b"\r\n"]),
    st.randoms(use_true_random=False),
)
def test_any_original_comes_back_byte_for_byte(sizes, form, newline, chance):
    noise = random.Random(chance.random())
    files = [b"same start" * 9 + noise.randbytes(size) for size in sizes]
    if form == "mime":
        whole = mime("S", "B", [("a", each) for each in files]).replace(b"\n", newline)
    else:
        whole = b"".join(each[:1024] + noise.randbytes(512) + each[1024:] for each in files)
    whole = whole[: chance.choice([len(whole), len(whole) * 3 // 4])]
    by_digest = {bytes([position]): each for position, each in enumerate(files)}
    packed = originals.pack(whole, form, "", by_digest)
    assert originals.unpack(packed, by_digest.get) == whole


def test_what_was_too_large_to_keep_is_located_and_never_produced_empty(tmp_path):
    blank = {"text": "", "sender": "", "status": "unreadable", "reason": "damaged"}
    desk = Desk(tmp_path, [mail("a", source="/case/huge.pst", responsive=True, **blank)])
    assert "/case/huge.pst" in original(desk, "a").json()["detail"]
    assert desk.produced(waive_privilege=True) == []
    assert desk.get("status")["held"] == {"too large to keep": 1}
    assert b"Held back as too large to keep" in desk.export(waive_privilege=True)["methods.html"]


def test_a_row_s_attachment_joins_the_native_that_lacks_it(tmp_path):
    native = mime("Plan", "See the sheet.")
    table = dat(
        ["BEGBATES", "BEGATTACH", "NATIVEPATH"], ["A1", "A1", "a.eml"], ["A2", "A1", "b.txt"]
    )
    write(tmp_path / "v", {"v.dat": table, "a.eml": native, "b.txt": b"unit four"})
    add(desk := Desk(tmp_path), tmp_path / "v")
    desk.decide("A2", responsive=True)
    files = desk.export(waive_privilege=True)
    assert attached(files["production/emails/MS0000001.eml"])[1:] == [
        b"See the sheet.\n",
        b"unit four",
    ]
    assert b"A1; A2" in files["production/production.dat"]


def test_a_repaired_pst_closes_its_gap(data, tmp_path):
    whole = (data / "formats" / "pst" / "sample1.pst").read_bytes()
    desk, pst = Desk(tmp_path), tmp_path / "mail" / "lay.pst"
    write(pst.parent, {pst.name: whole[:9_000]})
    add(desk, pst)
    assert len(desk.get("status")["gaps"]) == 1
    pst.write_bytes(whole)
    add(desk, pst)
    status = desk.get("status")
    assert (status["gaps"], status["unreadable"], status["emails"]) == ([], 0, 1)


def test_a_damaged_archive_that_gave_mail_does_not_leave_unchecked(tmp_path):
    archive = tarred([(f"{n}.eml", mime(f"S{n}", "words " * 400)) for n in range(4)])
    write(tmp_path / "mail", {"a.tar": archive[:7_000]})
    add(desk := Desk(tmp_path), tmp_path / "mail")
    last = f"MS{desk.get('status')['emails']:07}"
    assert desk.decide(last, responsive=True)["awaiting_privilege_check"]


def test_a_wrong_source_is_erased_on_record(mailsift, tmp_path):
    shared = mime("Both", "In both boxes")
    wrong = [mime("Secret", "zanzibar quokka " * 20, [("a.bin", b"\0xylophone")]), shared]
    write(tmp_path / "mail", {"a.mbox": mbox(*wrong), "ab.mbox": mbox(shared, mime("Own", "Kept"))})
    add(desk := Desk(tmp_path), *(boxes := sorted((tmp_path / "mail").iterdir())))
    desk.decide("MS0000001", responsive=True)
    command = ["review", "remove", desk.path, boxes[0], "--reason", "Another client's mail"]
    assert "erased for good: 1" in mailsift(*command).stderr
    assert desk.get("status")["emails"] == 3
    mailsift(*command, "--yes", check=True)
    status = desk.get("status")
    assert (status["emails"], status["responsive"], status["custodians"]) == (2, 0, {"ab": 2})
    assert desk.ask("GET", "/v1/review/emails/MS0000001").status_code == 404
    assert b"quokka" not in desk.path.read_bytes()
    assert b"Another client" in desk.export(parts=["report"])["methods.html"]
    desk.post("undo", expect=409)
    add(desk, boxes[0])
    assert desk.found("quokka") == ["a.mbox#1"]
    assert desk.email("MS0000004")["subject"] == "Secret"
    mailsift("review", "add", desk.path, "--request", "quokka", check=True)


def test_mail_that_two_paths_gave_outlives_the_removal_of_one(tmp_path):
    desk = Desk(tmp_path)
    for folder in "xy":
        write(tmp_path / folder, {"a.mbox": mbox(mime("Hi", "Hello"))})
        add(desk, tmp_path / folder / "a.mbox")
    desk.post("sources/removal", path=str(tmp_path / "x"), reason="A spare copy")
    assert desk.email("MS0000001")["copies"][0]["source"] == f"{tmp_path}/y/a.mbox#1"


def test_a_custodian_goes_out_once_it_is_known_to_be_a_name(mailsift, tmp_path):
    files = {
        "lay-k/1.eml": mime("A", "One", From="ken.lay@example.com"),
        "HOT/2.eml": mime("B", "Two"),
    }
    write(tmp_path / "mail", files)
    add(desk := Desk(tmp_path), tmp_path / "mail")
    for name in ("MS0000001", "MS0000002"):
        desk.decide(name, responsive=True)

    def custodians():
        text = desk.export(waive_privilege=True)["production/production.dat"].decode()
        return [line.split("\x14")[1].strip("þ") for line in text.split("\r\n")[1:-1]]

    assert custodians() == ["", "lay-k"]
    mailsift("review", "custodian", desk.path, "Ann Lee", "--was", "HOT", check=True)
    assert add(desk, tmp_path / "mail").duplicates == 0
    assert custodians() == ["Ann Lee", "lay-k"]
    assert ("HOT", "Ann Lee") in {
        (row["earlier"], row["value"])
        for row in rows(desk.export(parts=["audit-log"])["audit-log.csv"])
    }


def test_a_file_is_no_duplicate_of_itself_when_its_custodian_is_guessed_anew(tmp_path):
    desk = Desk(tmp_path)
    found = mail("a", source="mail/maildir/lay-k/1.eml", custodian="maildir")
    desk.add([found])
    desk.add([replace(found, custodian="lay-k")])
    assert "lay-k" not in str(desk.get("sources")["custodians"])
    desk.add([replace(found, custodian="Ken Lay", custodian_given=True)])
    assert "Ken Lay" in str(desk.get("sources")["custodians"])


def test_a_gap_is_told_at_export_and_dismissed_with_a_reason(mailsift, tmp_path):
    desk = Desk(tmp_path)

    def crashing():
        yield from numbered(300, responsive=False)
        raise MemoryError

    with pytest.raises(MemoryError):
        desk.add(crashing(), "box")
    done = mailsift("review", "export", desk.path, "--out", tmp_path / "out", "--waive-privilege")
    assert "box was not added to its end" in done.stderr
    desk.post("sources/dismissal", expect=422, path="box", reason=" ")
    desk.post("sources/dismissal", path="box", reason="The disk is lost")
    assert desk.get("status")["gaps"] == []
    desk.decide("e0", responsive=True)
    assert "The disk is lost" in desk.post("validation")["claim"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_killed_export_leaves_no_copy_once_it_is_run_again(mailsift, tmp_path):
    desk = Desk(tmp_path, numbered(1_500, responsive=True))
    (first := tmp_path / "first").mkdir()
    command = ["review", "export", str(desk.path), "--waive-privilege", "--out"]
    with subprocess.Popen([sys.executable, "-m", "cli", *command, first / "out"]) as process:
        while not any(first.glob(".*/production/emails/*")) and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(signal.SIGKILL)
    assert [each.name[:5] for each in first.iterdir()] == [".out."]
    assert desk.get("status")["disclosures"] == []
    mailsift(*command, tmp_path / "second" / "out", check=True)
    assert list(first.iterdir()) == []


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_writing_a_file_removes_a_killed_run_s_draft_and_no_live_one(tmp_path):
    from sources.writing import replacing, write_files

    killed = (
        "import os, sys, pathlib; from sources.writing import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])): os._exit(1)"
    )
    subprocess.run([sys.executable, "-c", killed, tmp_path / "weights-1.npz"], check=False)
    assert len(list(tmp_path.iterdir())) == 1
    with replacing(tmp_path / "live"):
        write_files({"manifest.json": "{}"}, tmp_path)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["live", "manifest.json"]


@pytest.mark.parametrize("original", [None, mime("Archived", "This message is in the vault.")])
def test_a_fault_that_a_newer_reader_sees_reaches_the_same_email(tmp_path, original):
    stub = mail("a", "This message is in the vault.", original=original)
    desk = Desk(tmp_path, [stub])
    desk.decide("a", responsive=False)
    flawed = replace(stub, status="partial", reason="it is a stub")
    added = [desk.add([flawed]) for _ in range(2)]
    assert [(each.new, each.returned) for each in added] == [(0, 1), (0, 0)]
    assert (desk.email("a")["status"], desk.next(queue="unreadable")["id"]) == ("partial", "a")
