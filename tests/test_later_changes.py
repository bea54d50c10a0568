"""Mail that is coded another way after it has gone out, or gains text after a redaction."""

import mailbox
import shutil

import pytest

from cli.demo import SAMPLE
from sources.reader import read_upload
from tests.mail_samples import dat
from tests.matters import mime, numbered
from tests.volumes import Case, name

ADVICE = "we should hold back the quarterly figures until the regulator has ended its inquiry"


def test_produced_mail_that_is_set_aside_is_still_checked_for_a_clawback(tmp_path):
    case = Case(tmp_path, mime("Desk", "A desk for Quillfeather"))
    case.add(numbered(1, text=f"Quillfeather heard that {ADVICE}"))
    case.size += 1
    chosen = {"search": {"q": "regulator"}}
    case.post("bulk", decision="responsive", emails=1, **chosen)
    case.produce("--prefix", "ABC")

    assert case.post("bulk/plan", decision="not responsive", **chosen)["produced"] == 1
    page = case.ask("GET", "/review/bulk?q=regulator&decision=undecided").text
    assert "1 of them has already been produced" in page
    case.post("bulk", decision="not responsive", emails=1, **chosen)
    assert 'value="production" checked' not in case.ask("GET", "/review/export").text

    case.redact(1, "Quillfeather")
    assert [each["elsewhere"] for each in case.get("redactions")] == [[name(2)]]
    case.post("redactions/1", apply=True)
    assert f"({name(2)}): Redacted" in case.produce("--dry-run")

    case.receive(mime("Advice", ADVICE))
    case.decide(name(3), privileged=True)
    assert "1 has already been produced" in case.ask("GET", "/review/overview").text
    assert case.next(queue="privilege")["control_number"] == name(2)
    case.decide(name(2), privileged=True)
    assert f"{name(2)}, {name(3)}" in case.run("privilege-log", "--out", tmp_path / "log")


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not on PATH")
def test_a_scan_that_is_read_later_shows_what_was_redacted_elsewhere(tmp_path, monkeypatch):
    box = mailbox.mbox(SAMPLE / "tour.mbox")
    case = Case(tmp_path, box.get_bytes(0), mime("Plan", "The evening peak is ours"))
    box.close()
    case.redact(2, "evening peak")
    monkeypatch.delenv("MAILSIFT_TESSERACT")
    assert case.get("redactions") == []
    case.run("reread")
    assert [each["elsewhere"] for each in case.get("redactions")] == [[name(1)]]


def test_an_attachment_that_joins_a_redacted_email_is_not_called_privileged(tmp_path):
    case, head = Case(tmp_path), ["BEGBATES", "PARENTBATES", "FROM", "TEXT"]
    case.add(read_upload("2.dat", dat(head, ["AB2", "AB1", "", "The annex of Quillfeather"])))
    case.decide("AB2", responsive=True, privileged=False)
    case.produce("--prefix", "A")
    case.add(read_upload("1.dat", dat(head, ["AB1", "", "al@example.com", "See it"])))
    case.post("emails/AB1/redactions", text="Quillfeather", reason="personal")
    assert f"A0000001 in VOL001 ({name(1)}): Withdrawn" in case.produce()
    assert "privilege" not in case.volume("CLAWBACK001").letters()
    assert case.volume("VOL002").texts()[1] == "The annex of [REDACTED: Personal]"


def test_removing_a_source_releases_nothing_and_keeps_its_clawback(tmp_path):
    case = Case(tmp_path, mime("Advice", ADVICE), mime("Hire", "Quillfeather starts today"))
    case.produce("--prefix", "A")
    case.receive(mime("Desk", "A desk for Quillfeather"), mime("Heard", f"I heard that {ADVICE}"))
    case.redact(2, "Quillfeather")
    case.decide(name(1), privileged=True)
    for path in ("1.eml", "2.eml"):
        assert "Write the clawback" in case.ask("GET", f"/review/sources/removal?path={path}").text
        refused = case.ask("POST", "/v1/review/sources/removal", json={"path": path, "reason": "x"})
        assert refused.status_code == 409 and "produce it first" in refused.text
    case.produce()
    assert case.written() == ["CLAWBACK001", "VOL001"]
    for number in (1, 2):
        assert case.ask("GET", f"/v1/review/sources/removal?path={number}.eml").json()["logged"]
        case.run("remove", f"{number}.eml", "--reason", "Added by mistake", "--yes")

    assert [each["control_number"] for each in case.get("status")["clawback"]] == [name(1)]
    assert "has been removed" in case.ask("GET", f"/review/emails/{name(1)}").text
    assert "A0000001" in case.export(parts=["privilege-log"])["clawback.csv"].decode()
    assert [each["elsewhere"] for each in case.get("redactions")] == [[name(3)]]
    assert case.get("status")["to_produce"] == 0
    case.post("redactions/1", apply=True)
    case.produce()
    assert case.volume("VOL002").column("SUBJECT") == ["Desk"]
    assert "quillfeather" not in case.volume("VOL002").letters()


def test_a_decision_to_let_redacted_words_show_can_be_taken_back(tmp_path):
    case = Case(tmp_path, mime("Hire", "Quillfeather starts"), mime("Desk", "For Quillfeather"))
    case.redact(1, "Quillfeather")
    case.post("redactions/1", apply=False)
    path = f"emails/{name(2)}/redactions"
    assert case.get("status")["to_produce"] == 2
    assert [each["text"] for each in case.get(path)["let_show"]] == ["Quillfeather"]
    assert "Decide again" in case.ask("GET", f"/review/{path}").text

    case.ask("POST", f"/review/{path}/1", data={"step": "undo"})
    assert (case.get("status")["to_produce"], case.get(path)["let_show"]) == (1, [])
    assert "redacted elsewhere: 1" in case.produce("--prefix", "A")
    assert "already been produced" not in case.ask("GET", f"/review/{path}").text
    assert "as A0000001" in case.ask("GET", f"/review/emails/{name(1)}/redactions").text


def test_mail_that_was_exported_and_then_redacted_is_asked_back(tmp_path):
    case = Case(tmp_path, mime("Hire", "Quillfeather starts"), mime("Bid", "Our bid"))
    case.export(waive_privilege=True)
    case.redact(1, "Quillfeather", reason="privileged")
    case.produce("--prefix", "A")
    # The volume has it redacted, so only the export is asked back.
    [asked] = case.get("status")["clawback"]
    assert (asked["control_number"], asked["bates"]) == (name(1), None)
    assert f"privileged or redacted: {name(1)}." in case.run("status")
