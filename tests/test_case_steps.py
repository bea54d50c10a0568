"""What the pages and commands say and do where one step of a case meets another."""

from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser
from typer.testing import CliRunner

from cli.review.app import app
from review.storage import reviewers
from review.storage.matter import open_matter
from tests.matters import Desk, mail, mime, numbered
from tests.volumes import Case
from tests.waiting import until


def shown(desk, path, selector="main", **options):
    html = desk.ask("GET", path, **options).raise_for_status().text
    return " ".join(LexborHTMLParser(html).css_first(selector).text().split())


def sampling(folder):
    """A matter with one responsive email, and twenty that nobody has read."""
    case = Case(folder, mime("Bid", "Our bid"))
    case.add(numbered(20))
    return case


def test_any_id_names_its_email_once_it_is_escaped(tmp_path):
    ids = ["a", "a/eml", "a/attachments/1", "a%2Feml", "100%", "b/c?d#é"]
    emails = [mail(each, sender="al@example.com") for each in ids]
    desk = Desk(tmp_path, emails, api_key="a key that is long enough to be beyond guessing")
    with open_matter(desk.path) as matter:
        token = {"Authorization": f"Bearer {reviewers.issue(matter, 'admin', 'Ann', 'reviewer')}"}
    for each in ids:
        path = f"/review/emails/{quote(each, safe='')}"
        assert desk.ask("GET", f"/v1{path}", headers=token).json()["id"] == each
        decided = desk.ask("POST", f"/v1{path}/decision", headers=token, json={"responsive": True})
        assert decided.json()["id"] == each
        assert f"Body of {each}." in shown(desk, path, headers=token)
        assert f"Body of {each}." in shown(desk, f"{path}/redactions", headers=token)
    assert desk.ask("GET", "/v1/review%2Fscope", headers=token).status_code == 401


def test_drawing_a_sample_holds_none_of_it_and_a_failure_is_stated_once(tmp_path):
    case = sampling(tmp_path)
    form = LexborHTMLParser(case.ask("GET", "/review/validation/draw?size=1").text)
    asked = {"size": 1, "confirmed": form.css_first("[name=confirmed]").attributes["value"]}
    drawn = case.ask("POST", "/review/validation", who="lead", data=asked)
    assert "Code the sample" in shown(case, drawn.headers["Location"], who="lead")
    assert "Under way" in shown(case, "/review/overview", "#step-validation")
    assert case.next("ann")
    assert "The rest of the sample is with others" in shown(case, "/review", who="bob")

    case.code_sample()
    assert shown(case, "/review/progress").count("lower bound") == 1
    assert "The 80% target is not shown" in shown(case, "/review/volumes", "#claim")
    assert "The 80% target is not shown" in case.produce("--prefix", "ABC", "--dry-run")


def test_whatever_makes_a_validation_stale_says_so(tmp_path):
    case = sampling(tmp_path)
    (later := tmp_path / "later.eml").write_bytes(mime("Late", "One more bid"))
    case.post("validation", size=2)
    case.ask("POST", "/review/scope/draft", data={"since": "2020-01-01"})
    assert "sample is being coded" in shown(case, "/review/scope?draft=preview", "#stale")
    assert "stale" not in case.run("scope")
    for command in (
        ("scope", "--since", "2020-01-01"),
        ("add", later, "--workers", "1"),
        ("remove", later, "--reason", "Added by mistake", "--yes"),
    ):
        assert "The validation is now stale." in case.run(*command), command
        case.post("validation/abandon")
        # Mail that a sample has drawn cannot be removed, and responsive mail is never drawn.
        for each in case.get("search", q="subject:late")["emails"]:
            case.decide(each["control_number"], responsive=True)
        case.post("validation", size=2)


def test_the_counsel_command_questions_an_entry_that_matches_nothing(tmp_path):
    assert "No email mentions Jane Doe." in sampling(tmp_path).run("counsel", "Jane Doe")


def test_mail_that_has_gone_or_is_held_is_not_counted_as_still_to_produce(tmp_path):
    case = Case(tmp_path, mime("Hire", "Quillfeather starts today"))
    case.redact(1, "Quillfeather")
    case.produce("--prefix", "ABC", "--format", "native")
    case.receive(mime("Desk", "A desk for Quillfeather"), mime("Bid", "Our bid"))
    assert "1 produced, 1 to produce" in shown(case, "/review/progress")
    assert "Responsive 3 produced 1 to produce 1" in " ".join(case.run("status").split())


def test_simulate_says_when_a_request_is_only_a_form_of_words(tmp_path):
    (table := tmp_path / "labelled.csv").write_text("text,responsive\nOur bid,1\nLunch,0\n")
    options = ["--out", str(tmp_path / "order.csv"), "--request", "All documents concerning"]
    done = CliRunner().invoke(app, ["simulate", str(table), *options], catch_exceptions=False)
    assert done.exit_code == 0 and "The request names no subject" in done.output


def test_a_preview_links_to_the_mail_that_it_warns_of(tmp_path):
    case = Case(tmp_path, mime("Hire", "Her Social Security number is 987-65-4320."))
    asked = {"prefix": "ABC", "format": "native", "waive_privilege": True}
    case.ask("POST", "/review/volumes/preview", data=asked)
    link = "#preview .notice a"
    until(lambda: LexborHTMLParser(case.ask("GET", "/review/volumes").text).css_first(link))
    assert shown(case, "/review/volumes", link) == "MS0000001"
