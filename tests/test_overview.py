"""A matter's first page, its navigation, and the tour that the demo prints."""

import re
import shutil

import pytest
from selectolax.lexbor import LexborHTMLParser

from cli import demo
from review.storage import reviewers
from review.storage.matter import open_matter
from service.matter.overview import steps
from tests.matters import Desk, mail, mime, numbered
from tests.volumes import Case, Volume, name

KEY = "a key that is long enough to be beyond guessing"


def overview(desk, **options):
    return LexborHTMLParser(desk.ask("GET", "/review/overview", **options).raise_for_status().text)


def next_step(desk, **options):
    return (link := overview(desk, **options).css_first("#next a")) and link.text()


def test_the_next_step_follows_a_case_from_no_mail_to_a_clawback(tmp_path, monkeypatch):
    case = Case(tmp_path)
    assert next_step(case) == "Add mail"
    case.add(numbered(1))
    case.size = 1
    assert next_step(case) == "Set the requests"
    case.run("requests", "--add", "Hiring")
    assert next_step(case) == "List the lawyers"
    case.receive(
        mime("Advice", "Wait a week", From="jd@law.example"),
        mime("Hire", "Quillfeather starts today"),
        mime("Desk", "A desk for Quillfeather"),
    )
    case.run("counsel", "law.example")
    case.redact(3, "Quillfeather")
    assert next_step(case) == "Go on reviewing"
    case.decide(name(1), responsive=False)
    assert next_step(case) == "Check for privilege"
    case.decide(name(2), privileged=True)
    assert next_step(case) == "Decide on redactions"
    case.post("redactions/1", apply=True)
    assert next_step(case) == "Validate"
    case.post("validation")
    assert next_step(case) == f"Describe {name(2)}"
    case.decide(name(2), privileged=True, grounds=["attorney-client"], description="Advice")
    assert next_step(case) == "Preview the next volume"
    assert "2 emails are ready to go" in overview(case).css_first("#next").text()
    case.produce("--prefix", "ABC")
    assert next_step(case) == "Go to the export"
    assert "up to ABC0000002" in overview(case).css_first("#step-production").text()

    case.decide(name(4), privileged=True, grounds=["attorney-client"], description="Advice")
    assert next_step(case) == "Write the clawback"
    monkeypatch.setattr(steps, "MOST_PLANNED", 0)
    assert next_step(case) == "Write the clawback"


def test_a_reviewer_is_offered_only_a_reviewers_steps_and_pages(tmp_path):
    desk = Desk(tmp_path, [mail("a")], api_key=KEY)
    with open_matter(desk.path) as matter:
        tokens = [reviewers.issue(matter, "admin", role, role) for role in ("lead", "reviewer")]
    lead, reviewer = ({"Authorization": f"Bearer {token}"} for token in tokens)
    assert next_step(desk, headers=lead) == "Set the requests"
    assert next_step(desk, headers=reviewer) == "Start reviewing"
    sections = [link.text() for link in overview(desk, headers=reviewer).css("nav a")]
    assert sections == ["Overview", "Review", "Search", "Progress", "Redactions"]
    desk.ask("POST", "/v1/review/emails/a/decision", headers=lead, json={"responsive": True})
    assert next_step(desk, headers=reviewer) is None


@pytest.mark.parametrize(
    ("asked", "reached"),
    [("/review/search?q=a", "/review/search?q=a"), ("//elsewhere.example", "/review")],
)
def test_giving_a_name_leads_to_the_page_that_was_asked_for(tmp_path, asked, reached):
    desk = Desk(tmp_path, [mail("a")])
    form = LexborHTMLParser(desk.ask("GET", "/review/search?q=a", who="").text)
    assert form.css_first("[name=next]").attributes["value"] == "/review/search?q=a"
    reply = desk.ask("POST", "/review/name", who="", data={"name": "Ann", "next": asked})
    assert reply.headers["Location"] == reached


@pytest.mark.parametrize("equipped", [False, True])
def test_the_demos_tour_reaches_a_volume(tmp_path, monkeypatch, capsys, equipped):
    if equipped:
        if not (shutil.which("tesseract") and shutil.which("soffice")):
            pytest.skip("Tesseract or LibreOffice is not on PATH")
        monkeypatch.delenv("MAILSIFT_TESSERACT")
    else:
        monkeypatch.setenv("MAILSIFT_LIBREOFFICE", "no-libreoffice")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo, "train_into", lambda *_: None)
    monkeypatch.setattr(demo, "run", lambda ready, **_: ready("http://localhost"))
    demo.demo(port=0)
    printed = capsys.readouterr().out
    scan, advice, quoting, personal = re.findall(r"/review/emails/(\w+)", printed)
    shutil.move("mailsift-demo/sample/demo.matter", "case.matter")

    case = Case(tmp_path)
    checks = [case.decide(each, responsive=True) for each in (scan, advice, quoting, personal)]
    assert [bool(each["privilege_marks"]) for each in checks] == [not equipped, True, True, False]
    assert case.ask("GET", f"/review/emails/{scan}/attachments/1/pages/1").status_code == 200
    for each, privileged in (scan, False), (advice, True), (quoting, True):
        case.decide(each, privileged=privileged)
    [suggested] = case.get(f"emails/{personal}/redactions")["suggestions"]
    case.post(f"emails/{personal}/redactions", text=suggested["text"], reason="personal")
    assert ("/review/redactions" in printed) != equipped
    assert case.post("redactions/1", apply=False)["emails"] == [scan] * (not equipped)
    case.run("produce", "--out", case.out, "--prefix", "DEMO")

    volume = Volume(case.out / "VOL001")
    assert volume.column("FILENAME") == ["", "fax.pdf", "cover note.docx", ""]
    assert ("evening peak" in volume.texts()[1]) == equipped
    assert bool(volume.column("NATIVEPATH")[2]) != equipped
    assert "987654320" not in volume.letters() and "withholding" not in volume.letters()
