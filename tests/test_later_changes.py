"""Mail that is coded another way after it has gone out, or gains text after a redaction."""

import mailbox
import shutil

import pytest

from cli.demo import SAMPLE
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
    assert case.get("redactions") == []
    monkeypatch.delenv("MAILSIFT_TESSERACT")
    case.run("reread")
    assert [each["elsewhere"] for each in case.get("redactions")] == [[name(1)]]
