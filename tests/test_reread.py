"""A matter reads its partial mail again, from the originals that it keeps."""

import io
import shutil
import time

import pytest
import pyzipper

from sources.options import ReadOptions
from sources.reader import read_emails
from tests.mail_samples import dat, message, write, zipped
from tests.matters import Desk, mail
from tests.scans import note, use_stand_in
from tests.support.scanner import saved

SCAN = saved("PNG", note("A scanned page"))


def locked(password, name, content):
    file = io.BytesIO()
    with pyzipper.AESZipFile(file, "w", encryption=pyzipper.WZ_AES) as archive:
        archive.setpassword(password.encode())
        archive.writestr(name, content)
    return file.getvalue()


@pytest.fixture
def desk(tmp_path):
    """Mail added with no OCR and no password, from sources that are then lost."""
    two = {
        "a.zip": locked("sésame one", "a.txt", "gravel"),
        "b.zip": locked("sesame-two", "b.txt", "Odile Hendry advises"),
    }
    rows = [
        ("BEGBATES", "PARENTID", "FROM", "SUBJECT", "TEXT", "NATIVEPATH"),
        ("A1", "", "ann@example.com", "Family", "See the scan.", ""),
        ("A2", "A1", "", "", "", "scan.png"),
    ]
    files = {
        "1.eml": message("One", attached={"scan.png": SCAN}),
        "2.eml": message("Two", attached=two),
        "3.eml": message("Three", attached={"odd.bin": bytes(range(256))}),
        "4.dat": dat(*rows),
        "5.olm": zipped({"Accounts/ann/message_00000.xml": "<emails>Five</emails>"}),
        "scan.png": SCAN,
    }
    (folder := tmp_path / "mail").mkdir()
    emails = [*read_emails(write(folder, files)[:-1], ReadOptions(originals=True))]
    shutil.rmtree(folder)
    row = mail("row", status="partial", reason="scanned, or a picture")
    return Desk(tmp_path, [*emails, row], ["Odile Hendry"])


def stored(folder):
    return b"".join(path.read_bytes() for path in folder.glob("case.matter*"))


def test_the_command_adds_text_keeps_decisions_and_loses_nothing(
    desk, mailsift, monkeypatch, tmp_path
):
    for number, responsive in enumerate([False, True, False, True], 1):
        desk.decide(f"MS000000{number}", responsive=responsive, inspected=True, note="Seen")
    original = desk.ask("GET", "/v1/review/emails/MS0000002/original").content
    passwords = tmp_path / "passwords.txt"
    passwords.write_text("wrong\r\nsésame one \r\n", "utf-16")
    first = mailsift("review", "reread", desk.path, "--passwords", passwords)
    assert "Gained text: 1. Now read whole: 0." in first.stderr
    assert "install Tesseract" in first.stderr

    use_stand_in(monkeypatch, tmp_path)
    passwords.write_text("sesame-two")
    second = mailsift("review", "reread", desk.path, "--passwords", passwords)
    assert "Gained text: 3. Now read whole: 3." in second.stderr
    assert "back in the queue: 1." in second.stderr
    assert "Add their sources again instead" in second.stderr
    emails = [desk.email(f"MS000000{number}") for number in range(1, 6)]
    assert [email["status"] for email in emails] == ["ok", "ok", "partial", "ok", "unreadable"]
    assert [email["responsive"] for email in emails] == [None, True, False, True, None]
    assert desk.found("zebrafish") == ["1.eml", "A1"]
    assert desk.found("gravel") == ["2.eml"]
    assert emails[0]["attachments"][0]["ocr"] is True
    assert "OCR" in desk.ask("GET", "/review/emails/MS0000001").text
    assert desk.next(queue="privilege")["control_number"] == "MS0000002"
    assert desk.ask("GET", "/v1/review/emails/MS0000002/original").content == original
    assert b"sesame" not in stored(tmp_path)


def test_a_lead_gives_passwords_on_a_page(desk, tmp_path, capfd):
    def send(content):
        return desk.ask("POST", "/review/reread", files={"passwords": ("p.txt", content)})

    assert "With locked files: 1" in desk.ask("GET", "/review/reread").text
    assert send(b"PK\x03\x04sesame").status_code == 422
    assert send("sésame one\nsesame-two\n".encode()).status_code == 303
    desk.post("reread", expect=409)
    while (run := desk.get("reread")["latest"])["state"] == "reading":
        time.sleep(0.2)
    assert (run["state"], run["counts"]["now_whole"]) == ("finished", 1)
    assert "Gained text: 1." in desk.ask("GET", "/review/reread").text
    assert desk.found("gravel") == ["2.eml"]
    assert b"sesame" not in stored(tmp_path)
    assert "sesame" not in "".join(capfd.readouterr())
